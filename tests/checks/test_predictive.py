import numpy as np
import pytest
from scipy import stats
from support.fits import (
    CRABS,
    FEET,
    HEADS,
    checks_of,
    exact_fit,
    flagged,
    garden_fit,
    grouped,
    stan_fit,
)

from bayesmake.checks.predictive import LEVEL
from bayesmake.data.sample import Sample

PRIOR, POSTERIOR = "prior_predictive", "posterior_predictive"


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def normal(y, prior=None):
    return exact_fit("normal", Sample.of(y=y), prior, column="y")


def test_a_normal_prior_in_conflict():
    informed = normal(CRABS, {"mu0": 28, "kappa0": 50, "sigma0": 14, "nu0": 50})
    row = checks_of(informed).query("check == @PRIOR and status == 'flagged'").iloc[0]
    assert row.subject == "spread of y"
    assert row.value / 2 == pytest.approx(6e-12, rel=0.1)
    assert flagged(normal(CRABS, {"mu0": 3, "kappa0": 5, "sigma0": 7, "nu0": 5}), PRIOR) == {
        "centre of y"
    }
    assert not flagged(normal(CRABS, {"mu0": 30, "kappa0": 1, "sigma0": 7, "nu0": 2}), PRIOR)


@pytest.mark.parametrize(
    ("k", "n", "a", "b"), [(3, 20, 2, 5), (0, 9, 8, 1), (400, 1000, 1, 30), (5, 5, 90, 90)]
)
def test_the_binomial_prior_check_is_the_beta_binomial_tail(k, n, a, b):
    fit = exact_fit(
        "binomial", Sample.of(k=[k], n=[n]), {"alpha": a, "beta": b}, successes="k", trials="n"
    )
    law = stats.betabinom(n, a, b)
    expected = min(2 * law.cdf(k), 2 * law.pmf(np.arange(k, n + 1)).sum(), 1)
    assert checks_of(fit).query("check == @PRIOR")["value"].item() == pytest.approx(
        expected, rel=0.01
    )


def test_a_poisson_prior_in_conflict():
    sample = Sample.of(y=[30, 28, 35])
    assert flagged(exact_fit("poisson", sample, {"shape": 20, "rate": 10}, column="y"), PRIOR)
    assert not flagged(exact_fit("poisson", sample, {"shape": 3, "rate": 0.1}, column="y"), PRIOR)


def test_a_simulated_prior_in_conflict():
    wrong = garden_fit(HEADS, FEET, {"total": {"mean": 60, "sd": 2}})
    assert "centre of heads" in flagged(wrong, PRIOR)
    assert set(checks_of(garden_fit(HEADS, FEET))["status"]) == {"ok", "note"}


def test_a_normal_model_notices_skew_outliers_and_a_wrong_sigma(rng):
    y = rng.normal(size=100)
    assert not flagged(normal(y), POSTERIOR)
    assert "skew of y" in flagged(normal(np.exp(y)), POSTERIOR)
    assert flagged(normal([*y, -7, 7]), POSTERIOR) == {"most extreme value of y"}
    known = exact_fit("normal_known_variance", Sample.of(y=y), column="y", sigma=0.5)
    assert flagged(known, POSTERIOR) == {"spread of y"}


def test_the_skew_check_is_dagostinos(rng):
    y = rng.gamma(5, size=40)
    value = checks_of(normal(y)).query("subject == 'skew of y'")["value"].item()
    assert value == pytest.approx(stats.skewtest(y).pvalue)


def test_counts_notice_overdispersion(rng):
    for spread, expected in ((0, set()), (0.6, {"dispersion of y"})):
        means = 10 * np.exp(spread * rng.normal(size=50))
        assert (
            flagged(exact_fit("poisson", Sample.of(y=rng.poisson(means)), column="y"), POSTERIOR)
            == expected
        )
        sample = Sample.of(y=rng.binomial(100, means / 100), n=[100] * 50)
        assert (
            flagged(exact_fit("binomial", sample, successes="y", trials="n"), POSTERIOR) == expected
        )


def test_student_t_notices_skew_and_a_wild_value_in_a_large_table(rng):
    def found(y):
        return flagged(stan_fit("student_t", Sample.of(y=y), column="y"), POSTERIOR)

    y = rng.standard_t(5, 5000)
    assert not found(y)
    assert found(np.where(np.arange(5000) == 2, 1e5, y)) == {"maximum of y"}
    assert "skew of y" in found(rng.lognormal(size=200))


SIMULATORS = {
    "normal": (lambda rng, shape: rng.normal(size=shape), {"column": "y"}),
    "poisson": (lambda rng, shape: rng.poisson(3, shape), {"column": "y"}),
    "binomial": (
        lambda rng, shape: rng.binomial(20, 0.3, shape),
        {"successes": "y", "trials": "n"},
    ),
}


@pytest.mark.parametrize("model", SIMULATORS)
@pytest.mark.parametrize("size", [10, 100])
def test_false_alarms_are_rare_in_closed_form(model, size, rng):
    simulate, keys = SIMULATORS[model]
    y = simulate(rng, (4000, size))
    table = checks_of(exact_fit(model, grouped(y=y, n=np.full_like(y, 20)), **keys))
    rate = table.query("value < @LEVEL")["group"].nunique() / 4000
    print(f"false alarms: {model}, {size} rows: {rate:.2%}")
    # Two statistics at most can fire, each at the stated level.
    assert rate < 2 * LEVEL + 3 * np.sqrt(2 * LEVEL / 4000)
    assert table.query("status == 'flagged'")["group"].nunique() <= 1


def test_false_alarms_are_rare_with_stan(rng):
    fit = stan_fit(
        "student_t",
        grouped(y=rng.standard_t(10, (100, 30))),
        None,
        {"iter_sampling": 500},
        column="y",
    )
    alarms = checks_of(fit).query(
        "status == 'flagged' or (value < @LEVEL and check != 'prior_sensitivity')"
    )
    print(f"false alarms: student_t, 30 rows: {alarms['group'].nunique()} of 100")
    assert alarms["group"].nunique() <= stats.binom.isf(0.001, 100, 0.02)
