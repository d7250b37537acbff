import numpy as np
import pytest
from scipy import special, stats

from bayesmake.models.likelihood import FAMILIES, likelihood_of

ETA = np.array([[-1.5], [0.2], [2.0]])
SIZE = np.array([1, 7, 40, 3])
CUTS = np.array([-1, 0.3, 2])
MEAN = SIZE * np.exp(ETA)
AMOUNTS, COUNTS = np.array([0.01, 1.2, 30, 4]), np.array([0, 7, 12, 1])
# For each family: values, sizes, further parameters, and SciPy's law.
CASES = {
    "normal": (AMOUNTS, 1, [1.7], stats.norm(ETA, 1.7)),
    "student_t": (AMOUNTS, 1, [1.7, 3.5], stats.t(3.5, ETA, 1.7)),
    "lognormal": (AMOUNTS, 1, [0.6], stats.lognorm(0.6, scale=np.exp(ETA))),
    "gamma": (AMOUNTS, 1, [2.5], stats.gamma(2.5, scale=np.exp(ETA) / 2.5)),
    "weibull": (AMOUNTS, 1, [0.8], stats.weibull_min(0.8, scale=np.exp(ETA))),
    "binomial": (COUNTS, SIZE, [], stats.binom(SIZE, special.expit(ETA))),
    "poisson": (COUNTS, SIZE, [], stats.poisson(MEAN)),
    "negative_binomial": (COUNTS, SIZE, [0.7], stats.nbinom(0.7, 0.7 / (0.7 + MEAN))),
}


def test_every_family_is_tested():
    assert set(FAMILIES) == {*CASES, "ordinal"}


@pytest.mark.parametrize("family", CASES)
def test_against_scipy(family):
    (y, size, further, law), likelihood = CASES[family], likelihood_of(family)
    expected = law.logpmf(y) if hasattr(law, "logpmf") else law.logpdf(y)
    assert likelihood.log_density(y, ETA, size, *further) == pytest.approx(expected, rel=1e-11)
    assert likelihood.law(ETA, size, *further).cdf(y) == pytest.approx(law.cdf(y))
    assert size * likelihood.mean(ETA, *further) == pytest.approx(law.mean())


@pytest.mark.parametrize("family", ["normal", "student_t", "lognormal", "weibull"])
def test_a_censored_row_counts_by_its_tail(family):
    y, size, further, law = CASES[family]
    sides = np.array([-1, 0, 1, 1])
    expected = np.select([sides < 0, sides > 0], [law.logcdf(y), law.logsf(y)], law.logpdf(y))
    found = likelihood_of(family).log_likelihood(y, sides, ETA, size, *further)
    assert found == pytest.approx(expected)


def test_ordered_categories():
    ordinal, y = likelihood_of("ordinal"), np.arange(1, 5)
    expected = np.diff(stats.logistic(ETA).cdf([-np.inf, *CUTS, np.inf]))
    assert np.exp(ordinal.log_density(y, ETA, 1, CUTS)) == pytest.approx(expected)
    assert ordinal.mean(ETA[:, 0], CUTS) == pytest.approx(expected)
    drawn = ordinal.law(np.full(20_000, 0.2), 1, CUTS).rvs(random_state=np.random.default_rng(1))
    assert stats.chisquare(np.bincount(drawn)[1:], 20_000 * expected[1]).pvalue > 1e-4
