"""What the page and the terminal claim to have checked."""

import re

import numpy as np
import pytest
from support.scenarios import series
from support.study import normal, table

PROGRAM = """
data { int N; vector[N] y; real most_lag; real lost; }
parameters { real mu; real<lower=0> sigma; real<lower=0, upper=1> lag; }
transformed parameters {
  vector[N] centre = mu + most_lag * lag * append_row(0, y[:N - 1] - mu);
}
model { mu ~ normal(0, 5); sigma ~ normal(0, 5); y ~ normal(centre, sigma); }
generated quantities {
  array[N] real y_rep = normal_rng(centre, sigma);
  if (uniform_rng(0, 1) < lost) y_rep[2] = not_a_number();
}
"""


@pytest.fixture(scope="module")
def built(once):
    def build(study):
        rng = np.random.default_rng(1)
        study.write("pair.csv", table(y=[1.5, 2.5]))
        study.write("coins.csv", table(y=rng.integers(0, 2, 200)))
        study.write("some.csv", table(y=[12, 12, 11, 5], g="aaab"))
        study.write("y.csv", table(y=series(rng, (1, 150))[0]))
        study.write("sorted.csv", table(y=np.sort(rng.normal(size=30))))
        study.write("lagged.stan", PROGRAM)
        counts = {"data": "some.csv", "model": "poisson", "column": "y"}
        priors = {
            "blind": {"most_lag": 0, "lost": 0},
            "lagged": {"most_lag": 1, "lost": 0.05},
            "lost": {"most_lag": 1, "lost": 1},
        }
        analyses = {
            "pair": normal("pair.csv"),
            "coins": {"data": "coins.csv", "model": "binomial", "successes": "y"},
            "some": counts | {"by": "g"},
            "whole": counts,
            "sorted": normal("sorted.csv"),
            "own": {"data": "y.csv", "model": "stan", "stan_file": "lagged.stan", "priors": priors},
        }
        study.configure(analyses).run()

    return once("honest_checks", build)


@pytest.mark.parametrize(
    ("name", "badge", "words"),
    [
        ("pair", "Unchecked", "not checked against the data"),
        ("coins", "Partly checked", "Only the independence of the rows"),
        ("some", "Partly checked", "1 of 2 groups could not be checked"),
        ("whole", "Checked", "No check found a problem"),
        ("sorted", "Checked", "a problem. The rows look sorted, so their independence could not"),
    ],
)
def test_the_badge_claims_no_more_than_was_checked(built, name, badge, words):
    page = (built.results / "report.html").read_text()
    card = re.search(rf'<h3><a href="#analysis-{name}">.*?</article>', page, re.DOTALL)[0]
    section = re.search(rf'<section id="analysis-{name}">.*?</section>', page, re.DOTALL)[0]
    for part in (card, section):
        assert re.findall(r">([\w ]*[Cc]hecked)</b>", part) == [badge]
        assert words in part
    assert (words in built.output) == (badge != "Checked")


def test_an_own_program_is_flagged_only_for_dependence_that_it_leaves_out(built):
    found = {row["prior"]: row["status"] for row in built.rows("own/checks", check="independence")}
    assert found == {"blind": "flagged", "lagged": "ok", "lost": "skipped"}


def test_nan_in_y_rep_is_no_misfit(built):
    def results(prior):
        return built.rows("own/checks", check="posterior_predictive", prior=prior)

    assert {row["status"] for row in results("lagged")} == {"ok"}
    assert {(row["status"], "NaN" in row["message"]) for row in results("lost")} == {
        ("skipped", True)
    }
