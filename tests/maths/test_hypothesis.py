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


@pytest.mark.parametrize(
    ("text", "cuts"),
    [
        ("-mu^2 < -4", [-2, 2]),
        ("mu / sqrt(4) > log(2)", [2 * np.log(2)]),
        ("abs(mu) + abs(mu) > 2", [-1, 1]),
        *((text, None) for text in ["exp(mu) > 2", "2^mu > 3", "mu^0.5 > 1", "mu / 0 > 1"]),
    ],
)
def test_cut_points_with_powers_and_functions(text, cuts):
    found = Hypothesis(text).cut_points()
    assert found is None if cuts is None else found == pytest.approx(cuts)


@pytest.mark.parametrize(
    "name",
    ["b[arm=high:age]", "b[log(roach1+1)]", "sd[Subject,Days]", "b[poly(x,2)=1]", "b[Mass [kg]]",
     "r[town=Paris, TX,intercept]", "b[age=(10,20]]", "b[age=[10,20)]", 'b[I(sex=="F")]',
     "b[name=O'Brien]"],
)  # fmt: skip
def test_a_name_in_brackets_is_taken_as_typed(name):
    assert Hypothesis(f"abs({name})>b[x] and {name} < 2").parameters == [name, "b[x]"]


def test_spaces_and_backticks_in_brackets_need_not_match():
    known = {"b[log(body mass+1)]": np.array([1.0, 3]), "sd[g,x]": np.array([2.0, 2])}
    hypothesis = Hypothesis("b[log(`body mass` + 1)] > sd[g, x]", known)
    assert hypothesis.parameters == list(known)
    assert hypothesis.holds(known).tolist() == [False, True]
