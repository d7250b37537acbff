"""The Student-t models' posteriors by brute-force quadrature: no sampler, and no bayesmake code."""

import numpy as np
from scipy import special, stats

NU = 2 + np.exp(np.linspace(-7, 5.3, 28))
SIGMA = np.exp(np.linspace(-7, 4, 90))


def _column(values, expected, half_step):
    """Log weights over (expected value, nu, sigma)."""
    nu, sigma = NU[None, :, None], SIGMA[None, None, :]
    total = stats.t.logpdf(sigma, 3, 0, 10) + np.log(sigma)
    for value, count in zip(*np.unique(values, return_counts=True), strict=True):
        gap = np.abs(value - expected)[:, None, None]
        if half_step:
            upper, lower = ((side * half_step - gap) / sigma for side in (1, -1))
            term = np.log(special.stdtr(nu, upper) - special.stdtr(nu, lower) + 1e-300)
        else:
            term = stats.t.logpdf(0, nu) - np.log(sigma)
            term = term - (nu + 1) / 2 * np.log1p((gap / sigma) ** 2 / nu)
        total = total + count * term
    return total


def garden_posterior(heads, feet, cranes, turtles, half_steps=(0, 0)):
    """The probability of each grid point, and each parameter's mean and sd."""
    c, t = np.meshgrid(cranes, turtles, indexing="ij")
    log_weights = stats.norm.logpdf(c + t, np.mean(heads), 10)[..., None]
    log_weights = log_weights + stats.gamma.logpdf(NU, 2, scale=10) + np.log(NU - 2)
    conditional = {}
    columns = {"heads": (heads, c + t), "feet": (feet, 2 * c + 4 * t)}
    for (name, (values, expected)), half_step in zip(columns.items(), half_steps, strict=True):
        distinct, which = np.unique(np.round(expected, 9), return_inverse=True)
        table = _column(values, distinct, half_step)
        log_weights = log_weights + special.logsumexp(table, axis=2)[which]
        shares = special.softmax(table, axis=2)
        conditional[f"sigma_{name}"] = (shares @ SIGMA)[which], (shares @ SIGMA**2)[which]
    for name, values in (("cranes", c[..., None]), ("turtles", t[..., None]), ("nu", NU)):
        conditional[name] = values, values**2
    weights, moments = special.softmax(log_weights), {}
    for name, (first, second) in conditional.items():
        mean = np.sum(weights * first)
        moments[name] = mean, np.sqrt(np.sum(weights * second) - mean**2)
    return weights.sum(axis=2), moments


def student_t_interval(y, mean, sd, scale, step):
    """The 95% interval of mu, for readings rounded to `step` (0: not rounded)."""
    y, counts = np.unique(y, return_counts=True)
    unit = max(np.ptp(y) / 4, step)
    spaced = np.linspace(-8, 8, 401 if step else 121)
    mu = y[counts.argmax()] + 0.2 * unit * np.sinh(spaced)
    sigma = unit * np.exp(np.linspace(-8, 7, 40))
    nu = 2 + np.exp(np.linspace(-2.5, 4.5, 8))[:, None, None]
    total = -2 * np.log1p((sigma / scale) ** 2 / 3) + np.log(sigma * nu * (nu - 2)) - nu / 10
    for value, count in zip(y, counts, strict=True):
        gap = np.abs(value - mu)[:, None]
        if step:
            upper, lower = ((side * step / 2 - gap) / sigma for side in (1, -1))
            term = np.log(special.stdtr(nu, upper) - special.stdtr(nu, lower) + 1e-300)
        else:
            term = -special.betaln(0.5, nu / 2) - np.log(sigma * np.sqrt(nu))
            term = term - (nu + 1) / 2 * np.log1p((gap / sigma) ** 2 / nu)
        total = total + count * term
    mass = np.exp(total - total.max()).sum(axis=(0, 2)) * np.cosh(spaced)
    mass *= np.exp(-(((mu - mean) / sd) ** 2) / 2)
    return np.interp([0.025, 0.975], (np.cumsum(mass) - mass / 2) / mass.sum(), mu)


def midpoints(low, high, step):
    return np.arange(low + step / 2, high, step)
