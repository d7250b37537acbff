"""Estimates from draws, each with its Monte Carlo error."""

import numpy as np
from arviz_stats.base import array_stats

from bayesmake.arrays import Array, standardised


def error_of_mean(values: Array) -> float:
    """`values` is (chain, draw); a single chain holds independent draws."""
    values = np.asarray(values, float)
    if len(values) == 1 or not np.isfinite(values).all() or not np.ptp(values):
        with np.errstate(all="ignore"):
            return float(values.std(ddof=1) / np.sqrt(values.size))
    return float(array_stats.mcse(standardised(values)) * np.ptp(values))


def probability(events: Array) -> tuple[float, float]:
    """If the event always or never happened, the error is that of a single draw."""
    return float(events.mean()), max(error_of_mean(events), 1 / events.size)


def equal_tails(interval: float) -> list[float]:
    return [(1 - interval) / 2, (1 + interval) / 2]
