import numpy as np
import pytest
from scipy import stats

from bayesmake.models.robust.readings import Readings

RNG = np.random.default_rng(1)
COLUMNS = {
    "normal": RNG.normal(size=20_000),
    "wild": RNG.standard_cauchy(20_000),
    "skewed": RNG.lognormal(size=20_000),
    "half in a tight cluster": np.append(RNG.normal(0, 1e-3, 9_000), RNG.normal(size=11_000)),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_condensing_many_readings_keeps_their_likelihood(name):
    y = COLUMNS[name]
    readings = Readings.of(y, 2, None)
    assert len(readings.offsets) < 400
    for nu in (2, 30):
        _, mu, sigma = stats.t.fit(y, f0=nu)
        expected = stats.t.logpdf(y, nu, mu, sigma).sum()
        assert readings.log_likelihood(mu, sigma, nu) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("distance", [0, 0.5, 3, 19, 21, 500])
def test_a_rounded_readings_probability(distance):
    readings = Readings.of(np.array([7.0, 7, 7]), 2, None)
    expected = np.log(stats.t.sf(distance - 0.5, 4, 0, 0.3) - stats.t.sf(distance + 0.5, 4, 0, 0.3))
    found = readings.log_density(np.array(distance), np.array(0.3), np.array(4.0))
    assert found == pytest.approx(expected, abs=1e-4)


TIED = [10.1] * 8


def step_of(values, are_counts=False):
    return Readings.of(np.array(values, float), 2, None, are_counts).resolution


@pytest.mark.parametrize("unit", [1, 100, 5, 2, 2.54, 1 / 3, 1e-9, -1])
@pytest.mark.parametrize("origin", [0, 32, 273.15])
@pytest.mark.parametrize("others", [[10.2, 10.0], [10.2, 10.0, 10.0333], [12.3, 7.4]])
def test_the_step_follows_the_unit_and_outlasts_a_finer_reading(unit, origin, others):
    values = unit * (origin + np.array(TIED + others))
    assert step_of(values) == (pytest.approx(abs(0.1 * unit)), 0)


@pytest.mark.parametrize(
    ("values", "step"),
    [
        (TIED, 0.1),
        ([1010] * 5, 10),
        ([0] * 5, 1),
        ([*TIED, 10.0333], 0.1),
        ([*TIED, 10.2, 10.03], 0.1),
        ([*TIED, 10.2, 10.0, 1e30], 0.1),
        ([10.0] * 9 + [10.1], 0.1),
        ([100] * 9 + [103], 1),
        ([100] * 6, 1),
        ([0] * 9 + [1], 1),
        ([5] * 8 + [6, 5.49], 1),
        ([100.3 - 100.1] * 4 + [0.2] * 4 + [0.3], 0.1),
        ([3.3667] * 8 + [3.4, 3.3333], 1 / 30),
        ([1e9 + value for value in (*TIED, 10.2, 10.0)], 0.1),
    ],
)
def test_steps(values, step):
    assert step_of(values) == (pytest.approx(step, rel=0.01), 0)


@pytest.mark.parametrize("others", [[10.03], [10.2, 10.11], [10.2, 10.1001], [101]])
def test_an_open_step_has_a_rival(others):
    assert step_of(TIED + others).rival


@pytest.mark.parametrize(
    ("values", "step"), [([100] * 9, 1), ([96] * 9 + [196], 1), ([100] * 9 + [90, 120], 10)]
)
def test_the_step_of_counts(values, step):
    assert step_of(values, are_counts=True) == (step, 0)


@pytest.mark.parametrize(
    ("usual", "other"), [(0, 500), (250, 1000), (25, 75), (20, 2000), (10, 15)]
)
def test_two_round_values_leave_the_step_open(usual, other):
    step, rival = step_of([usual] * 9 + [other])
    assert (step, rival) == (1, np.gcd(usual, other))


def test_a_lone_outlier_is_never_taken_for_a_large_step():
    for outlier in np.arange(111, 3000) / 10:
        step, rival = step_of([*TIED, outlier])
        assert step == pytest.approx(0.1) or rival, outlier


def test_large_numbers_that_differ_only_in_late_digits_are_not_ties():
    assert step_of(1.7e14 + np.arange(0, 200, 7)) == (0, 0)


@pytest.mark.parametrize("size", [3_000, 10**9])
def test_further_readings_are_rounded_like_the_real_ones(size):
    real = Readings.of(np.array([*TIED, 10.2, 10.0333]), 2, None)
    future = real.with_more(size, 10.13, 0.05, 4, np.random.default_rng(1))
    assert (future.n, future.half_step) == (size + 10, pytest.approx(0.05))
    for value, before in ((10.0, 0), (10.1, 8), (10.2, 1), (10.3, 0)):
        (count,) = future.counts[np.isclose(future.distinct, value)]
        chance = np.diff(stats.t.cdf([value - 0.05, value + 0.05], 4, 10.13, 0.05))[0]
        assert count - before == pytest.approx(size * chance, abs=4.5 * np.sqrt(size * chance))
