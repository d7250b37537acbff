import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats
from support.fits import CRABS, FEET, HEADS, checks_of, exact_fit, flagged, garden_fit, stan_fit

from bayesmake.checks.agreement import engine_agreement
from bayesmake.checks.sensitivity import CHECK, POWERS
from bayesmake.data.sample import Sample


def by_arviz(draws, log_prior):
    weights = [np.exp(array_stats.power_scale_lw(log_prior, power))[None] for power in POWERS]
    return float(array_stats.power_scale_sense(draws[None], *weights, *POWERS))


def known_variance(kappa0):
    prior = {"mu0": 28, "kappa0": kappa0}
    return exact_fit("normal_known_variance", Sample.of(y=CRABS), prior, column="y", sigma=7)


def test_closed_form_matches_arviz_on_ideal_draws():
    fit = known_variance(50)
    draws = fit.posterior.form.marginals()["mu"].quantiles((np.arange(4000) + 0.5) / 4000)[:, 0]
    draws = np.random.default_rng(1).permutation(draws)
    expected = by_arviz(draws, stats.norm.logpdf(draws, 28, 7 / np.sqrt(50)))
    # The measure depends a little on how far the draws, or the grid, reach.
    assert checks_of(fit).query("check == @CHECK")["value"].item() == pytest.approx(
        expected, rel=0.05
    )


def test_it_fires_on_a_strong_prior_and_not_on_a_weak_one():
    assert flagged(known_variance(50), CHECK) == {"mu"}
    assert not flagged(known_variance(1), CHECK)


def test_draws_match_arviz_and_fire_on_a_strong_prior():
    fit = stan_fit("student_t", Sample.of(y=CRABS), {"mu": {"mean": 28, "sd": 1}}, column="y")
    draws = {name: values.ravel() for name, values in fit.draws("").variables.items()}
    scale = fit.model.density.sigma_priors[0].scale
    log_prior = stats.norm.logpdf(draws["mu"], 28, 1) + stats.t.logpdf(draws["sigma"], 3, 0, scale)
    row = checks_of(fit).query("check == @CHECK and subject == 'mu'").iloc[0]
    assert row.value == pytest.approx(by_arviz(draws["mu"], log_prior), rel=0.01)
    assert row.status == "flagged"


def test_a_nuisance_parameter_gets_a_note():
    table = checks_of(garden_fit(HEADS[:20], FEET[:20])).query("check == @CHECK and status != 'ok'")
    assert table[["subject", "status"]].to_numpy().tolist() == [["nu", "note"]]


def test_leaning_on_the_default_prior_is_a_note():
    table = checks_of(stan_fit("student_t", Sample.of(y=[1.3, 2.9]), column="y"))
    assert table.query("check == @CHECK and subject == 'sigma'")["status"].item() == "note"


def test_engine_agreement_notices_a_small_shift():
    fit = stan_fit("normal", Sample.of(y=CRABS), column="y")
    assert not flagged(fit, "engine_agreement")
    other = exact_fit("normal", Sample.of(y=CRABS + 0.1), column="y").posterior.form
    (table,) = engine_agreement(fit, other)
    assert list(table["status"]) == ["flagged", "ok", "ok"]
