"""Leave-one-out scores by Pareto-smoothed importance sampling (Vehtari et al., 2024).

arviz-stats gives the same numbers, but smooths one observation at a time.
"""

import numpy as np
import scipy

from bayesmake.arrays import Array

LEAST_EFFECTIVE = 100
"""Unsmoothed weights worth fewer draws than this are as unreliable as a high Pareto k."""


def leave_one_out(log_likelihood: Array) -> Array:
    """The elpd, Pareto k and effective parameters of each row, which has a column for each draw."""
    draws = log_likelihood.shape[1]
    length = int(min(draws / 5, 3 * np.sqrt(draws)))
    parted = np.partition(np.ascontiguousarray(log_likelihood), length, axis=1)
    lowest = parted[:, :length].min(axis=1, keepdims=True)
    # Log weights, of which the largest is 0.
    tail, cutoff = np.sort(lowest - parted[:, :length], axis=1), lowest - parted[:, [length]]
    body = np.exp(lowest - parted[:, length:])
    with np.errstate(all="ignore"):
        k, scale = _generalised_pareto(np.exp(tail) - np.exp(cutoff))
        beyond = -np.log1p(-np.arange(0.5, length) / length)
        excess = scale[:, None] * beyond * scipy.special.exprel(k[:, None] * beyond)
        smoothed = np.minimum(np.log(np.exp(cutoff) + excess), 0)
    # A tail whose weights are largely tied has no Pareto shape, and is bounded, so needs none.
    has_shape = (tail[:, (length + 3) // 4] - cutoff[:, 0] > 1e-12) & np.isfinite(smoothed).all(
        axis=1
    )
    smoothed = np.where(has_shape[:, None], smoothed, tail)
    total = body.sum(axis=1) + np.exp(smoothed).sum(axis=1)
    effective = total**2 / (np.einsum("ij,ij->i", body, body) + np.exp(2 * smoothed).sum(axis=1))
    k = np.where(has_shape, k, np.where(effective >= LEAST_EFFECTIVE, 0, np.inf))
    # Outside the tail, each weight is the inverse of its likelihood.
    weighted = np.logaddexp(np.log(draws - length), _log_sum_exp(smoothed - tail))
    elpd = lowest[:, 0] + weighted - np.log(total)
    return np.array([elpd, k, _log_sum_exp(parted) - np.log(draws) - elpd])


def _log_sum_exp(rows: Array) -> Array:
    """Several times faster than SciPy's."""
    top = rows.max(axis=1)
    return top + np.log(np.exp(rows - top[:, None]).sum(axis=1))


def _generalised_pareto(ordered: Array) -> tuple[Array, Array]:
    """Each row's shape and scale (Zhang and Stephens, 2009), with a weak prior on the shape."""
    n = ordered.shape[1]
    points = 30 + int(np.sqrt(n))
    grid = 1 - np.sqrt(points / np.arange(0.5, points))
    grid = grid / (3 * ordered[:, [int(n / 4 + 0.5) - 1]]) + 1 / ordered[:, -1:]
    shapes = np.array([np.log1p(-point[:, None] * ordered).mean(axis=1) for point in grid.T]).T
    weights = scipy.special.softmax(n * (np.log(-grid / shapes) - shapes - 1), axis=1)
    theta = np.sum(grid * weights, axis=1)
    shape = np.log1p(-theta[:, None] * ordered).mean(axis=1)
    return (n * shape + 10 * 0.5) / (n + 10), -shape / theta
