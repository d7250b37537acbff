"""The garden model's posterior by brute-force quadrature: no sampler, and no bayesmake code."""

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


def midpoints(low, high, step):
    return np.arange(low + step / 2, high, step)
