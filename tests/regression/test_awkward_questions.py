"""Questions whose plain answer would mislead, and fits that lack something."""

import json

import numpy as np
import pytest
from support.fits import checks_of
from support.regression import regression_case, regression_fit
from support.study import Study, table

RNG = np.random.default_rng(3)
AGE, Z, NOISE = np.linspace(20, 80, 120).round(1), *RNG.normal(0, 1, (2, 120)).round(2)
G = np.arange(120) % 12
COLUMNS = {
    "age": AGE,
    "z": Z,
    "g": G,
    "year": 2000 + np.arange(120) // 12,
    "arm": ["b"] * 20 + ["a", "b"] * 20 + ["a", "b", "c"] * 20,
    "site": ["south"] * 60 + ["north"] * 60,
    "y": (NOISE / 5 + (AGE > 65) * (2 + (AGE - 65) / 2)).round(2),
    "grade": np.r_[RNG.integers(1, 3, 60), RNG.integers(1, 4, 60)],
    "count": RNG.poisson(np.exp(1 + RNG.normal(0.3, 0.4, 12)[G] * Z)),
}
ANALYSES = {
    "jump": {"formula": "y ~ age * I(age > 65)"},
    "step": {"formula": "y ~ age + I(age > 65)"},
    "valley": {"formula": "y ~ I((age - 50)^2)"},
    "product": {"formula": "y ~ age * z"},
    "grid": {"formula": "y ~ age", "predict": "grid.csv"},
    "hollow": {"formula": "y ~ log(age - 5 * z)", "predict": {"young": {"age": 2}}},
    "sites": {
        "formula": "y ~ z + arm",
        "by": "site",
        "sample_sizes": [50, "all"],
        "hypotheses": ["b[arm=c] > 0"],
    },
    "years": {"formula": "y ~ year + (year | g)"},
    "rates": {"formula": "count ~ z + (z | g)", "family": "poisson"},
    "clumped": {"formula": "count ~ 1", "family": "negative_binomial"},
    "grades": {"formula": "grade ~ z", "family": "ordinal", "by": "site"},
    "sizes": {
        "formula": "y ~ log(age + 1) + arm",
        "sample_sizes": [2, 20, 60, "all"],
        "priors": {"flat": "reference", "mine": {"b[log(age + 1)]": {"sd": 9}}},
        "forecast": {"parameter": "b[arm=c]", "width": 1},
        "hypotheses": ["b[arm=b] > 0"],
        "predict": {"old": {"age": 70}},
        "truth": {"sigma": 2},
    },
}


def configured(study, analyses):
    study.write("d.csv", table(**COLUMNS)).write("grid.csv", table(age=[28.1, 62.3, 45.2]))
    return study.configure({name: {"data": "d.csv"} | keys for name, keys in analyses.items()})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    study = configured(Study(tmp_path_factory.mktemp("awkward")), ANALYSES).run()
    blocks = "\n".join(json.loads((study.results / "answers.json").read_text())["lines"])
    return study, dict(block.split("\n", 1) for block in blocks.strip().split("\n\n"))


def test_a_step_that_changes_its_own_columns_slope_is_measured_at_the_step(run):
    study, said = run
    young, old = (np.polyfit(AGE[it], COLUMNS["y"][it], 1) for it in (AGE <= 65, AGE > 65))
    jump = study.row("jump/effects", level="1")
    assert float(jump["mean"]) == pytest.approx(np.polyval(old - young, 65))
    assert (
        f"Where age>65, at 65, y is about {np.polyval(old - young, 65):.3f} higher" in said["jump"]
    )


def test_a_slope_that_varies_says_so(run):
    said = run[1]
    assert "along a curve" in said["valley"]
    assert "along a curve" not in said["step"]
    assert "depends on z" in said["product"]


def test_spreads_are_told_in_the_effects_terms_and_within_the_data(run):
    said = run[1]
    assert "One g typically differs from the average by about" in said["years"]
    assert "where year is 0" not in said["years"]
    assert "where z is 0" in said["rates"]
    assert "in the rate ratio for each further unit of z" in said["rates"]


def test_a_group_that_lacks_something_gets_no_figure_for_it(run):
    study, said = run
    assert "unknown in south" in said["sites"]
    assert "From all rows, for site south" in said["sites"]
    lacking = study.row("sites/hypotheses", group="south", sample_size="all")
    assert (lacking["probability"], lacking["basis"]) == ("", "not in this group")
    assert "[group south] No row has grade 3" in said["grades"]


def test_a_sample_size_that_cannot_be_fitted_is_skipped(run):
    study, said = run
    fared = {(row["n"], row["status"]) for row in study.rows("sizes/diagnostics")}
    assert fared == {("2", "skipped"), ("20", "skipped"), ("60", "ok"), ("120", "ok")}
    assert "n = 2, 20] Not fitted." in said["sizes"]
    assert {row["sample_size"] for row in study.rows("sizes/forecast")} == {"all"}


def test_new_rows_are_never_taken_for_summaries_and_an_empty_prediction_is_explained(run):
    study, said = run
    assert len(study.rows("grid/predictions", kind="mean")) == 3
    assert "not always a finite number" in said["hollow"]


def test_a_prior_without_moments_shows_none(run):
    row = run[0].row("clumped/summary", stage="prior", parameter="shape")
    assert (row["mean"], row["sd"]) == ("", "")


def test_a_run_in_which_no_sample_size_can_be_fitted_fails(study):
    configured(study, {"a": {"formula": "y ~ age + z", "sample_sizes": [2]}}).run(succeeds=False)
    assert "Not fitted." in study.output


def test_default_priors_beside_a_stated_one_raise_no_conflict():
    rng = np.random.default_rng(4)
    columns = {"y": rng.poisson(np.exp(1 + 0.3 * Z)), "z": Z, "site": np.arange(120) % 24}
    prior = {"b[z]": {"mean": 0.3, "sd": 0.5}}
    fit = regression_fit(columns, "y ~ z + factor(site)", prior, family="poisson")
    assert checks_of(fit).query("check == 'prior_predictive'")["status"].item() == "note"


def test_a_prior_in_conflict_with_a_varying_slope_is_not_called_weak_data():
    y = (5 + RNG.normal(0, 2, 12)[G]) * Z + NOISE
    fit = regression_fit({"y": y, "z": Z, "g": G}, "y ~ z + (z | g)", {"b[z]": {"sd": 1.7}})
    (message,) = checks_of(fit).query("check == 'prior_sensitivity' and subject == 'b[z]'").message
    assert "prior and data both pull" in message


def test_columns_made_from_the_response_do_not_make_an_ordinary_row_a_mean():
    x, y = np.random.default_rng(5).normal(10, 1.5, (2, 46)).round(2)
    x, y = (np.r_[it, it.mean().round(2), 8.62] for it in (x, y))
    copies = {"lb": (2.2046 * y).round(1), "g": 1000 * y, "inch": (y / 2.54).round(2)}
    assert regression_case({"x": x, "y": y} | copies, "y ~ x").sample.size == 48
