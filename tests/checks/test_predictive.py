import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import scenarios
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

from bayesmake.data.sample import Sample
from bayesmake.maths import normal_tails
from bayesmake.maths.tails import POSTERIOR_STATISTICS, of_replicates, of_simulations
from bayesmake.posterior.tables import stacked
from bayesmake.report import findings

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
    assert flagged(normal([*y, -7, 7]), POSTERIOR) == {"most extreme value of y", "split of y"}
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


def fit_checks(fit):
    return checks_of(fit).query("check == @POSTERIOR")


def counts(y, exposure=None):
    return fit_checks(scenarios.poisson([y], exposure and [exposure])).iloc[0]


def proportions(y, trials):
    return fit_checks(scenarios.binomial([y], [trials])).iloc[0]


def enumerated(y, sizes, probability, statistic):
    """The two-sided tail, summed over every table with the same total."""
    tables = [t for t in itertools.product(range(sum(y) + 1), repeat=len(y)) if sum(t) == sum(y)]
    values, chances = np.array([(statistic(np.array(t), sizes), probability(t)) for t in tables]).T
    gap = values - statistic(np.array(y), sizes)
    return 2 * min(chances[gap < 1e-9].sum(), chances[gap > -1e-9].sum(), 0.5)


def assert_within_simulation_error(value, exact):
    assert value == pytest.approx(exact, abs=8 * np.sqrt(exact / 2 / 40_000))


@pytest.mark.parametrize(
    ("y", "exposure"),
    [([12, 12], [1, 1]), ([2, 15], [1, 1]), ([6, 0, 1, 0], [1] * 4), ([4, 1, 9], [0.5, 3, 7])],
)
def test_the_dispersion_of_few_counts_follows_the_multinomial_law(y, exposure):
    law = stats.multinomial(sum(y), np.divide(exposure, sum(exposure)))
    exact = enumerated(y, exposure, law.pmf, lambda t, e: (t * (t - 1) / e).sum())
    assert_within_simulation_error(counts(y, exposure).value, exact)


@pytest.mark.parametrize(("y", "trials"), [([6, 6], [20, 20]), ([5, 1, 4], [6, 9, 20])])
def test_the_dispersion_of_few_proportions_follows_the_hypergeometric_law(y, trials):
    def pairs(t, m):
        p, rest = sum(y) / sum(m), m - t
        return ((t * (t - 1) / p + rest * (rest - 1) / (1 - p)) / m).sum()

    exact = enumerated(y, trials, stats.multivariate_hypergeom(trials, sum(y)).pmf, pairs)
    assert_within_simulation_error(proportions(y, trials).value, exact)


def test_billions_of_trials_are_checked():
    assert proportions([100, 103], [2e9, 2e9]).status == "ok"
    assert proportions([100, 200], [2e9, 2e9]).status == "flagged"


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        (lambda: counts([7]), "rows are too few"),
        (lambda: counts([0, 0, 0]), "counts are too small"),
        # Ten events all in one of two rows have a two-sided tail of 4 / 2^10, just over the level.
        (lambda: counts([4, 6]), "counts are too small"),
        (lambda: proportions([2, 0, 2, 0], [2] * 4), "counts are too small"),
        (lambda: proportions([0, 1] * 10_000, [1] * 20_000), "0 or 1 have no dispersion"),
    ],
)
def test_a_check_that_could_not_fail_is_skipped_with_the_true_reason(found, reason):
    row = found()
    assert row.status == "skipped"
    assert reason in row.message


def test_one_more_event_makes_the_check_possible():
    assert [counts(y).status for y in ([5, 6], [0, 11])] == ["ok", "flagged"]


def test_what_is_fitted_or_could_be_anything_is_skipped():
    assert set(fit_checks(normal([1.0, 2.5]))["status"]) == {"skipped"}
    assert set(fit_checks(scenarios.student_t([[1.0, 2.5]]))["status"]) == {"skipped"}
    spread = fit_checks(scenarios.known([CRABS], "sample")).query("subject == 'spread of y'")
    assert spread["status"].item() == "skipped"
    coin = checks_of(scenarios.binomial([[1, 1, 1]], 1, {"alpha": 1, "beta": 1}))
    assert coin.query("check == @PRIOR")["status"].item() == "skipped"


@pytest.mark.parametrize(
    "y", [[1.0, 1.1, 0.9, 1000], [1.0, 1.1, 1000], [5, 5, 5, 1000], [0, 0, 0, -999]]
)
def test_a_wild_value_among_few_is_flagged(y):
    assert flagged(normal(y), POSTERIOR) == {"most extreme value of y"}


@pytest.mark.parametrize("y", [[5, 5, 6], [20, 20, 20, 30], [0.1] * 40 + [0.2]])
def test_a_value_one_step_from_tied_ones_is_not_wild(y):
    assert not flagged(normal(y), POSTERIOR)


def test_each_group_has_its_own_step():
    table = fit_checks(scenarios.normal([[5, 5, 5, 6], [1.2345, 1.2346, 1.2344, 2]]))
    assert list(table.query("status == 'flagged'")["group"]) == ["g1"]


def test_advice_fits_the_finding(rng):
    def advice(fit):
        return " ".join(fit_checks(fit).query("status == 'flagged'")["message"]) or None

    skewed = rng.lognormal(size=200)
    assert "logarithms" in advice(normal(skewed))
    slip = [*rng.normal(100, 0.02, 23), 101]
    for y in (100 - skewed, np.floor(skewed), skewed - 1, slip):
        assert "logarithms" not in advice(normal(y))
    assert "student_t" in advice(normal([1.0, 1.1, 0.9, 1000]))
    wild = scenarios.with_wild_value(rng.normal(size=(1, 200)), 1e6)
    assert "student_t" not in advice(scenarios.student_t(wild))
    assert "wider than need be" in counts([12] * 10).message
    assert "too narrow" in counts([2, 40, 3, 60]).message
    assert "too narrow: check 'sigma'" in advice(scenarios.known([CRABS], 1))


def test_replicates_that_are_not_finite_are_left_out(rng):
    y, replicates = rng.normal(size=20), rng.normal(size=(1000, 20))
    clean = of_replicates(y, replicates[50:], POSTERIOR_STATISTICS)
    replicates[:50, 3] = np.nan
    assert of_replicates(y, replicates, POSTERIOR_STATISTICS) == clean
    replicates[:, 3] = np.nan
    found = of_replicates(y, replicates, POSTERIOR_STATISTICS)
    assert {tails.obstacle for tails in found.values()} == {"not finite"}


def test_tied_middle_values_are_no_conflict_with_a_prior():
    fit = garden_fit([95, 95, 96, 92], [273, 267, 268, 274], None)
    assert not flagged(fit, PRIOR)


def test_beyond_every_simulation_is_rare_only_by_how_far(rng):
    simulated = rng.normal(size=1000)
    assert 5e-4 < of_simulations(simulated.max() + 0.01, simulated).above < 1e-3
    assert stats.norm.sf(30) < of_simulations(30, simulated).above < 1e-7


def first_caution(fit):
    return fit_checks(fit).query("status == 'flagged'").groupby("group")["message"].first()


@pytest.mark.parametrize(
    "y",
    [
        [1.02, 1.1, 1000, 0.9, 1.05, 0.95, 0.97, 1010, 1.08, 1.01],
        [1.0, 1.1, 0.9, 1.05, 1000, 1010],
        [1.0, 1.1, 0.9, 1000, 1.05, -999, 1.02],
        [1.0, 1.1, 700, 0.9, 1.05, 1000, 0.95, 0.97, 1300, 1.08, 1.01, 1.02],
        [800, 1.1, 1300, 950, 0.7, 1500, 600, 1100, 1.3],
        [5, 5, 900, 5, 5, 900],
    ],
)
def test_outliers_do_not_mask_each_other(y):
    assert "split of y" in flagged(normal(y), POSTERIOR)


@pytest.mark.parametrize("rows", [100, 5000])
def test_mixed_units_and_two_populations_are_named(rows, rng):
    y, third = rng.normal(10, 1, rows), rng.random(rows) < 1 / 3
    for mixed in (np.where(third, 1000 * y, y), y + 10 * third):
        (message,) = first_caution(normal(mixed))
        assert "mixed units" in message
        assert "`by`" in message


def test_two_outliers_in_fifteen_rows_call_for_student_t(rng):
    y = rng.normal(50, 1, (3, 15))
    y[:, [3, 9]] += [[12], [1000], [-30]]
    messages = fit_checks(scenarios.normal(y)).query("status == 'flagged'")
    assert messages["group"].nunique() == 3
    assert messages["message"].str.contains("student_t").all()


@pytest.mark.parametrize("rows", [4, 7, 20])
def test_the_tail_of_a_split_is_an_upper_bound(rows, rng):
    sample = grouped(y=rng.normal(size=(20_000, rows)))
    tail = normal_tails.of_shape(sample, "y")["split"].above
    for level in (0.001, 0.01):
        assert 0 < np.sum(tail < level) <= stats.binom.isf(0.001, len(tail), level)


def test_groups_of_unequal_size_are_each_searched_for_a_split(rng):
    y = rng.normal(size=33)
    y[[5, 8]] += 1000
    sample = Sample({"y": y}, ["a", "b", "c"], np.array([3, 10, 20]))
    table = fit_checks(exact_fit("normal", sample, column="y")).query("subject == 'split of y'")
    assert list(table["status"]) == ["skipped", "flagged", "ok"]


def test_lognormal_data_under_student_t_call_for_logarithms(rng):
    y = rng.lognormal(size=(4, 80))
    messages = pd.concat([first_caution(scenarios.student_t([row])) for row in y])
    assert len(messages) >= 3
    assert messages.str.contains("analyse their logarithms").all()
    assert "logarithms" not in first_caution(scenarios.student_t(y[:1] - 1)).item()


def test_a_fit_with_no_group_left_has_no_findings():
    fit = normal([1.0, 2.5])
    assert findings.of_fit(stacked([], []), fit.case.spec).empty
