"""Scenarios against least-squares formulas, and against simulation written out by hand."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from support.fits import scratch
from support.made_up_draws import made_up_fit
from support.regression import regression_fit
from support.study import table

from bayesmake.checks.extrapolation import check_predictions
from bayesmake.config.parse import parse_analysis
from bayesmake.errors import UserError
from bayesmake.posterior.hypotheses import weigh_hypotheses
from bayesmake.posterior.prior import Simulated
from bayesmake.posterior.regression.predictions import ALL_ROWS, predict
from bayesmake.posterior.tables import matching
from bayesmake.report.regression.answers_extrapolation import worded
from bayesmake.runtime.questions import the_quantities, the_scenarios

RNG = np.random.default_rng(5)
DATA = {
    "y": RNG.integers(1, 5, 60),
    "x": RNG.uniform(1, 2, 60).round(2),
    "arm": ["a", "b", "c"] * 20,
    "g": np.repeat([1, 2, 3, 4], 15),
    "h": ["u", "v"] * 30,
    "size": RNG.integers(5, 30, 60),
}
QUANTILES = {"median": 0.5, "eti_low": 0.025, "eti_high": 0.975}


def asked(fit, **keys):
    options = parse_analysis("a", {"data": "d", **fit.case.model_keys["keys"], **keys}).options
    return options.scenario_keys() | options.named_parameters()


def predicted(fit, scenarios):
    """The predictions, and their checks."""
    if isinstance(scenarios, str):
        (path := scratch("new.csv")).write_text(scenarios)
        scenarios = str(path)
    wanted = the_scenarios(asked(fit, predict=scenarios), fit.case)
    found = predict(fit, wanted, range(len(fit.sample.labels)), 0.95, 4000)
    return found, worded(check_predictions(fit, wanted, found))


def follows(found, sample, size, **where):
    """Each quantile of `size` draws lies where it should in a large sample of the same law."""
    (row,) = matching(found, **where).itertuples()
    for column, level in QUANTILES.items():
        error, value = 4 * np.sqrt(level * (1 - level) / size), getattr(row, column)
        assert np.mean(sample < value) - error < level < np.mean(sample <= value) + error


def test_new_rows_of_least_squares_have_its_intervals():
    design = np.column_stack([np.ones(60), DATA["x"], np.log(DATA["size"])])
    estimate, (squares,), *_ = np.linalg.lstsq(design, DATA["y"])
    fit = regression_fit(DATA, "y ~ x + log(size)")
    found, checks = predicted(fit, table(id="pqr", SIZE=[10, 20, 40], x=[1.2, 1.8, 1.5]))
    assert list(found["name"] + found["kind"])[:3] == ["1mean", "1new_row", "2mean"]
    row = np.array([1, 1.8, np.log(20)])
    for kind, noise in (("mean", 0), ("new_row", 1)):
        variance = squares / 57 * (noise + row @ np.linalg.solve(design.T @ design, row))
        wanted = stats.t.ppf(list(QUANTILES.values()), 57, row @ estimate, variance**0.5)
        assert list(matching(found, name="2", kind=kind).iloc[0][list(QUANTILES)]) == pytest.approx(
            wanted
        )
    (flag,) = matching(checks, status="flagged")["message"]
    assert "Row 3 of new.csv sets size to 40, outside" in flag


@pytest.mark.parametrize("as_table", [False, True])
def test_known_new_and_unset_groups(as_table):
    fit, p = made_up_fit(DATA, "y ~ x + (1 + x | g)", 4000, family="poisson", exposure="size")
    scenarios = {"1": {"g": "3.0", "x": 2}, "2": {"g": "new", "x": 2}, "3": {"x": 2, "size": 100}}
    found, checks = predicted(fit, table(g=[3, "new"], x=[2, 2]) if as_table else scenarios)
    rng, shape = np.random.default_rng(6), (4000, 200)
    eta, first, second = p["intercept"] + 2 * p["b[x]"], p["sd[g,intercept]"], 2 * p["sd[g,x]"]
    variance = first**2 + second**2 + 2 * first * second * p["cor[g,intercept,x]"]
    known = np.exp(eta + p["r[g=3,intercept]"] + 2 * p["r[g=3,x]"])
    new = np.exp(rng.normal(eta, variance**0.5, shape))
    assert matching(found, name="1", kind="mean")["mean"].item() == pytest.approx(known.mean())
    follows(
        found, rng.poisson(known * rng.choice(DATA["size"], shape)), 4000, name="1", kind="new_row"
    )
    follows(found, new, 4000, name="2", kind="mean")
    assert (
        "sets g to 'new', which these rows lack"
        in matching(checks, status="note")["message"].item()
    )
    if not as_table:
        overall = matching(found, name="3", kind="mean")["mean"].item()
        assert overall == pytest.approx(new.mean(), abs=4 * new.std() / new.size**0.5)
        follows(found, rng.poisson(100 * new), 4000, name="3", kind="new_row")


def test_a_part_set_scenario_averages_the_rest_and_draws_a_row_for_it():
    fit, p = made_up_fit(DATA, "y ~ x + arm + (1 | g/h)", 4000, family="binomial", trials="size")
    found, _ = predicted(fit, {"s": {"arm": "b", "g": 2}})
    rng, (nodes, masses) = np.random.default_rng(7), special.roots_hermitenorm(20)
    eta = p["intercept"] + p["b[arm=b]"] + p["b[x]"] * DATA["x"] + p["r[g=2,intercept]"]
    spread = p["sd[g:h,intercept]"]
    by_row = np.average(special.expit(eta + spread * nodes[:, None, None]), 0, masses)
    means = np.average(by_row, 1, DATA["size"])
    row = matching(found, kind="mean").iloc[0]
    assert [row["mean"], row["sd"]] == pytest.approx([means.mean(), means.std(ddof=1)], abs=1e-4)
    counts = rng.binomial(DATA["size"], special.expit(rng.normal(eta, spread)))
    follows(found, counts, 4000, kind="new_row")


@pytest.mark.parametrize(("shift", "is_flagged"), [(0, False), (-3, True)])
def test_under_censoring_the_median_splits_the_rows_in_half(shift, is_flagged):
    data = DATA | {"y": DATA["y"] * np.exp(shift)}
    keys = {"family": "weibull", "censored": {"above": "h == 'u'"}}
    fit, p = made_up_fit(data, "y ~ x + (1 | g)", 100, **keys)
    found, checks = predicted(fit, {})
    normal = stats.norm.ppf((np.arange(400) + 0.5) / 400)[:, None]

    def median(intercept, slope, spread, shape):
        scales = np.exp(intercept + slope * DATA["x"] + spread * normal)
        return optimize.brentq(lambda t: np.exp(-((t / scales) ** shape)).mean() - 0.5, 1e-3, 1e3)

    exact = list(map(median, p["intercept"], p["b[x]"], p["sd[g,intercept]"], p["shape"]))
    row = matching(found, name=ALL_ROWS, kind="median").iloc[0]
    assert list(row[list(QUANTILES)]) == pytest.approx(
        np.quantile(exact, list(QUANTILES.values())), 1e-3
    )
    assert ("beyond the last record" in "".join(checks["message"])) == is_flagged


def test_the_median_holds_where_groups_differ_far_more_than_rows():
    fit, p = made_up_fit(DATA, "y ~ arm + (1 | g)", 100, censored={"above": "h == 'u'"})
    fit.draws("").variables["sigma"] /= 12
    etas = p["intercept"] + np.hstack([0 * p["b[arm=b]"], p["b[arm=b]"], p["b[arm=c]"]])
    spreads = np.hypot(p["sigma"], p["sd[g,intercept]"])

    def median(eta, spread):
        return optimize.brentq(lambda t: stats.norm.cdf(t, eta, spread).mean() - 0.5, -9, 9)

    exact = np.array(list(map(median, etas, spreads)))
    found = matching(predicted(fit, {})[0], kind="median")["median"].item()
    assert found == pytest.approx(np.median(exact), abs=0.01 * exact.std())


def test_a_category_that_a_group_lacks_has_no_prediction():
    data = DATA | {"arm": ["a", "a", "b", "b", "c", "a"] * 10}
    found, checks = predicted(regression_fit(data, "y ~ arm + x", by=["h"]), {"s": {"arm": "c"}})
    assert list(found["median"].isna()) == [False, False, True, True]
    assert list(checks["group"] + checks["status"]) == ["uok", "vflagged"]


def test_a_misspelt_column_of_a_table_is_flagged():
    _, checks = predicted(regression_fit(DATA, "y ~ x + size"), table(x=[1.5], sise=[10]))
    assert "If its 'sise' is meant" in matching(checks, status="flagged")["message"].item()


@pytest.mark.parametrize(
    ("scenarios", "message"),
    [
        ({"s": {"arn": "a"}}, "predict.s: there is no predictor .* 'arn'. Did you mean 'arm'"),
        ({"s": {"arm": "d"}}, "predict.s: column 'arm' has 'a', 'b', 'c', but not 'd'"),
        ({"s": {"x": "high"}}, "predict.s.x: 'high' is not a number"),
        ({"s": {"x": 0}}, r"log\(x\) is not a finite number"),
        ({"s": {"h": "u"}}, "'h' names no group of g:h alone. Set 'g' too"),
        ({"s": {"size": 2.5}}, "whole number"),
        ({"intercept": {}}, "name of a parameter"),
        ("x,arm\n1,a\n2,d\n", "row 2 of new.csv: column 'arm'"),
        ("x,arm\n1,a\n,b\n2,b\n", "new.csv, line 3, lacks a value"),
        ("p,q\n1,2\n", "new.csv has no column 'x'"),
        ("x\n" + "1\n" * 1001, "1,001 rows, and the limit for a table without 'arm' is 1,000"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals(scenarios, message):
    fit, _ = made_up_fit(DATA, "y ~ log(x) + arm + (1 | g/h)", family="binomial", trials="size")
    with pytest.raises(UserError, match=message):
        predicted(fit, scenarios)


def test_only_a_regression_takes_predict():
    with pytest.raises(UserError, match="predict: needs a regression"):
        parse_analysis("a", {"data": "d", "model": "normal", "column": "y", "predict": "new.csv"})


def weighed(fit, scenarios, *texts):
    quantities = the_quantities(asked(fit, predict=scenarios, hypotheses=texts), fit.case)
    return weigh_hypotheses(fit, texts, Simulated(fit.case, 1), 20_000, None, quantities)


def test_a_bayes_factor_needs_a_prior_for_what_does_not_cancel():
    prior = {"b[x]": {"mean": 0, "sd": 1}}
    fit, p = made_up_fit(DATA, "y ~ x + arm + (1 | g)", 4000, 1, prior=prior)
    scenarios = {
        "low": {"x": 1, "g": "new"},
        "high": {"x": 2, "g": "new"},
        "other": {"x": 2, "g": "z"},
    }
    texts = (
        "high - low > 0.5",
        "high > 0",
        "other - low > 0.5",
        "r[g=1, intercept] > 0",
        "sd[g,intercept] > 1",
    )
    found = weighed(fit, scenarios, *texts)
    assert found["probability"][0] == np.mean(p["b[x]"] > 0.5)
    assert found["probability"][3] == np.mean(p["r[g=1,intercept]"] > 0)
    before = found["prior_probability"][[0, 3]]
    assert list(before) == pytest.approx([stats.norm.sf(0.5), 0.5], abs=4 * 0.5 / 20_000**0.5)
    assert list(found["bayes_factor"].notna()) == [True, False, False, False, False]


def test_an_ordinal_scenario_is_its_mean_category_number():
    fit, p = made_up_fit(DATA, "y ~ x", family="ordinal")
    number = 1 + sum(special.expit(1.5 * p["b[x]"] - p[f"cut[{k}]"]) for k in (1, 2, 3))
    found = weighed(fit, {"s": {"x": 1.5}}, f"s > {np.quantile(number, 0.3)}")
    assert found["probability"][0] == pytest.approx(0.7)
    assert list(predicted(fit, {"s": {"x": 1.5}})[0]["kind"]) == ["mean"] * 4
