"""Fits against posteriors that are worked out here by other means, with SciPy's densities."""

from fractions import Fraction

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import special, stats
from support.regression import regression_fit
from support.study import table

from bayesmake.models.regression import latent

RNG = np.random.default_rng(7)
X = RNG.normal(3, 1, 30).round(2)
SIZE = RNG.integers(1, 9, 30)
AMOUNTS = RNG.gamma(3, np.exp(0.3 * X) / 3).round(3)
COUNTS = RNG.binomial(SIZE, special.expit(X - 3))
SIDES = RNG.choice([-1, 0, 0, 1], 30)
LINE = {"intercept": {"mean": 0.5, "sd": 1}, "b": {"mean": 0, "sd": 0.3, "df": 4}}
SIGMA, SHAPE = {"sigma": {"df": 5, "scale": 1}}, {"shape": {"shape": 3, "rate": 1}}
HALF_T, GAMMA = stats.t(5), stats.gamma(3)
CENSORED = {"censored": {"above": "side > 0", "below": "side < 0"}}


def weighted(log_weights, **values):
    """Each one's mean, and the error of that mean."""
    w = special.softmax(log_weights, axis=None)
    means = {name: np.sum(w * each) for name, each in values.items()}
    return {k: (means[k], np.sqrt(np.sum((w * (v - means[k])) ** 2))) for k, v in values.items()}


def agrees(fit, expected, is_quadrature=False):
    draws = fit.draws("").elements
    for name, (mean, error) in expected.items():
        values = draws[name.removesuffix("²")] ** (2 if name.endswith("²") else 1)
        error = np.hypot(0 if is_quadrature else error, array_stats.mcse(values))
        assert values.mean() == pytest.approx(mean, abs=4.5 * error), name


def on_a_grid(y, law, sides=None, **further):
    axes = [np.linspace(-5, 5, 61), np.linspace(-0.9, 1.7, 53), np.linspace(-2.5, 3.2, 39)]
    middle, b, log = np.meshgrid(*axes[:2], axes[2] if further else 0)
    middle = middle / 2 + np.median(law.centre)
    a, value = middle - 3 * b, np.exp(log)
    each = law(a[..., None] + b[..., None] * X, value[..., None])
    rows = each.logpmf(y) if hasattr(each, "logpmf") else each.logpdf(y)
    if sides is not None:
        rows = np.select([sides < 0, sides > 0], [each.logcdf(y), each.logsf(y)], rows)
    total = rows.sum(axis=-1) + stats.norm(0.5, 1).logpdf(a) + stats.t(4, 0, 0.3).logpdf(b)
    total += sum(prior.logpdf(value) + log for prior in further.values())
    moments = {"intercept": a, "b[x]": b, "b[x]²": b**2} | dict.fromkeys(further, value)
    return weighted(total, **moments)


def centred(centre, law):
    law.centre = centre
    return law


def nbinom(eta, shape):
    return stats.nbinom(shape, shape / (shape + SIZE * np.exp(eta)))


NORMAL = centred(2.5, lambda eta, sigma: stats.norm(eta, sigma))
LOGNORMAL = centred(0.7, lambda eta, sigma: stats.lognorm(sigma, scale=np.exp(eta)))
WEIBULL = centred(1, lambda eta, shape: stats.weibull_min(shape, scale=np.exp(eta)))
# Family, response, keys, prior, law and the further parameter's prior.
CASES = {
    "normal": ("normal", AMOUNTS, {}, SIGMA, NORMAL),
    "normal, censored": ("normal", AMOUNTS, CENSORED, SIGMA, NORMAL),
    "known errors": (
        "normal",
        AMOUNTS,
        {"se": "n"},
        {},
        centred(2.5, lambda e, _: stats.norm(e, SIZE)),
    ),
    "lognormal, censored": ("lognormal", AMOUNTS, CENSORED, SIGMA, LOGNORMAL),
    "weibull, censored": ("weibull", AMOUNTS, CENSORED, SHAPE, WEIBULL),
    "gamma": (
        "gamma",
        AMOUNTS,
        {},
        SHAPE,
        centred(1, lambda e, k: stats.gamma(k, scale=np.exp(e) / k)),
    ),
    "trials": (
        "binomial",
        COUNTS,
        {"trials": "n"},
        {},
        centred(0, lambda e, _: stats.binom(SIZE, special.expit(e))),
    ),
    "0 or 1": (
        "binomial",
        COUNTS % 2,
        {},
        {},
        centred(0, lambda e, _: stats.bernoulli(special.expit(e))),
    ),
    "poisson": (
        "poisson",
        COUNTS,
        {"exposure": "n"},
        {},
        centred(-0.7, lambda e, _: stats.poisson(SIZE * np.exp(e))),
    ),
    "clumped": ("negative_binomial", COUNTS, {"exposure": "n"}, SHAPE, centred(-0.7, nbinom)),
}


def expected_of(name):
    _, y, keys, prior, law = CASES[name]
    further = {key: HALF_T if key == "sigma" else GAMMA for key in prior}
    with np.errstate(all="ignore"):
        return on_a_grid(y, law, SIDES if "censored" in keys else None, **further)


@pytest.mark.parametrize("name", CASES)
def test_each_family_against_quadrature(name):
    family, y, keys, prior, _ = CASES[name]
    columns = {"y": y, "x": X, "n": SIZE, "side": SIDES}
    fit = regression_fit(columns, "y ~ x", LINE | prior, family=family, **keys)
    agrees(fit, expected_of(name), is_quadrature=True)


def test_student_t_with_censoring_against_importance_sampling():
    rng, size = np.random.default_rng(1), 100_000
    y, sides = AMOUNTS[:8], SIDES[:8]
    a, b = rng.normal(0.5, 1, size), 0.3 * rng.standard_t(4, size)
    sigma, nu = np.abs(rng.standard_t(5, size)), rng.gamma(2, 2, size)
    law = stats.t(nu[:, None], a[:, None] + b[:, None] * X[:8], sigma[:, None])
    rows = np.select([sides < 0, sides > 0], [law.logcdf(y), law.logsf(y)], law.logpdf(y))
    total = np.where(nu > 2, rows.sum(axis=1), -np.inf)
    prior = LINE | SIGMA | {"nu": {"shape": 2, "rate": 0.5}}
    columns = {"y": y, "x": X[:8], "side": sides}
    fit = regression_fit(columns, "y ~ x", prior, family="student_t", **CENSORED)
    agrees(fit, weighted(total, intercept=a, sigma=sigma, nu=nu, **{"b[x]": b}))


@pytest.mark.parametrize("is_stated", [True, False])
def test_ordinal_against_importance_sampling(is_stated):
    rng, size, y, x = np.random.default_rng(2), 400_000, np.array([1, 2, 4, 3, 4, 1, 2, 4]), X[:8]
    if is_stated:
        b, cuts = rng.normal(0, 0.5, size), np.sort(rng.normal(1, 2, (size, 3)))
    else:
        b = rng.normal(0, 2.5 / x.std(), size)
        cuts = np.sort(2.5 * rng.standard_t(3, (size, 3))) + b[:, None] * x.mean()
    edges = np.c_[np.full(size, -np.inf), cuts, np.full(size, np.inf)]
    eta = b[:, None] * x
    total = np.log(
        np.prod(special.expit(edges[:, y] - eta) - special.expit(edges[:, y - 1] - eta), 1) + 1e-300
    )
    prior = {"b": {"sd": 0.5}, "cut": {"mean": 1, "sd": 2}} if is_stated else None
    named = {f"cut[{k + 1}]": cuts[:, k] for k in range(3)} | {"b[x]": b}
    agrees(
        regression_fit({"y": y, "x": x}, "y ~ x", prior, family="ordinal"), weighted(total, **named)
    )


def normal_mixed_model(y, covariance, with_y):
    """The log density of y, and the conditional mean of what has the covariance `with_y`."""
    solved = np.linalg.solve(covariance, y[:, None])[..., 0]
    return -(solved @ y + np.linalg.slogdet(covariance)[1]) / 2, np.sum(with_y * solved, axis=-1)


def correlated_slopes():
    """Under the default prior, as the manual gives it."""
    rng, size = np.random.default_rng(3), 40_000
    g, x = np.repeat(np.arange(5), 3), X[:15]
    y = (rng.normal(0, 2, 5)[g] + rng.normal(1, 1, 5)[g] * x + rng.normal(0, 1, 15)).round(2)
    scale, c = 2.5 * y.std() * (1 + 40 / 15**2), (x - x.mean()) / x.std()
    logs = rng.normal(0.3, 1.5, (3, size))
    (level, slope, sigma), rho = np.exp(logs), 2 * rng.beta(2, 2, size) - 1
    ratio = stats.t(3, 0, scale).logpdf(np.exp(logs)) + logs - stats.norm(0.3, 1.5).logpdf(logs)
    parts = [np.ones((15, 15)), np.outer(c, c), np.add.outer(c, c)] * (g[:, None] == g)
    covariance = np.tensordot(
        np.c_[level**2, slope**2, rho * level * slope, sigma**2], [*parts, np.eye(15)], 1
    )
    covariance += scale**2 * (1 + np.outer(c, c))
    first_slope = (g == 0) * (slope[:, None] ** 2 * c + (rho * level * slope)[:, None]) / x.std()
    total, (b, r) = normal_mixed_model(
        y - y.mean(), covariance, np.array([0 * first_slope + scale**2 * c / x.std(), first_slope])
    )
    k = x.mean() / x.std()
    at_zero = np.sqrt(level**2 - 2 * k * rho * level * slope + (k * slope) ** 2)
    named = {"b[x]": b, "r[g=0,x]": r, "sd[g,x]": slope / x.std(), "sd[g,intercept]": at_zero}
    named["cor[g,intercept,x]"] = (rho * level - k * slope) / at_zero
    return {"y": y, "x": x, "g": g}, weighted(total + ratio.sum(axis=0), sigma=sigma, **named)


def test_correlated_slopes_through_the_pipeline(study):
    columns, expected = correlated_slopes()
    study.write("y.csv", table(**columns))
    study.configure({"a": {"data": "y.csv", "formula": "y ~ x + (x | g)"}}).run()
    for name, (mean, error) in expected.items():
        error = np.hypot(error, study.estimate("a", name, "mcse_mean"))
        assert study.estimate("a", name) == pytest.approx(mean, abs=4.5 * error), name


@pytest.fixture
def term_by_term(monkeypatch):
    """A model small enough to work out here is otherwise sampled all at once."""
    monkeypatch.setattr(latent, "MOST_JOINT", 0)
    return {"iter_sampling": 2000}


def test_correlated_slopes_term_by_term(term_by_term):
    columns, expected = correlated_slopes()
    agrees(regression_fit(columns, "y ~ x + (x | g)", sampler=term_by_term), expected)


@pytest.mark.parametrize("design", ["crossed, at once", "crossed", "nested"])
def test_two_terms_against_the_marginal_likelihood(design, request):
    is_nested = design == "nested"
    sampler = request.getfixturevalue("term_by_term") if design == "crossed" else None
    rng, size = np.random.default_rng(4), 40_000
    a, b = np.repeat(np.arange(4), 4), np.tile([0, 0, 1, 2], 4)
    inner = 3 * a + b if is_nested else b
    y = (rng.normal(0, 1, 4)[a] + rng.normal(0, 2, 12)[inner] + rng.normal(0, 0.6, 16)).round(2)
    spreads = np.abs(rng.standard_t(5, (size, 3)))
    parts = [a[:, None] == a, inner[:, None] == inner, np.eye(16)]
    covariance = np.tensordot(spreads**2, parts, 1) + 1
    total, r = normal_mixed_model(y - 0.5, covariance, spreads[:, :1] ** 2 * (a == 1))
    names = ["sd[a,intercept]", f"sd[{'a:b' if is_nested else 'b'},intercept]", "sigma"]
    last = normal_mixed_model(y - 0.5, covariance, spreads[:, 1:2] ** 2 * (inner == 2))[1]
    each = spreads[:, 1:2] ** 2 * (inner == 2)
    variance = spreads[:, 1] ** 2 - np.sum(
        each * np.linalg.solve(covariance, each[..., None])[..., 0], 1
    )
    name = "r[a:b=0:2,intercept]" if is_nested else "r[b=2,intercept]"
    departure = weighted(total, **{name: last, f"{name}²": last**2 + variance})
    expected = departure | weighted(
        total, **dict(zip(names, spreads.T, strict=True)), **{"r[a=1,intercept]": r}
    )
    prior = {"intercept": LINE["intercept"], "sd": SIGMA["sigma"]} | SIGMA
    formula = "y ~ 1 + (1 | a/b)" if is_nested else "y ~ 1 + (1 | a) + (1 | b)"
    agrees(regression_fit({"y": y, "a": a, "b": b}, formula, prior, sampler=sampler), expected)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_varying_intercepts_of_summed_rows_against_quadrature(family):
    rng, g = np.random.default_rng(5), np.repeat(np.arange(6), 6)
    y = rng.binomial(1, special.expit(rng.normal(0, 1.5, 6))[g])
    a, log = np.meshgrid(np.linspace(-4, 4, 81), np.linspace(-8, 2.5, 106))
    nodes, weights = special.roots_hermitenorm(150)
    eta, counts = a[..., None] + np.exp(log)[..., None] * nodes, np.bincount(g, y)
    law = (
        stats.binom(6, special.expit(eta))
        if family == "binomial"
        else stats.poisson(6 * np.exp(eta))
    )
    total = sum(np.log(law.pmf(count) @ weights) for count in counts)
    total += stats.norm(0.5, 1).logpdf(a) + HALF_T.logpdf(np.exp(log)) + log
    prior = {"intercept": LINE["intercept"], "sd": SIGMA["sigma"]}
    fit = regression_fit({"y": y, "g": g}, "y ~ 1 + (1 | g)", prior, family=family)
    agrees(
        fit, weighted(total, intercept=a, **{"sd[g,intercept]": np.exp(log)}), is_quadrature=True
    )


def test_least_squares_far_from_the_origin_equals_exact_arithmetic():
    rng = np.random.default_rng(6)
    x = 10**9 + rng.integers(0, 50, 20)
    y = 3 * x + rng.integers(0, 9, 20)
    dx, dy = ([int(v) - Fraction(int(it.sum()), 20) for v in it] for it in (x, y))
    xx, xy, yy = (
        sum(p * q for p, q in zip(*pair, strict=True)) for pair in ((dx, dx), (dx, dy), (dy, dy))
    )
    error = float((yy - xy**2 / xx) / 18 / xx) ** 0.5
    marginal = regression_fit({"y": y, "x": x}, "y ~ x").posterior.form.marginals()["b[x]"]
    expected = stats.t(18, float(xy / xx), error).ppf([0.025, 0.975])
    assert marginal.quantiles([0.025, 0.975])[:, 0] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("formula", ["y ~ x + n", "y ~ 0 + x", "y ~ 1"])
def test_stan_gives_the_closed_form_under_the_reference_prior(formula):
    columns = {"y": AMOUNTS, "x": X, "n": SIZE}
    marginals = regression_fit(columns, formula).posterior.form.marginals()
    expected = {name: (it.mean[0], 0) for name, it in marginals.items()}
    expected |= {f"{k}²": (it.mean[0] ** 2 + it.sd[0] ** 2, 0) for k, it in marginals.items()}
    agrees(regression_fit(columns, formula, engine="stan"), expected)
