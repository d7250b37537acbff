import pytest
from support.fits import ARTICLE_PRIOR, CRABS, FEET, HEADS, case_of, stan_engine
from support.study import GARDEN

from bayesmake.checks.calibration import judge_ranks, rank_replicates
from bayesmake.data.sample import Sample
from bayesmake.engines.exact import ExactEngine
from bayesmake.models.normal import NormalInverseGamma
from bayesmake.posterior.fit import Fit
from bayesmake.report.findings import of_calibration

CRAB_ROWS = Sample.of(y=CRABS)
COUNTS = Sample.of(y=[3, 5, 4], n=[10, 20, 9])
INFORMED = {"mu0": 28, "kappa0": 50, "sigma0": 14, "nu0": 50}
CASES = {
    "normal": case_of("normal", CRAB_ROWS, INFORMED, column="y"),
    "known": case_of(
        "normal_known_variance", CRAB_ROWS, {"mu0": 28, "kappa0": 10}, column="y", sigma="sample"
    ),
    "binomial": case_of("binomial", COUNTS, successes="y", trials="n"),
    "poisson": case_of("poisson", COUNTS, {"shape": 2, "rate": 4}, column="y", exposure="n"),
    "student_t": case_of("student_t", CRAB_ROWS.first(20), column="y"),
    "garden": case_of(
        "student_t_totals", Sample.of(heads=HEADS, feet=FEET), ARTICLE_PRIOR, kinds=GARDEN
    ),
}


def verdicts(case, engine, replicates, **how):
    refitter = stan_engine(case, **how) if engine == "stan" else ExactEngine()
    ranks = rank_replicates(Fit(case, engine, {}, None), range(replicates), refitter, 0.95)
    return of_calibration(judge_ranks(ranks))


@pytest.mark.parametrize(
    ("name", "engine", "replicates"),
    [
        *((name, "exact", 1000) for name in ("normal", "known", "binomial", "poisson")),
        *((name, "stan", 100) for name in ("normal", "student_t", "garden")),
    ],
)
def test_every_model_is_calibrated(name, engine, replicates):
    table = verdicts(CASES[name], engine, replicates)
    assert set(table["status"]) == {"ok"}
    assert set(table["replicates"]) == {replicates}
    error = (0.95 * 0.05 / replicates) ** 0.5
    assert list(table["coverage"]) == pytest.approx([0.95] * len(table), abs=4.5 * error)


def test_a_variance_used_as_a_standard_deviation_is_caught(monkeypatch):
    right = NormalInverseGamma.draw

    def wrong(belief, rng, size):
        draws = right(belief, rng, size)
        return draws | {"mu": rng.normal(belief.mu, draws["sigma2"] / belief.kappa)}

    monkeypatch.setattr(NormalInverseGamma, "draw", wrong)
    prior = INFORMED | {"sigma0": 7}
    table = verdicts(case_of("normal", CRAB_ROWS, prior, column="y"), "exact", 1000)
    assert table.query("parameter == 'mu'")["status"].item() == "flagged"


def test_an_improper_prior_is_skipped_with_the_reason():
    (row,) = verdicts(case_of("normal", CRAB_ROWS, column="y"), "exact", 50).itertuples()
    assert row.status == "skipped"
    assert "improper" in row.message


def test_one_replicate_could_show_nothing():
    (row,) = verdicts(CASES["poisson"], "exact", 1).itertuples()
    assert row.status == "skipped"
    assert "few replicates" in row.message


def test_replicates_that_fail_the_gate_are_counted():
    impossible = {"gate": {"min_ess": 1e9}, "sampler": {"chains": 2}}
    table = verdicts(CASES["normal"], "stan", 2, **impossible)
    assert set(table["failed"]) == {2}
    assert set(table["status"]) == {"flagged"}
