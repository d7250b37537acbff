import numpy as np
import pytest
from support.formulas import read

from bayesmake.errors import UserError
from bayesmake.models.regression import obstacles
from bayesmake.report.remarks import describe

SIZE = 24
RNG = np.random.default_rng(1)
Y, X, Z = (RNG.uniform(1, 9, SIZE).round(2) for _ in range(3))
FARM = {"y": Y, "x": X, "z": Z, "soil": ["clay", "loam", "sand"] * 8, "field": list("ABCD") * 6}
FARM |= {
    "plot": [f"p{row}" for row in range(SIZE)],
    "count": RNG.poisson(4, SIZE),
    "n": [20] * SIZE,
}
FARM |= {"owner": list("wxyz") * 6, "estate": ["North"] * SIZE, "height": [120] * SIZE}


@pytest.mark.parametrize(
    ("columns", "formula", "keys", "message"),
    [
        ({"cm": X / 10}, "y ~ x + z + soil + cm", {}, "cm follows exactly from x, so"),
        ({"x": X + 1e9, "k": X + 1e9 + 273.15}, "y ~ x + k", {}, "k follows exactly from x,"),
        ({"t": X + Z}, "y ~ x + soil + z + t", {"family": "gamma"},
         "t follows exactly from x and z,"),
        ({}, "y ~ field + owner", {}, r"owner \(its column owner=x\) follows exactly from field"),
        ({}, "y ~ soil:field", {}, r"Write a\*b"),
        ({"wet": ["no", "no", "no", "no", "yes", "yes"] * 4}, "y ~ soil * wet", {},
         "No row has soil 'clay' and wet 'yes', so the interaction soil:wet"),
        ({}, "y ~ x + height", {}, "height is 120 in every row"),
        ({}, "y ~ (height | field)", {}, "height is 120 in every row"),
        ({}, "y ~ x * estate", {}, "estate is 'North' in every row"),
        ({}, "y ~ soil", {"categories": {"soil": ["peat", "clay", "loam", "sand"]}},
         "'peat', the ref"),
        ({}, "y ~ x + plot", {}, r"\(1 \| plot\)"),
        ({}, "y ~ (1 | estate)", {}, "estate has the single level 'North'"),
        ({}, "y ~ (1 | plot)", {}, "plot has a level for each row"),
        ({}, "y > 5 ~ (1 | plot)", {"family": "binomial"}, "plot has a level for each row"),
        ({}, "y ~ (1 | field) + (1 | owner)", {},
         "field and owner divide the rows in the same way"),
        ({}, "y ~ (1 | field/owner)", {}, "field and field:owner"),
        ({}, "y ~ field + (1 | field)", {}, "both a categorical predictor and a group"),
        ({}, "y ~ soil * field * x", {}, r"too few rows \(24\) for 24 coefficients"),
        ({"y": 3 + 0.1 * X - Z}, "y ~ x + z", {}, "give y exactly"),
        ({"y": X**2}, "y ~ log(x)", {"family": "lognormal"}, "give y exactly"),
        ({}, "y ~ z + exp(70 * x)", {}, r"values of exp\(70\*x\) are too large"),
        ({"w": [f"{row % 12}.5 kg" for row in range(SIZE)]}, "y ~ w", {}, "remove 'kg'"),
        ({}, "height ~ x", {}, "height is 120 in every row"),
        ({}, "height ~ x", {"family": "ordinal"}, "two categories or more"),
        ({"y": [f"<{y}" for y in Y]}, "y ~ x", {}, "Every value of y is censored"),
    ],
)  # fmt: skip
def test_the_whole_table_is_refused_at_once(columns, formula, keys, message):
    with pytest.raises(UserError, match=message):
        read(FARM | columns, formula, **keys)


@pytest.mark.parametrize(
    ("columns", "formula", "keys"),
    [
        ({}, "y ~ (1 | plot)", {"se": "x"}),
        ({}, "count ~ (1 | plot)", {"family": "poisson"}),
        ({}, "count ~ (1 | plot)", {"family": "binomial", "trials": "n"}),
        ({}, "count ~ plot", {"family": "binomial", "trials": "n"}),
        ({}, "y ~ (1 | field) + (0 + x | owner)", {}),
        ({}, "y ~ 0 + soil:field", {}),
        ({}, "y ~ 0 + (1 | field)", {}),
        ({"x": np.arange(2000, 2024)}, "y ~ x + I(x^2) + I(x^3)", {}),
        ({"x": X * 1e-100, "z": Z * 1e100}, "y ~ x + z", {}),
        ({"y": X + 1e-10 * Z}, "y ~ x", {}),
    ],
)
def test_what_can_be_fitted_is_not_refused(columns, formula, keys):
    assert read(FARM | columns, formula, **keys)[2].size == SIZE


def test_a_group_meets_its_own_obstacles_and_may_lack_any_label_but_the_reference():
    soil = ["clay", "loam"] * 3 + ["loam", "sand"] * 3 + ["clay"] * 6 + ["clay", "loam", "sand"] * 2
    columns = FARM | {"soil": soil, "site": np.repeat(list("abcd"), 6)}
    spec, design, rows = read(columns, "y ~ x + soil", by=["site"])
    found = [obstacles.obstacle(spec, design, group) for group in rows.groups()]
    assert [it and it.kind for it in found] == [
        None,
        "lacks the reference",
        "constant predictor",
        None,
    ]
    assert "soil 'clay', the reference" in describe([found[1]])
    assert obstacles.obstacle(spec, design, rows.first(3).group(0)).kind == "too few rows"


@pytest.mark.parametrize("odd_rows", [0, 1])
def test_a_large_table_is_judged_by_all_its_rows(odd_rows):
    y, x = np.random.default_rng(1).normal(size=(2, 30_000)).round(3)
    copy = x.copy()
    copy[1 : 1 + odd_rows] += 1
    columns = {"y": y, "x": x, "copy": copy}
    if odd_rows:
        assert read(columns, "y ~ x + copy")[2].size == 30_000
    else:
        with pytest.raises(UserError, match="copy follows exactly from x"):
            read(columns, "y ~ x + copy")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + id", r"5,500 coefficients, and the limit is 1,000.*\(1 \| id\)"),
        ("y ~ id:other:a", "coefficients, and the limit is 1,000"),
        ("y ~ (id | a)", "5,499 slopes that vary by a, and the limit is 50"),
        ("y ~ (1 | id) + (1 | other)", r"\(other\) have 5,400 coefficients"),
    ],
)
def test_limits(formula, message):
    rows = np.arange(11_000)
    columns = {"y": np.sin(rows), "x": np.cos(rows), "a": [f"a{row % 7}" for row in rows]}
    columns |= {"id": [f"s{row // 2}" for row in rows], "other": [f"o{row % 5400}" for row in rows]}
    with pytest.raises(UserError, match=message):
        read(columns, formula)


def test_the_limit_on_levels(monkeypatch):
    monkeypatch.setattr(obstacles, "MAX_LEVELS", 11)
    with pytest.raises(UserError, match="soil:field has 12 levels"):
        read(FARM, "y ~ (1 | soil:field)")
