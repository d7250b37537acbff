import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats
from support.fits import CRABS, case_of, exact_fit, grouped, priors_of, stan_fit

from bayesmake.data.sample import Sample
from bayesmake.posterior.estimates import summarise
from bayesmake.report.remarks import describe

Y = np.array([4.1, 5.3, 3.8, 6.0, 4.9, 5.5, 4.4, 5.1, 4.7])
COUNTS, SIZES = np.array([3, 0, 7, 2, 5]), np.array([10, 4, 12, 9, 20])
INFORMED = {"mu0": 28, "kappa0": 50, "sigma0": 14, "nu0": 50}


def posterior_rows(fit):
    table = summarise(fit, priors_of(fit), 0.9)
    return table.query("stage == 'posterior'").set_index("parameter")


def assert_summarises(row, grid, density):
    """Against a numerical integral of prior times likelihood."""
    density = density / integrate.simpson(density, x=grid)
    cdf = integrate.cumulative_simpson(density, x=grid, initial=0)
    mean = integrate.simpson(grid * density, x=grid)
    sd = np.sqrt(integrate.simpson((grid - mean) ** 2 * density, x=grid))
    assert (row["mean"], row["sd"]) == pytest.approx((mean, sd), rel=1e-4)
    levels = np.interp([row.eti_low, row["median"], row.eti_high], grid, cdf)
    assert levels == pytest.approx([0.05, 0.5, 0.95], abs=1e-4)
    ends = [row.hdi_low, row.hdi_high]
    assert np.ptp(np.interp(ends, grid, cdf)) == pytest.approx(0.9, abs=1e-4)
    assert np.divide(*np.interp(ends, grid, density)) == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize("prior", [None, {"mu0": 3, "kappa0": 2, "sigma0": 1.5, "nu0": 4}])
def test_normal_against_quadrature(prior):
    mu, sigma2 = 4.7 + 0.3 * np.sinh(np.linspace(-5, 5, 1501)), np.geomspace(0.02, 900, 1501)
    m, v = mu[:, None], sigma2[None, :]
    log_density = sum(stats.norm.logpdf(y, m, np.sqrt(v)) for y in Y)
    if prior:
        log_density += stats.norm.logpdf(m, 3, np.sqrt(v / 2)) + stats.invgamma.logpdf(
            v, 2, scale=4.5
        )
    else:
        log_density -= np.log(v)
    density = np.exp(log_density)
    rows = posterior_rows(exact_fit("normal", Sample.of(y=Y), prior, column="y"))
    of_sigma2 = integrate.simpson(density, x=mu, axis=0)
    assert_summarises(rows.loc["mu"], mu, integrate.simpson(density, x=sigma2, axis=1))
    assert_summarises(rows.loc["sigma2"], sigma2, of_sigma2)
    assert_summarises(rows.loc["sigma"], np.sqrt(sigma2), of_sigma2 * np.sqrt(sigma2))


@pytest.mark.parametrize("prior", [None, {"mu0": 3, "kappa0": 2}])
def test_known_variance_against_quadrature(prior):
    mu = np.linspace(0, 9, 4001)
    density = np.prod(stats.norm.pdf(Y[:, None], mu, 0.8), axis=0)
    density *= stats.norm.pdf(mu, 3, 0.8 / np.sqrt(2)) if prior else 1
    fit = exact_fit("normal_known_variance", Sample.of(y=Y), prior, column="y", sigma=0.8)
    assert_summarises(posterior_rows(fit).loc["mu"], mu, density)


@pytest.mark.parametrize("prior", [None, {"alpha": 2, "beta": 7}])
def test_binomial_against_quadrature(prior):
    p = np.linspace(1e-6, 1 - 1e-6, 4001)
    density = np.prod(stats.binom.pmf(COUNTS[:, None], SIZES[:, None], p), axis=0)
    density *= p * (1 - p) ** 6 if prior else (p * (1 - p)) ** -0.5
    fit = exact_fit("binomial", Sample.of(k=COUNTS, n=SIZES), prior, successes="k", trials="n")
    assert_summarises(posterior_rows(fit).loc["p"], p, density)


@pytest.mark.parametrize("prior", [None, {"shape": 3, "rate": 5}])
def test_poisson_against_quadrature(prior):
    rate = np.linspace(1e-6, 2, 4001)
    density = np.prod(stats.poisson.pmf(COUNTS[:, None], SIZES[:, None] * rate), axis=0)
    density *= rate**2 * np.exp(-5 * rate) if prior else rate**-0.5
    fit = exact_fit("poisson", Sample.of(k=COUNTS, t=SIZES), prior, column="k", exposure="t")
    assert_summarises(posterior_rows(fit).loc["rate"], rate, density)


MODELS = {
    "normal": ({"column": "y"}, {"mu0": 3, "kappa0": 2, "sigma0": 1.5, "nu0": 4}),
    "normal_known_variance": ({"column": "y", "sigma": 2}, {"mu0": 3, "kappa0": 2}),
    "binomial": ({"successes": "y", "trials": "n"}, {"alpha": 2, "beta": 7}),
    "poisson": ({"column": "y", "exposure": "n"}, {"shape": 3, "rate": 5}),
}
batches = st.lists(st.integers(0, 30), min_size=1, max_size=8)


def rows_of(values):
    return Sample.of(y=values, n=[30] * len(values))


@pytest.mark.parametrize("model", MODELS)
@given(first=batches, second=batches)
def test_two_batches_equal_one_and_order_does_not_matter(model, first, second):
    keys, prior = MODELS[model]
    case = case_of(model, rows_of(first), prior, **keys)
    twice = case.model.with_rows(rows_of(first)).closed_posterior()
    twice = twice.updated(case.model.with_rows(rows_of(second)).statistics())
    once = case.model.with_rows(rows_of(second + first)).closed_posterior()
    for name, values in vars(once).items():
        assert getattr(twice, name) == pytest.approx(values)


@pytest.mark.parametrize("model", MODELS)
def test_groups_are_fitted_as_if_alone_and_draws_follow_the_marginals(model):
    keys, prior = MODELS[model]
    y = np.random.default_rng(1).integers(0, 30, (3, 6))
    fit = exact_fit(model, grouped(y=y, n=np.full_like(y, 30)), prior, **keys)
    alone = exact_fit(model, rows_of(y[2]), prior, **keys).posterior.form
    for name, marginal in alone.marginals().items():
        levels = marginal.cdf(fit.draws("g2", 20_000).variables[name].ravel())
        assert stats.kstest(levels, "uniform").pvalue > 1e-4


@given(power=st.integers(-9, 9), shift=st.floats(-1e6, 1e6))
def test_default_normal_ignores_unit_and_origin(power, shift):
    unit, columns = 10.0**power, ["eti_low", "median", "hdi_high"]
    plain = posterior_rows(exact_fit("normal", Sample.of(y=Y), column="y"))[columns]
    moved = posterior_rows(exact_fit("normal", Sample.of(y=(Y + shift) * unit), column="y"))[
        columns
    ]
    assert list(moved.loc["mu"] / unit - shift) == pytest.approx(list(plain.loc["mu"]), rel=1e-8)
    assert list(moved.loc["sigma"] / unit) == pytest.approx(list(plain.loc["sigma"]), rel=1e-8)


def test_eight_constant_leading_digits_cost_no_accuracy():
    y = [10000000.2] + [10000000.1, 10000000.3] * 500
    rows = posterior_rows(exact_fit("normal", Sample.of(y=y), column="y"))
    assert rows.loc["mu", "mean"] == 10000000.2
    assert rows.loc["sigma2", "mean"] == pytest.approx(0.01 * 1000 / 998, rel=1e-7)


def test_a_moment_that_does_not_exist_is_empty():
    rows = posterior_rows(exact_fit("normal", Sample.of(y=[1, 3, 2]), column="y"))
    assert rows["mean"].isna().tolist() == [False, False, True]
    assert rows["sd"].isna().all()


def test_no_successes_give_an_interval_that_starts_at_zero():
    rows = posterior_rows(exact_fit("binomial", Sample.of(y=[0] * 20), successes="y"))
    assert rows.loc["p", "hdi_low"] == 0
    assert rows.loc["p", "hdi_high"] == pytest.approx(special.betaincinv(0.5, 20.5, 0.9))


@pytest.mark.parametrize(
    ("y", "words"), [([3], "One row"), ([3, 3, 3], "All 3 values of 'y' are 3")]
)
def test_the_reference_prior_needs_spread(y, words):
    assert words in describe(case_of("normal", Sample.of(y=y), column="y").obstacles)


@pytest.mark.parametrize(
    ("y", "prior"), [(CRABS, INFORMED), (1e9 + Y, None), (1e-9 * Y, None), (Y[:2], None)]
)
def test_stan_gives_the_closed_form(y, prior):
    fit = stan_fit("normal", Sample.of(y=y), prior, column="y")
    ess = fit.outcomes[""].attempts[-1]["min_ess_tail"]
    exact = exact_fit("normal", Sample.of(y=y), prior, column="y").posterior.form
    for name, marginal in exact.marginals().items():
        levels = marginal.cdf(fit.draws("").variables[name])
        for level in (0.05, 0.5, 0.95):
            error = np.sqrt(level * (1 - level) / ess)
            assert np.mean(levels < level) == pytest.approx(level, abs=4.5 * error)


def test_three_slips_explain_the_published_probability():
    def probability(n_plus_one=False, unsquared=False, variance_as_sd=False):
        gap = CRABS.mean() - 28
        squares = 50 * 14**2 + (201 if n_plus_one else 199) * CRABS.var(ddof=1)
        squares += 40 * (gap if unsquared else gap**2)

        def given_variance(sigma2):
            sd = sigma2 / 250 if variance_as_sd else np.sqrt(sigma2 / 250)
            return stats.norm.sf(32, (50 * 28 + CRABS.sum()) / 250, sd)

        return 100 * stats.invgamma(125, scale=squares / 2).expect(given_variance, lb=30, ub=200)

    ours = exact_fit("normal", Sample.of(y=CRABS), INFORMED, column="y").posterior.form
    assert 100 * ours.marginals()["mu"].sf(32)[0] == pytest.approx(probability())
    singly = [
        probability(),
        probability(True),
        probability(False, True),
        probability(False, False, True),
    ]
    assert singly == pytest.approx([10.666, 10.722, 10.380, 1.634], abs=6e-4)
    assert probability(True, True, True) == pytest.approx(1.471, abs=6e-4)
    assert probability(True, True, True) == pytest.approx(1.4853, abs=2 * 0.012)


@given(
    counts=st.lists(st.sampled_from([1, 2, 100, 2**15 - 1, 2**15, 50_000]), min_size=1, max_size=4)
)
def test_moments_of_groups_that_straddle_blocks(counts):
    y = np.random.default_rng(1).normal(size=sum(counts))
    found = Sample({"y": y}, list(map(str, range(len(counts)))), np.array(counts)).moments("y")
    groups = np.split(y, np.cumsum(counts)[:-1])
    assert list(found.mean) == pytest.approx([group.mean() for group in groups])
    assert list(found.squares) == pytest.approx([group.var() * len(group) for group in groups])
