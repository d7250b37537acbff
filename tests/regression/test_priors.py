import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support.regression import regression_case

from bayesmake.config.parse import parse_analysis
from bayesmake.errors import UserError

RNG = np.random.default_rng(1)
COLUMNS = {
    "y": RNG.normal(5, 2, 36),
    "x": RNG.normal(3, 1, 36),
    "z": RNG.normal(0, 1, 36),
    "arm": np.tile(["a", "b", "c"], 12),
    "g": np.repeat(np.arange(6), 6),
}
UNITS = st.floats(-6, 6).map(lambda power: 10**power)
ORIGINS = st.floats(-1e4, 1e4)


def implied_by_the_default(columns, formula, **keys):
    """The prior of each row's linear predictor, with every spread at its prior's scale."""
    model = regression_case(columns, formula, family="student_t", **keys).model
    priors, rows = model.priors, model.rows
    X = model.design.matrix(rows) - np.r_[[0] * priors.has_intercept, priors.basis.means]
    means, scales, _ = np.transpose(priors.laws)
    loadings = X @ np.linalg.inv(priors.combinations)
    covariance = (loadings * scales**2) @ loadings.T + priors.further["sigma"].scale ** 2
    for group in priors.groups:
        root = group.root(np.array([it.scale for it in group.spreads]), np.array([0.4]))
        each = group.term.matrix(rows) @ group.uncentring @ root
        covariance += each @ each.T * np.equal.outer(*[group.term.keys(rows)] * 2)
    return loadings @ means, covariance


@settings(max_examples=20, derandomize=True, deadline=None)
@given(UNITS, ORIGINS, UNITS, ORIGINS, st.permutations("abc"), st.permutations(range(36)))
def test_no_default_depends_on_units_origins_orders_or_the_reference(
    y_unit, y_origin, x_unit, x_origin, labels, order
):
    mean, covariance = implied_by_the_default(COLUMNS, "y ~ x * arm + z + (x | g)")
    moved = {"y": y_unit * (COLUMNS["y"] + y_origin), "x": x_unit * (COLUMNS["x"] + x_origin)}
    shuffled = {name: values[order] for name, values in (COLUMNS | moved).items()}
    found = implied_by_the_default(
        shuffled, "y ~ (x | g) + z + arm * x", categories={"arm": labels}
    )
    assert found[0] / y_unit - y_origin == pytest.approx(mean[order], rel=1e-6)
    assert found[1] / y_unit**2 == pytest.approx(covariance[np.ix_(order, order)], abs=1e-4)


def test_a_mean_for_each_category_has_the_prior_of_an_intercept_and_differences():
    first, second = (implied_by_the_default(COLUMNS, f"y ~ {k} + arm + x") for k in (0, 1))
    assert first[0] == pytest.approx(second[0])
    assert first[1] == pytest.approx(second[1])


def test_stated_priors_are_of_the_parameters_as_reported():
    prior = {"intercept": {"mean": 250, "sd": 50}, "b[x]": {"mean": 10, "sd": 2, "df": 3}}
    prior |= {"sd[g,intercept]": {"df": 1, "scale": 5}, "cor": {"eta": 3}}
    model = regression_case(COLUMNS, "y ~ x + z + (x + z | g)", prior).model
    drawn = model.draw_prior(np.random.default_rng(2), 5_000)
    laws = [(drawn["intercept"], stats.norm(250, 50)), (drawn["b"][:, 0], stats.t(3, 10, 2))]
    laws += [(drawn["sd"][:, 0], stats.halfcauchy(0, 5))]
    laws += [(drawn["b"][:, 1], stats.norm(0, model.priors.scale / COLUMNS["z"].std()))]
    laws += [(values, stats.beta(3.5, 3.5, -1, 2)) for values in drawn["cor"].T]
    assert min(stats.kstest(values, law.cdf).pvalue for values, law in laws) > 1e-4
    assert model.has_stated_prior(["intercept", "b[x]", "sd[g,intercept]"])
    assert not any(model.has_stated_prior([name]) for name in ("b[z]", "sigma", "r[g=1,x]"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"priors": {"p": {"sd": {"scale": 1}}}}, "has no 'sd'"),
        ({"priors": {"p": {"shape": {"shape": 1, "rate": 1}}}}, "has no 'shape'"),
        ({"priors": {"p": {"x": {"sd": 1}}}}, r"as in b\[age\]"),
        ({"priors": {"p": {"b[x]": {"scale": 1}}}}, "needs 'sd'"),
        ({"priors": {"p": {"b[x]": {"sd": -1}}}}, "greater than 0"),
        ({"priors": {"p": {"b": {"sd": 1}}}, "engines": "exact"}, "no closed form"),
        ({"family": "poison"}, "Did you mean 'poisson'"),
        ({"trials": "n"}, "needs the family binomial"),
        ({"family": "ordinal", "formula": "y ~ 0 + x"}, "cut points"),
        ({"censored": {"above": "x > 1"}, "calibration": {"replicates": 50}}, "censored"),
    ],
)
def test_mistaken_keys(keys, words):
    with pytest.raises(UserError, match=words):
        parse_analysis("a", {"data": "y.csv", "formula": "y ~ x"} | keys)
