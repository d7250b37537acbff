"""Data that suit a model, and data with one fault each, for measuring the checks' error rates.

A scenario takes a generator and a shape (data sets, rows), and gives a fit with a group for each
data set.
"""

import numpy as np
from scipy import signal, stats

from bayesmake.checks.findings import LEVEL
from support.fits import checks_of, exact_fit, grouped, stan_fit
from support.study import GARDEN

QUICK = {"iter_sampling": 500}
TAILS = ["prior_predictive", "posterior_predictive", "independence"]
PRIOR = {"mu0": 0, "kappa0": 2, "sigma0": 1, "nu0": 6}


def alarms(fit, check=None):
    """The share of groups that would be flagged if each were an analysis of its own."""
    table = checks_of(fit)
    is_harmless = table["message"].str.contains("look sorted") | (table["status"] == "ok")
    is_odd = table["check"].isin(TAILS) & (table["value"] < LEVEL) & ~is_harmless
    found = table[is_odd | (table["status"] == "flagged")]
    if check:
        found = found[found["check"] == check]
    elif fit.case.prior is not None:
        # A prior that is right is still one that the answer leans on.
        found = found[found["check"] != "prior_sensitivity"]
    return found["group"].nunique() / len(fit.sample.labels)


def normal(y, prior=None):
    return exact_fit("normal", grouped(y=y), prior, column="y")


def known(y, sigma, prior=None):
    return exact_fit("normal_known_variance", grouped(y=y), prior, column="y", sigma=sigma)


def poisson(y, exposure=None, prior=None):
    if exposure is None:
        return exact_fit("poisson", grouped(y=y), prior, column="y")
    return exact_fit("poisson", grouped(y=y, e=exposure), prior, column="y", exposure="e")


def binomial(y, trials, prior=None):
    sample = grouped(y=y, n=np.broadcast_to(trials, np.shape(y)))
    return exact_fit("binomial", sample, prior, successes="y", trials="n")


def student_t(y, prior=None):
    return stan_fit("student_t", grouped(y=y), prior, QUICK, column="y")


def totals(heads, feet):
    sample = grouped(heads=np.round(96 + 2 * heads), feet=np.round(272 + 4 * feet))
    return stan_fit("student_t_totals", sample, None, QUICK, kinds=GARDEN)


def series(rng, shape, correlation=0.8):
    """Stationary AR(1) rows, each standard Normal."""
    shocks = rng.normal(size=shape)
    shocks[:, 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], shocks)


def with_wild_value(y, size):
    y[:, y.shape[1] // 2] = size
    return y


def rounded(rng, shape, sd):
    return np.round(rng.normal(rng.random((shape[0], 1)), sd, shape))


def _from_normal_prior(rng, shape, shift=0):
    sigma = np.sqrt(6 / rng.chisquare(6, (shape[0], 1)))
    mu = rng.normal(shift, sigma / np.sqrt(2))
    return normal(rng.normal(mu, sigma, shape), PRIOR)


def _exposed(rng, shape, rate, ordered=np.asarray):
    exposure = ordered(rng.lognormal(0, 1.5, shape))
    return poisson(rng.poisson(rate * exposure), exposure)


def _unequal_trials(rng, shape, p, ordered=np.asarray):
    trials = ordered(np.ceil(rng.lognormal(1.5, 1.5, shape)).astype(int))
    return binomial(rng.binomial(trials, p), trials)


def _gamma_rates(rng, shape, scale):
    rates = rng.gamma(8, scale, (shape[0], 1))
    return poisson(rng.poisson(rates, shape), prior={"shape": 8, "rate": 2})


def _beta_rates(rng, shape, alpha, beta):
    p = rng.beta(alpha, beta, (shape[0], 1))
    return binomial(rng.binomial(20, p, shape), 20, {"alpha": 6, "beta": 14})


def _in_blocks(y, blocks):
    return np.hstack([np.sort(block) for block in np.array_split(y, blocks, axis=1)])


def _by_category(rng, shape, blocks):
    means = rng.normal(0, 1.5, (shape[0], blocks))
    return normal(means[:, np.arange(shape[1]) * blocks // shape[1]] + rng.normal(size=shape))


SOUND = {
    "normal": [lambda r, s: normal(r.normal(size=s)), _from_normal_prior],
    "normal, whole numbers": [
        lambda r, s, sd=sd: normal(rounded(r, s, sd)) for sd in (0.3, 0.7, 1, 3)
    ],
    "normal_known_variance": [
        lambda r, s: known(r.normal(r.normal(size=(s[0], 1)), 1, s), 1, {"mu0": 0, "kappa0": 1}),
        *(lambda r, s, sd=sd: known(rounded(r, s, sd), sd) for sd in (0.3, 1, 3)),
    ],
    "poisson": [
        *(lambda r, s, mean=mean: poisson(r.poisson(mean, s)) for mean in (0.05, 1, 12, 1000)),
        lambda r, s: _gamma_rates(r, s, 0.5),
    ],
    "poisson, unequal exposures": [
        lambda r, s: _exposed(r, s, 0.1),
        lambda r, s: _exposed(r, s, 5),
        lambda r, s: _exposed(r, s, 0.5, np.sort),
    ],
    "binomial": [
        *(
            lambda r, s, n=n, p=p: binomial(r.binomial(n, p, s), n)
            for n, p in ((1, 0.5), (1, 0.03), (2, 0.5), (20, 0.01), (20, 0.3))
        ),
        lambda r, s: _beta_rates(r, s, 6, 14),
    ],
    "binomial, unequal trials": [
        lambda r, s: _unequal_trials(r, s, 0.02),
        lambda r, s: _unequal_trials(r, s, 0.5),
        lambda r, s: _unequal_trials(r, s, 0.9, np.sort),
    ],
}
SOUND_ON_STAN = {
    "student_t": lambda r, s: student_t(r.standard_t(10, s)),
    "student_t_totals": lambda r, s: totals(*r.standard_t(10, (2, *s))),
    "normal on Stan": lambda r, s: stan_fit(
        "normal", grouped(y=r.normal(size=s)), None, QUICK, column="y"
    ),
}
ORDERED = {
    "sorted": lambda r, s: normal(np.sort(r.normal(size=s))),
    "sorted downward in 4 blocks": lambda r, s: normal(-_in_blocks(r.normal(size=s), 4)),
    "counts sorted in 5 blocks": lambda r, s: poisson(_in_blocks(r.poisson(3, s), 5)),
    "0/1 sorted in 2 blocks": lambda r, s: binomial(_in_blocks(r.binomial(1, 0.4, s), 2), 1),
    "sorted in 4 blocks by a closely related column": lambda r, s: normal(
        _in_blocks(r.normal(size=s), 4) + r.normal(0, 0.3, s)
    ),
}
FAULTY = {
    "prior_predictive": {
        "normal, mean 5 sd off": lambda r, s: _from_normal_prior(r, s, 5),
        "normal_known_variance, mean 5 sd off": lambda r, s: known(
            r.normal(5, 1, s), 1, {"mu0": 0, "kappa0": 1}
        ),
        "poisson, rate 4 times the prior's": lambda r, s: _gamma_rates(r, s, 2),
        "binomial, p 0.8 for 0.3": lambda r, s: _beta_rates(r, s, 16, 4),
    },
    "posterior_predictive": {
        "normal, one value 100 sd out": lambda r, s: normal(with_wild_value(r.normal(size=s), 100)),
        "normal, a third of the rows 1,000 times too large": lambda r, s: normal(
            r.lognormal(0, 0.2, s) * np.where(np.arange(s[1]) % 3 == 1, 1000, 1)
        ),
        "normal, two clusters 10 sd apart": lambda r, s: normal(
            r.normal(size=s) + 10 * (np.arange(s[1]) % 2)
        ),
        "normal, lognormal data": lambda r, s: normal(r.lognormal(size=s)),
        "normal_known_variance, sd doubled": lambda r, s: known(r.normal(0, 2, s), 1),
        "poisson, variance tripled": lambda r, s: poisson(r.negative_binomial(5, 1 / 3, s)),
        "binomial, variance tripled": lambda r, s: binomial(
            r.binomial(20, r.beta(2.55, 5.95, s)), 20
        ),
    },
    "independence": {
        "normal, autocorrelation 0.8": lambda r, s: normal(series(r, s)),
        "normal, autocorrelation 0.5": lambda r, s: normal(series(r, s, 0.5)),
        "normal, a drift of 0.25 sd a row": lambda r, s: normal(
            r.normal(np.arange(s[1]) / 4, 1, s)
        ),
        "normal, in order of 3 categories": lambda r, s: _by_category(r, s, 3),
        "poisson, from the 0.8 series": lambda r, s: poisson(
            stats.poisson.ppf(stats.norm.cdf(series(r, s)), 3)
        ),
        "0/1 rows, from the 0.8 series": lambda r, s: binomial(series(r, s) > 0, 1),
    },
    "prior_sensitivity": {
        "normal, prior worth as many rows": lambda r, s: normal(
            r.normal(size=s), PRIOR | {"kappa0": s[1]}
        ),
        "poisson, the same": lambda r, s: poisson(
            r.poisson(3, s), prior={"shape": 3 * s[1], "rate": s[1]}
        ),
        "binomial, the same": lambda r, s: binomial(
            r.binomial(20, 0.3, s), 20, {"alpha": 6 * s[1], "beta": 14 * s[1]}
        ),
    },
}
WEAK_PRIORS = [
    lambda r, s: normal(r.normal(size=s), PRIOR | {"kappa0": s[1] / 100, "nu0": s[1] / 100}),
    lambda r, s: known(r.normal(size=s), 1, {"mu0": 0, "kappa0": s[1] / 100}),
    lambda r, s: poisson(r.poisson(30, s), prior={"shape": 1, "rate": 1 / 30}),
    lambda r, s: binomial(r.binomial(100, 0.3, s), 100, {"alpha": 1, "beta": 1}),
]
