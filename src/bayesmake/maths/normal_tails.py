"""Tails of the spread and the shape of Normal samples, allowing for rounding."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample
from bayesmake.maths.tails import FEWEST_FOR_SKEW, Tails, of_law

FINEST_SD = 0.8
"""In steps. Rounding alone skews readings whose standard deviation is below this."""


def coarsest_step(sample: Sample, column: str) -> Array:
    """For each group, the largest step to which its readings may have been rounded."""
    lowest, highest = sample.extremes(column)
    places = np.linspace(0, 1, min(sample.counts.max(), max(30, 20_000 // len(lowest))))
    rows = sample.starts[:, None] + np.round(places * (sample.counts[:, None] - 1)).astype(int)
    gaps = np.diff(np.sort(np.column_stack([lowest, highest, sample[column][rows]])))
    # With two distinct values the only gap may be a wild value's, so their digits must tell.
    size = np.maximum(np.maximum(-lowest, highest), 1e-200)
    scale = 10 ** (13 - np.floor(np.log10(size)))
    low, high, one = (
        np.round(x).astype(np.int64) for x in (lowest * scale, highest * scale, scale.clip(1, 1e15))
    )
    divisor = np.gcd(low, high)
    divisor = np.where((low == 0) | (high == 0) | (low == high), np.gcd(divisor, one), divisor)
    by_digits = np.where(divisor < 1e15, divisor / scale, 1)
    return np.where(
        (gaps > 0).sum(axis=1) > 1, gaps.min(1, where=gaps > 0, initial=np.inf), by_digits
    )


def of_spread(sample: Sample, column: str, variance: Any, law: Any) -> Tails:
    """`law` is that of the sample variance, as a multiple of `variance`."""
    n, _, squares = sample.moments(column)
    observed, step = squares / np.maximum(n - 1, 1), coarsest_step(sample, column)
    # Rounding can hide a variance of about step² / 12, and add one of up to step² / 4.
    below = law.cdf((observed + step**2 / 12) / variance)
    above = law.sf((observed - step**2 / 4) / variance)
    return Tails(below, above, obstacle=np.where(n < 2, "few rows", ""))


def of_shape(sample: Sample, column: str) -> dict[str, Tails]:
    """Skew and the most extreme value, whose laws are the same for every Normal population."""
    step = coarsest_step(sample, column)
    with np.errstate(all="ignore"):
        return {
            "most extreme value": _of_extreme(sample, column, step),
            "skew": _of_skew(sample, column, step),
        }


def _of_extreme(sample: Sample, column: str, step: Array) -> Tails:
    """Grubbs' test, from the t statistic of the farthest value against the rest."""
    n, mean, squares = sample.moments(column)
    lowest, highest = sample.extremes(column)
    farthest, is_low = np.maximum(highest - mean, mean - lowest), mean - lowest > highest - mean
    others = n / (n - 1)
    variance = np.maximum(squares - farthest**2 * others, 0) / (n - 2) + step**2 / 12
    t = (farthest * others - step / 2) / np.sqrt(variance * others)
    tail = np.minimum(n * scipy.special.stdtr(n - 2, -t), 1)
    obstacle = np.where(n < 3, "few rows", "")
    return Tails(np.where(is_low, tail, 1), np.where(is_low, 1, tail), obstacle=obstacle)


def _of_skew(sample: Sample, column: str, step: Array) -> Tails:
    """D'Agostino's transformation to a standard Normal."""
    counts, mean, squares = sample.moments(column)
    n, (cubes,) = counts.astype(float), sample.central_sums(column, mean, 3)
    skew = cubes / n / (squares / n) ** 1.5 * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    kurtosis = 3 * (n**2 + 27 * n - 70) * (n + 1) * (n + 3)
    kurtosis /= (n - 2) * (n + 5) * (n + 7) * (n + 9)
    w2 = np.sqrt(2 * (kurtosis - 1)) - 1
    z = np.arcsinh(skew * np.sqrt((w2 - 1) / 2)) / np.sqrt(np.log(w2) / 2)
    is_coarse = squares / n < (FINEST_SD * step) ** 2
    obstacle = np.select([n < FEWEST_FOR_SKEW, is_coarse], ["few rows", "coarse readings"], "")
    return of_law(scipy.stats.norm, z)._replace(obstacle=obstacle)
