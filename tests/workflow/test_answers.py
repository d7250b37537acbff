"""Answers of whole runs, against closed forms."""

import json

import numpy as np
import pytest
from scipy import stats
from support.study import MEANS, normal, table

SEASONS = {
    "season": ["early"] * 12 + ["late"] * 8,
    "site": list("ABC" * 4 + "BC" * 4),
    "y": [1, 2, 3] * 4 + [2, 3] * 4,
    "other": [1.5, 2, 2.5, 3] * 5,
}
OWN = {"model": "stan", "stan_file": "means.stan", "constants": {"spread": 5, "fault": 0}}
SITES = OWN | {"data": "seasons.csv", "levels": {"S": "site"}}


def build(study):
    study.write("means.stan", MEANS.read_text()).write("seasons.csv", table(**SEASONS))
    study.write("empty.json", json.dumps({"N": 0, "S": 2, "site": [], "y": []}))
    study.write("equal.csv", table(y=[10.1] * 10))
    robust = {"data": "equal.csv", "model": "student_t", "column": "y"}
    many = [f"mu > {2 + step / 1000}" for step in range(300)]
    analyses = {
        "sites": SITES | {"hypotheses": ["level[1] > 1", "ahead == 1 and gap < 9"]},
        "other": SITES | {"columns": {"y": "other"}},
        "plain": normal("seasons.csv", hypotheses=many),
        "seasons": SITES | {"by": "season", "contrasts": [["late", "early"]]},
        "empty": OWN | {"data": "empty.json"},
        "equal": robust | {"forecast": {"parameter": "mu", "width": 0.03}},
    }
    comparisons = {"same": ["sites", "plain"], "different": ["sites", "other"]}
    study.configure(analyses, comparisons=comparisons).run(succeeds=False)


@pytest.fixture
def built(once):
    return once("answers", build)


def level_of(values):
    precision = len(values) + 1 / 25
    return stats.norm(sum(values) / precision, precision**-0.5)


def test_loo_of_an_own_program_is_that_of_really_leaving_rows_out(built):
    expected = 0
    for value, count in ((1, 4), (2, 8), (3, 8)):
        level = level_of([value] * (count - 1))
        expected += count * stats.norm.logpdf(value, level.mean(), np.hypot(1, level.std()))
    row = built.row("comparisons", comparison="same", analysis="sites")
    # A site's rows share their Monte Carlo error: each is sd(log_lik) / sqrt(ESS).
    error = np.sqrt(3 * 0.5 / 1000)
    assert float(row["elpd_loo"]) == pytest.approx(expected, abs=4.5 * error)


def test_models_of_different_columns_are_not_compared(built):
    assert {row["status"] for row in built.rows("comparisons", comparison="different")} == {
        "refused"
    }


def test_an_index_means_one_label_in_every_group(built):
    error = np.hypot(
        *(built.estimate("seasons", "level[2]", "mcse_mean", group=g) for g in ("early", "late"))
    )
    contrast = built.row("seasons/contrasts", parameter="level[2]")
    assert float(contrast["mean"]) == pytest.approx(0, abs=4.5 * error)
    assert "[group late] No row has site A (index 1)" in built.output


def test_a_program_with_prior_only_gets_a_bayes_factor(built):
    row = built.row("sites/hypotheses", hypothesis="level[1] > 1")
    after, before = level_of([1] * 4).sf(1), stats.norm.sf(1, 0, 5)
    error = np.sqrt(2) * float(row["mcse"]) / 0.25
    assert np.log(float(row["bayes_factor"])) == pytest.approx(
        np.log(after / (1 - after) / (before / (1 - before))), abs=4.5 * error
    )


def test_two_peaks_get_a_caution_and_no_shortest_interval(built):
    assert [row["subject"] for row in built.rows("sites/checks", check="modes")] == ["either"]
    assert built.row("sites/summary", stage="posterior", parameter="either")["hdi_low"] == ""
    assert "either has separate peaks" in built.output


def test_no_rows_count_as_none(built):
    assert {row["n"] for row in built.rows("empty/summary")} == {"0"}


def test_equal_readings_stay_rounded_in_a_forecast(built):
    doubled = built.row("equal/forecast", total_n=20)
    assert float(doubled["width_low"]) > 0.03
    assert doubled["required_n"] == ""
    assert "out of reach" in built.output


def test_many_hypotheses_do_not_flood_the_terminal(built):
    assert built.output.count("The probability that mu >") == 12
    assert "288 more are in hypotheses.csv" in built.output
    assert len(built.rows("plain/hypotheses")) == 300


def test_equality_of_a_continuous_quantity_is_refused(study):
    study.write("means.stan", MEANS.read_text()).write("seasons.csv", table(**SEASONS))
    study.configure({"a": SITES | {"hypotheses": ["gap == 0.02"]}})
    assert "abs(gap - " in study.run("summaries", succeeds=False).output
    assert not (study.results / "a/hypotheses.csv").exists()
