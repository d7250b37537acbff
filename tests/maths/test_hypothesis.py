import numpy as np
import pytest

from bayesmake.errors import UserError
from bayesmake.maths.hypothesis import Hypothesis

VALUES = {"mu": np.array([30.0, 32, 34]), "lambda": np.array([1.0, 2, 3])}
VALUES |= {"theta[1,2]": VALUES["mu"], "鶴": VALUES["mu"], "red deer": VALUES["lambda"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("31 < mu < 33", [0, 1, 0]),
        ("abs(mu - 32) >= 2 and not lambda > 2", [1, 0, 0]),
        ("mu / lambda > 2e1 or -mu < -33", [1, 0, 1]),
        ("theta[1, 2] ≥ 32", [0, 1, 1]),
        ("鶴 > `red deer` * 016", [1, 0, 0]),
    ],
)
def test_holds(text, expected):
    assert Hypothesis(text).holds(VALUES).tolist() == expected


@pytest.mark.parametrize(
    "text",
    ["mu", "mu >", "mu = 3", "1 < 2", "mu ** 2 > 1", "mu > 1,5", "mu > 1 # or not", "mu > 5%",
     "__import__('os').getcwd() > 0", "(mu > 1) + 1 > 0", "-" * 400 + "("],
)  # fmt: skip
def test_anything_else_is_refused(text):
    with pytest.raises(UserError):
        Hypothesis(text)


def test_cut_points():
    assert Hypothesis("abs(2 * mu - 4) < 1").cut_points().tolist() == [1.5, 2.5]
    assert Hypothesis("mu * mu > 4").cut_points() == pytest.approx([-2, 2])
    assert Hypothesis("1 / mu > 4").cut_points() is None
    assert Hypothesis("mu > sigma").cut_points() is None
