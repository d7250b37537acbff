import numpy as np
import pytest
from scipy import stats
from support import regression_scenarios as scenarios
from support.fits import checks_of
from support.regression import regression_fit
from support.regression_scenarios import flags

from bayesmake.checks.regression.residuals import Residuals

FAULTY = scenarios.FAULTY_AND_EXACT | scenarios.FAULTY_ON_STAN


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def flagged(columns, formula, check=None, **keys):
    table = checks_of(regression_fit(columns, formula, **keys)).query("status == 'flagged'")
    return table if check is None else table[table["check"] == check]


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_flagged_with_its_remedy(name):
    scenario, words = FAULTY[name]
    messages = flags(scenario, 1, 600)["message"]
    # A family that does not suit is the first thing that the reader is told.
    assert words in (messages.iloc[0] if words.startswith("family") else " ".join(messages))


def test_false_alarms_are_rare_in_closed_form():
    cases = [(it, n) for it in scenarios.SOUND_AND_EXACT.values() for n in (15, 60)]
    alarms = [len(flags(it, seed, n)) > 0 for it, n in cases for seed in range(10)]
    assert sum(alarms) <= stats.binom.isf(0.001, len(alarms), 0.02)


def test_false_alarms_are_rare_in_every_family():
    alarms = [len(flags(it, 1, 120)) > 0 for it in scenarios.SOUND_ON_STAN.values()]
    assert sum(alarms) <= stats.binom.isf(0.005, len(alarms), 0.02)


@pytest.mark.parametrize("name", ["gamma", "weibull, censored", "0/1", "poisson", "ordinal"])
def test_residuals_are_standard_normal(name, rng):
    columns, formula, keys = scenarios.SOUND_ON_STAN[name](rng, 1000)
    fit = regression_fit(columns, formula, **keys)
    scores = Residuals.of(fit.model, fit.draws(""), rng).scores
    assert stats.kstest(scores[0], "norm").pvalue > 0.001


def test_an_outliers_chance_is_that_of_leaving_it_out(rng):
    x, y = rng.normal(size=(2, 15))
    y[4] += 6
    line, covariance = np.polyfit(np.delete(x, 4), np.delete(y, 4), 1, cov="unscaled")
    variance = np.sum(np.delete(y - np.polyval(line, x), 4) ** 2) / 12
    at = np.array([x[4], 1])
    t = (y[4] - line @ at) / np.sqrt(variance * (1 + at @ covariance @ at))
    table = checks_of(regression_fit({"x": x, "y": y}, "y ~ x")).set_index("subject")
    assert table["value"]["sway of single rows"] == pytest.approx(15 * 2 * stats.t.sf(t, 12))


def test_on_very_many_rows_only_what_matters_is_flagged(rng):
    x = rng.normal(size=50_000)
    y = x + 0.05 * x**2 + rng.standard_t(14, len(x)) * np.exp(0.06 * x)
    table = checks_of(regression_fit({"x": x, "y": y}, "y ~ x")).set_index("subject")
    assert table["value"]["spread along x"] < 0.003
    assert "flagged" not in set(table["status"])
    y[31_234] = 1000
    assert "line 31236 (y is 1000)" in " ".join(flagged({"x": x, "y": y}, "y ~ x")["message"])


def test_growth_curves_are_not_taken_for_sorted_rows(rng):
    subject, day = np.divmod(np.arange(120), 10)
    y = 5 * day + rng.normal(0, 3, 12)[subject] + rng.normal(size=120)
    assert len(flagged({"y": y, "day": day}, "y ~ day", "independence"))


def test_rows_sorted_within_modelled_groups_get_a_note():
    scenario = scenarios.grouped(
        scenarios.binary, "y ~ x + (1 | subject)", 20, order=["subject", "y"], family="binomial"
    )
    (row,) = scenarios.checked(scenario, 1, 600).query("check == 'independence'").itertuples()
    assert (row.status, "sorted" in row.message) == ("note", True)


def test_two_outcomes_by_category_leave_nothing_to_test(rng):
    columns = {"arm": ["a", "b"] * 30, "y": rng.integers(2, size=60)}
    table = checks_of(regression_fit(columns, "y ~ arm", family="binomial"))
    fitting = table[table["check"].isin(["posterior_predictive", "residuals"])]
    assert set(fitting.query("subject != 'sway of single rows'")["status"]) == {"skipped"}


@pytest.mark.parametrize(
    ("family", "outcome", "terms"),
    [
        ("binomial", lambda c, noise: c["x"] > 0, "x"),
        ("binomial", lambda c, noise: (noise > 0) & (c["arm"] != "a"), "arm"),
        ("binomial", lambda c, noise: c["x"] > 2 * c["z"], "x z"),
        ("poisson", lambda c, noise: np.round(np.exp(noise)) * (c["arm"] != "c"), "arm"),
        ("ordinal", lambda c, noise: np.digitize(c["z"], [-0.3, 0.3]), "z"),
        ("binomial", lambda c, noise: c["x"] + noise / 2 > 0, ""),
    ],
)
def test_separation_names_its_terms(family, outcome, terms, rng):
    columns, _ = scenarios.predictors(rng, 400)
    columns["y"] = outcome(columns, rng.normal(size=400)).astype(int)
    found = flagged(columns, scenarios.PLAIN, "separation", family=family)
    assert {it for subject in found["subject"] for it in subject.split(" + ")} == set(terms.split())


@pytest.mark.parametrize(
    ("derive", "advice"),
    [
        (np.square, "I(x^2)"),
        (lambda x: (x - 40) ** 2, "I(x^2)"),
        (lambda x: np.log(x).round(3), "log(x)"),
        (lambda x: x + np.cos(7 * x) / 5, None),
    ],
)
def test_a_predictor_derived_from_another(derive, advice, rng):
    x = rng.uniform(20, 60, 50).round(1)
    columns = {"x": x, "w": derive(x), "y": rng.normal(size=50)}
    messages = list(flagged(columns, "y ~ x + w", "predictors")["message"])
    assert [f"Write {advice}" in it for it in messages] == [True] * bool(advice)


def test_a_censoring_condition_that_matches_no_row(rng):
    columns = {"y": rng.normal(size=30), "status": [1, 2] * 15}
    found = flagged(columns, "y ~ 1", "censoring", censored={"above": "status == 0"})
    assert "'status == 0' holds in no row" in found["message"].item()


def test_a_stated_prior_is_flagged_and_a_default_one_is_not(rng):
    group = np.arange(40) % 4
    x = rng.normal(size=40)
    columns = {"x": x, "g": group, "y": 50 + 3 * x + group + rng.normal(size=40)}
    default = checks_of(regression_fit(columns, "y ~ x + (1 | g)"))
    leaning = default.query("check == 'prior_sensitivity'").set_index("subject")["status"]
    assert set(leaning.index) == {"intercept", "b[x]", "sd[g,intercept]", "sigma"}
    assert (leaning["sd[g,intercept]"], "flagged" in set(leaning)) == ("note", False)
    tight = flagged(columns, "y ~ x", "prior_sensitivity", prior={"b": {"mean": 0, "sd": 0.5}})
    assert list(tight["subject"]) == ["b[x]"]
    assert "prior and data both pull" in tight["message"].item()
    far = flagged(columns, "y ~ x", "prior_predictive", prior={"intercept": {"mean": 0, "sd": 1}})
    assert "centre of y" in set(far["subject"])


def test_stan_agrees_with_least_squares(rng):
    columns, formula, _ = scenarios.SOUND_AND_EXACT["three predictors"](rng, 40)
    table = checks_of(regression_fit(columns, formula, engine="stan"))
    assert list(table.query("check == 'engine_agreement'")["status"]) == ["ok"] * 6
