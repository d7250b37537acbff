import numpy as np
import pytest
from support import regression_scenarios as scenarios
from support.study import table


@pytest.fixture(scope="module")
def built(once):
    def build(study):
        rng = np.random.default_rng(1)
        columns, *_ = scenarios.grouped(scenarios.clumped, "")(rng, 120)
        columns["w"] = np.add(columns["x"], rng.normal(size=120))
        columns["half"] = ["first", "second"] * 60
        analyses = {
            "counts": {"formula": "y ~ x + (1 | subject)", "family": "poisson"},
            "line": {
                "formula": "w ~ x",
                "priors": {"flat": "reference", "tight": {"b": {"mean": 0, "sd": 0.1}}},
                "forecast": {"parameter": "b[x]", "width": 0.15},
            },
            "halves": {"formula": "w ~ x + arm", "by": "half", "sample_sizes": [30, "all"]},
        }
        study.write("d.csv", table(**columns)).configure(
            {name: {"data": "d.csv", **keys} for name, keys in analyses.items()},
            comparisons={"priors": ["line"]},
        ).run()

    return once("regression checks", build)


def test_the_first_caution_names_the_family(built):
    cautions = built.output.split("\ncounts\n")[-1].split("\nline\n")[0]
    first = next(line for line in cautions.splitlines() if "The model does not fit" in line)
    assert "family: negative_binomial" in first
    assert built.rows("counts/checks", status="flagged")[0]["message"] in first


def test_each_prior_is_checked_compared_and_forecast_on_its_own_engine(built):
    flagged = built.rows("line/checks", check="prior_sensitivity", status="flagged")
    assert [(row["prior"], row["subject"]) for row in flagged] == [("tight", "b[x]")]
    assert built.row("comparisons", rank=1)["prior"] == "flat"
    doubled = built.rows("line/forecast", total_n=240)
    assert [row["basis"] for row in doubled] == ["simulated", "Laplace approximation"]


def test_every_group_and_size_is_checked(built):
    rows = built.rows("halves/checks", subject="bend along x", status="ok")
    assert len({(row["group"], row["n"]) for row in rows}) == 4


def test_the_report_holds_the_figures_of_a_regression(built):
    page = (built.results / "report.html").read_text()
    for caption in ("Quantile residuals", "How far each group departs", "drawn to its own scale"):
        assert caption in page
    assert not (built.results / "counts/figures/prior_predictive.svg").exists()
