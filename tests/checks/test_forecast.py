import math

import numpy as np
import pytest
from scipy import stats
from support.fits import CRABS, FEET, HEADS, HOW, exact_fit, garden_fit, stan_for

from bayesmake.checks.forecast import EXACT_REPLICATES, forecast
from bayesmake.checks.refits import Refitter
from bayesmake.data.sample import Sample


def table_for(fit, parameter, width):
    stan = None if fit.closed_form else stan_for(fit.case.family.stan_program())
    return forecast(fit, [0], Refitter(stan, HOW), {"parameter": parameter, "width": width}, 0.95)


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


def test_a_target_that_is_already_met():
    table = table_for(exact_fit("poisson", Sample.of(y=[3, 5, 4]), column="y"), "rate", 50)
    assert table["required_n"][0] == 3


def test_the_first_survey_foresees_the_width_after_the_second():
    table = table_for(garden_fit(HEADS[:20], FEET[:20]), "cranes", 10)
    seen = np.ptp(
        np.quantile(garden_fit(HEADS, FEET).posterior(0, 0).draws["cranes"], [0.025, 0.975])
    )
    at_40 = table.query("total_n == 40").iloc[0]
    assert at_40.width_low < seen < at_40.width_high < table["width_median"][0]
