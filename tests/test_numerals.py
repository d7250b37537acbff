import pytest

from bayesmake.numerals import measured, percent


@pytest.mark.parametrize(
    ("value", "uncertainty", "text"),
    [
        (1234.5, 1, "1234.5"),
        (1e-7, 1e-8, "1.00e-7"),
        (31.2844, 0.576, "31.28"),
        (123456, 5400, "123500"),
        (1000000000.123, 0.05, "1000000000.123"),
        (2.5e12, 3e11, "2.50e12"),
        (-0.0004, 0.3, "0.00"),
        (float("nan"), 1, ""),
    ],
)
def test_digits_follow_the_uncertainty(value, uncertainty, text):
    assert measured(value, uncertainty) == text


@pytest.mark.parametrize(
    ("probability", "error", "text"),
    [
        (0.1066574, 0, "10.67%"),
        (0.1066574, 0.004, "10.7%"),
        (0, 1 / 4000, "less than 0.1%"),
        (1, 1 / 4000, "more than 99.9%"),
        (1, 1 / 400, "more than 99%"),
        (1e-30, 0, "less than 0.01%"),
    ],
)
def test_a_probability_is_never_certain(probability, error, text):
    assert percent(probability, error) == text
