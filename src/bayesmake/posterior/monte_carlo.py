"""Estimates from draws, each with its Monte Carlo error."""

import numpy as np

from bayesmake.arrays import Array
from bayesmake.maths.convergence import ess_of_mean, is_varying


def errors_of_means(draws: Array) -> Array:
    """`draws` is (quantity, chain, draw); a single chain holds independent draws."""
    varies = is_varying(draws)
    with np.errstate(all="ignore"):
        # Squares of a very large or small unit would leave the range of a float.
        unit = np.where(varies, np.ptp(draws, axis=(1, 2)), 1)
        unitless = (draws - draws[:, :1, :1]) / unit[:, None, None]
        size = np.full(len(draws), float(draws[0].size))
        if draws.shape[1] > 1 and varies.any():
            size[varies] = ess_of_mean(unitless[varies])
        return unit * unitless.std(axis=(1, 2), ddof=1) / np.sqrt(size)


def error_of_mean(values: Array) -> float:
    return float(errors_of_means(np.asarray(values, float)[None])[0])


def probability(events: Array) -> tuple[float, float]:
    """If the event always or never happened, the error is that of a single draw."""
    return float(events.mean()), max(error_of_mean(events), 1 / events.size)


def shortest_intervals(ordered: Array, mass: float) -> Array:
    """The lower ends and the upper ends, for rows of sorted draws."""
    span, each = int(mass * ordered.shape[1]), np.arange(len(ordered))
    start = np.argmin(ordered[:, span:] - ordered[:, : ordered.shape[1] - span], axis=1)
    return ordered[each, [start, start + span]]


def equal_tails(interval: float) -> list[float]:
    return [(1 - interval) / 2, (1 + interval) / 2]
