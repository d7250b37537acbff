import math

import numpy as np
import pytest
from scipy import stats
from support.fits import CRABS, FEET, HEADS, exact_fit, garden_fit, stan_fit, student_t
from support.oracle import student_t_interval

from bayesmake.checks.forecast import EXACT_REPLICATES, forecast
from bayesmake.data.sample import Sample
from bayesmake.models.robust.importance import importance_draws


def table_for(fit, parameter, width):
    return forecast(fit, [0], {"parameter": parameter, "width": width}, 0.95)


@pytest.mark.parametrize("width", [1.0, 0.01])
def test_known_variance_needs_the_textbook_n(width):
    fit = exact_fit("normal_known_variance", Sample.of(y=CRABS[:20]), column="y", sigma=7)
    expected = math.ceil((2 * stats.norm.ppf(0.975) * 7 / width) ** 2)
    assert table_for(fit, "mu", width)["required_n"][0] == expected


def test_unknown_variance_against_the_closed_form():
    y = CRABS[:20]

    def chance(n):
        # The new rows add to the sum of squares in proportion to an F variate.
        allowed = (1 / 2 / stats.t.ppf(0.975, n - 1)) ** 2 * n * (n - 1)
        return stats.f.cdf((allowed / y.var(ddof=1) - 19) / (n - 20), n - 20, 19)

    table = table_for(exact_fit("normal", Sample.of(y=y), column="y"), "mu", 1.0)
    error = np.sqrt(0.8 * 0.2 / EXACT_REPLICATES)
    assert chance(table["required_n"][0]) == pytest.approx(0.8, abs=4.5 * error)


@pytest.mark.parametrize("model", ["binomial", "poisson"])
def test_a_rare_event_is_simulated_at_the_real_size(model):
    keys = {"successes": "y"} if model == "binomial" else {"column": "y"}
    fit = exact_fit(model, Sample.of(y=[1] + [0] * 49_999), **keys)
    n = table_for(fit, fit.parameters[0], 2e-5)["required_n"][0]
    # At such rates both are Poisson, with a negative binomial number of further events.
    widths = np.ptp(stats.gamma.ppf([[0.025], [0.975]], 1.5 + np.arange(1000)), axis=0) / n
    chance = stats.nbinom.cdf(np.flatnonzero(widths <= 2e-5)[-1], 1.5, 50_000 / n)
    assert chance == pytest.approx(0.8, abs=4.5 * np.sqrt(0.8 * 0.2 / EXACT_REPLICATES))


def test_a_student_t_forecast_far_ahead_follows_the_fisher_information():
    fit = stan_fit("student_t", Sample.of(y=CRABS[:20]), column="y")
    n, draws = table_for(fit, "mu", 0.01)["required_n"][0], fit.draws("").variables
    widths = 2 * 1.96 * draws["sigma"] * np.sqrt((draws["nu"] + 3) / (draws["nu"] + 1) / n)
    assert np.mean(widths <= 0.01) == pytest.approx(0.8, abs=4.5 * np.sqrt(0.8 * 0.2 / 200))


@pytest.mark.parametrize(
    "y", [[10.1] * 12, [10.1] * 8 + [10.2, 10.0], [1.0, 2.3, 2.9, 14]], ids=str
)
def test_a_futures_interval_is_the_quadratures(y):
    model = student_t(y).density
    start, step = (y[0], np.std(y) + 0.02, 10), 2 * model.columns[0].half_step
    (mu,), _, _ = importance_draws(model, start, 4000, np.random.default_rng(1))
    ends = student_t_interval(
        y, model.total_mean, model.total_sd, model.sigma_priors[0].scale, step
    )
    assert np.mean(mu < ends[:, None], axis=1) == pytest.approx(
        [0.025, 0.975], abs=4.5 * np.sqrt(0.025 * 0.975 / 4000)
    )


def test_a_target_that_is_already_met():
    table = table_for(exact_fit("poisson", Sample.of(y=[3, 5, 4]), column="y"), "rate", 50)
    assert table["required_n"][0] == 3


def test_the_first_survey_foresees_the_width_after_the_second():
    table = table_for(garden_fit(HEADS[:20], FEET[:20]), "cranes", 10)
    seen = np.ptp(
        np.quantile(garden_fit(HEADS, FEET).draws("").variables["cranes"], [0.025, 0.975])
    )
    at_40 = table.query("total_n == 40").iloc[0]
    assert at_40.width_low < seen < at_40.width_high < table["width_median"][0]
