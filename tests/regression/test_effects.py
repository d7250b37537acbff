"""Effects against formulas written out by hand, summed over every draw and row."""

import numpy as np
import pytest
from scipy import integrate, special, stats
from support.made_up_draws import made_up_fit
from support.regression import regression_fit

from bayesmake.maths.cubature import TOLERANCE
from bayesmake.maths.derivative import derivative
from bayesmake.maths.expression import Expression
from bayesmake.maths.logit_normal import mean_probability
from bayesmake.posterior import derived
from bayesmake.posterior.regression.effects import estimate_effects
from bayesmake.posterior.regression.means import Means
from bayesmake.posterior.tables import matching

RESPONSES = {
    "student_t": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(size=n),
    "weibull": lambda rng, n: rng.lognormal(size=n),
    "poisson": lambda rng, n: rng.integers(5, size=n),
    "binomial": lambda rng, n: rng.integers(2, size=n),
    "ordinal": lambda rng, n: rng.integers(4, size=n),
}


def columns(n, family="student_t"):
    rng = np.random.default_rng(2)
    return {
        "y": RESPONSES[family](rng, n),
        "x": rng.uniform(0.3, 2, n),
        "arm": rng.choice(["a", "b", "c"], n),
        "dose": rng.choice([1, 3], n),
        "g": rng.integers(8, size=n),
        "size": rng.integers(1, 30, n),
    }


def effects(fit):
    return estimate_effects(fit, range(len(fit.sample.labels)), 0.95)


def same(table, draws, tolerance, **where):
    """`tolerance` is a share of the sd."""
    rows = matching(table, **{"within": ""} | where)
    draws = draws.reshape(len(draws), -1)
    assert len(rows) == draws.shape[1]
    sd = draws.std(axis=0, ddof=1)
    wanted = [draws.mean(axis=0), sd, *np.quantile(draws, [0.5, 0.025, 0.975], axis=0)]
    assert np.max(np.abs(rows[derived.FIGURES].to_numpy().T - wanted) / sd) < tolerance


@pytest.mark.parametrize("family", RESPONSES)
def test_effects_integrate_a_varying_slope_and_weight_the_rows(family):
    data = columns(150, family)
    keys = {"poisson": {"exposure": "size"}, "binomial": {"trials": "size"}}.get(family, {})
    formula = "y ~ log(x) * arm + dose + (1 + x | g)"
    fit, p = made_up_fit(data, formula, 200, family=family, **keys)
    nodes, masses = special.roots_hermitenorm(24)

    def mean(**setting):
        x, arm, dose = ((data | setting)[name] for name in ("x", "arm", "dose"))
        eta = p.get("intercept", 0) + p["b[log(x)]"] * np.log(x) + p["b[dose]"] * dose
        for level in "bc":
            own = p[f"b[arm={level}]"] + p[f"b[log(x):arm={level}]"] * np.log(x)
            eta = eta + own * (arm == level)
        first, second = p["sd[g,intercept]"], p["sd[g,x]"] * x
        spread = np.sqrt(first**2 + second**2 + 2 * p["cor[g,intercept,x]"] * first * second)
        eta = eta + spread * nodes[:, None, None]
        if family == "ordinal":
            below = [special.expit(p[f"cut[{k}]"] - eta) for k in (1, 2, 3)]
            each = np.diff(np.stack(below, -1), prepend=0, append=1)
        elif family == "lognormal":
            each = np.exp(eta) * stats.lognorm.mean(p["sigma"])
        elif family == "weibull":
            each = np.exp(eta) * stats.weibull_min.mean(p["shape"])
        else:
            each = {"student_t": np.array, "poisson": np.exp, "binomial": special.expit}[family](
                eta
            )
        by_row = np.average(each, axis=0, weights=masses)
        return np.average(by_row, axis=1, weights=data["size"] if keys else None)

    def slope(**setting):
        return (mean(x=data["x"] + 1e-6, **setting) - mean(x=data["x"] - 1e-6, **setting)) / 2e-6

    table = effects(fit)
    same(table, slope(), TOLERANCE, predictor="x", level="")
    same(table, slope(arm="c"), TOLERANCE, predictor="x", within="arm=c")
    same(table, mean(arm="b") - mean(arm="a"), TOLERANCE, predictor="arm", level="b", reference="a")
    same(table, mean(dose=3) - mean(dose=1), TOLERANCE, predictor="dose", level="3", reference="1")
    assert set(table["predictor"]) == {"x", "arm", "dose"}
    assert set(table["category"]) == (set("0123") if family == "ordinal" else {""})


@pytest.mark.parametrize(
    ("family", "width"), [("binomial", 0.03), ("binomial", 1), ("poisson", 0.3)]
)
def test_a_few_weighted_rows_stand_for_many_in_every_draw(family, width):
    rng, n = np.random.default_rng(3), 6000
    data = {f"x{k}": rng.standard_normal(n) for k in range(4)} | {"rare": rng.random(n) < 0.003}
    data |= {"rare": data["rare"] * 8, "y": rng.integers(2, size=n)}
    fit, p = made_up_fit(data, "y ~ x0 + x1 + x2 + x3 + rare", 1500, width, family=family)
    eta = p["intercept"] + sum(p[f"b[{name}]"] * data[name] for name in list(data)[:5])
    rate = np.exp(eta) if family == "poisson" else stats.logistic.pdf(eta)
    exact = (rate * p["b[x0]"]).mean(axis=1)
    found = Means(fit.model, fit.draws("").pooled()).slope("x0", {})[:, 0]
    spread = np.maximum(stats.iqr(exact, scale="normal"), np.abs(exact - np.median(exact)))
    assert np.sqrt(np.mean(((found - exact) / spread) ** 2)) < 2 * TOLERANCE
    assert not np.allclose(found, exact, 1e-9, 0) or width > 0.1


def test_least_squares_effects_are_student_t():
    data = columns(40)
    x, is_b, is_c = data["x"], data["arm"] == "b", data["arm"] == "c"
    design = np.column_stack([x**0, x, x**2, is_b, is_c, x * is_b, x * is_c])
    estimate, (squares,), *_ = np.linalg.lstsq(design, data["y"])
    covariance = squares / 33 * np.linalg.inv(design.T @ design)
    table = effects(
        regression_fit(data, "y ~ poly(x, 2) + arm + x:I(arm == 'b') + x:I(arm == 'c')")
    )
    for where, weights in [
        ({"predictor": "x", "within": ""}, [0, 1, 2 * x.mean(), 0, 0, is_b.mean(), is_c.mean()]),
        ({"predictor": "x", "within": "arm=b"}, [0, 1, 2 * x.mean(), 0, 0, 1, 0]),
        ({"level": "c"}, [0, 0, 0, 0, 1, 0, x.mean()]),
    ]:
        law = stats.t(33, weights @ estimate, np.sqrt(weights @ covariance @ weights))
        wanted = [law.mean(), law.std(), law.median(), *law.interval(0.95), law.sf(0)]
        assert list(matching(table, **where).iloc[0, -6:]) == pytest.approx(wanted, rel=1e-9)


def test_a_step_is_a_difference_and_an_infinite_slope_gives_way_to_quartiles():
    data = columns(40) | {"count": np.arange(40) % 7}
    fit = regression_fit(data, "y ~ I(x > 1) + sqrt(count) + scale(size)")
    table, b = effects(fit).set_index("predictor"), fit.posterior.form.estimate[0]
    assert list(table.index) == ["I(x>1)", "count", "count", "size"]
    wanted = [b[1], b[2] * (4**0.5 - 1**0.5), np.nan, b[3] / data["size"].std(ddof=1)]
    assert list(table["median"]) == pytest.approx(wanted, nan_ok=True)


def test_a_group_has_effects_of_the_levels_that_it_has():
    data = columns(60) | {"site": ["u", "v"] * 30}
    data["arm"][1::2] = ["a", "c", "c"] * 10
    table = effects(regression_fit(data, "y ~ arm", by=["site"]))
    assert list(table["group"] + table["level"]) == ["ub", "uc", "vc"]
    y, arm = data["y"][1::2], data["arm"][1::2]
    assert table["median"].iloc[2] == pytest.approx(y[arm == "c"].mean() - y[arm == "a"].mean())


@pytest.mark.parametrize(
    "text",
    ["log(x + z) * sqrt(x)", "-x^z / exp(x)", "2^x - abs(1 - x)", "log2(x) * (z > 1) + log10(x)"],
)
def test_derivatives(text):
    expression, x, z = Expression(text), np.array([0.5, 1.7]), np.array([3, 0.4])
    above, below = (expression.value({"x": x + step, "z": z}) for step in (1e-6, -1e-6))
    found = derivative(expression.tree, "x", {"x": x, "z": z})
    assert found == pytest.approx((above - below) / 2e-6, rel=1e-7)


@pytest.mark.parametrize("sd", [0.01, 0.5, 2, 10])
@pytest.mark.parametrize("eta", [-25, -8, -1, 0, 3])
def test_the_logit_normal_mean(eta, sd):
    def integrand(u):
        return special.expit(eta + sd * u) * stats.norm.pdf(u)

    exact = integrate.quad(integrand, -12, 12, epsabs=0, epsrel=1e-8, points=[0, 2.5])[0]
    assert mean_probability(np.array(eta), np.array(sd**2)) == pytest.approx(exact, 1e-4, 0)


def test_moments_are_left_empty_only_where_they_do_not_exist():
    rng, shape = np.random.default_rng(4), (20, 4000)
    ordinary = [rng.normal(size=shape), rng.lognormal(0, 0.4, shape), rng.poisson(0.004, shape)]
    ordinary.append(rng.standard_t(6, shape))
    assert np.isfinite(derived.of_draws(np.vstack(ordinary), 0.95)["sd"]).all()
    ratios = derived.of_draws(rng.standard_t(0.7, shape), 0.95)
    assert np.isnan([ratios["mean"], ratios["sd"]]).all()
    assert np.isfinite(ratios["median"]).all()
    between = derived.of_draws(-rng.pareto(1 / 0.6, (1, 1_000_000)), 0.95)
    assert (np.isnan(between["mean"][0]), np.isnan(between["sd"][0])) == (False, True)
