"""Tails of the spread and the shape of Normal samples, allowing for rounding."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample
from bayesmake.maths.tails import FEWEST_FOR_SKEW, Tails, of_law

FINEST_SD = 0.8
"""In steps. Rounding alone skews readings whose standard deviation is below this."""
FEWEST_FOR_SPLIT = 4
MOST_SPLIT_ROWS, MOST_SPLIT_ROWS_IN_ALL = 1_000, 300_000
CLUSTERS_APART = 4.5
"""In standard deviations within them. The two halves of a uniform sample are 3.5 apart."""
LEAST_CLUSTER = 0.05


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
    """Statistics whose laws are the same for every Normal population."""
    step = coarsest_step(sample, column)
    with np.errstate(all="ignore"):
        return {
            "split": _of_split(sample, column, step),
            "most extreme value": _of_extreme(sample, column, step),
            "skew": _of_skew(sample, column, step),
        }


def _of_split(sample: Sample, column: str, step: Array) -> Tails:
    """Two or more values that stand apart together, and so hide each other from Grubbs' test.

    Evenly spaced rows are enough: a share too small to be among them hides nothing.
    """
    most = np.clip(MOST_SPLIT_ROWS_IN_ALL // len(step), 50, MOST_SPLIT_ROWS)
    lengths, tail = np.minimum(sample.counts, most), np.ones(len(step))
    for n in np.unique(lengths[lengths >= FEWEST_FOR_SPLIT]):
        members = np.flatnonzero(lengths == n)
        places = np.arange(n) * sample.counts[members, None] // n
        values = np.sort(sample[column][sample.starts[members, None] + places])
        steps = step[members, None]
        found = [_of_two_clusters(values, steps)]
        # Outliers are far from the median. Values in too small a unit are far from zero, even
        # when they are the majority.
        for centre in (values[:, [n // 2]], 0):
            order = np.argsort(np.abs(values - centre), kind="stable")
            found.append(_of_tight_cluster(np.take_along_axis(values, order, 1), steps))
        tail[members] = np.minimum(len(found) * np.min(found, axis=0), 1)
    obstacle = np.where(lengths < FEWEST_FOR_SPLIT, "few rows", "")
    return Tails(np.ones(len(step)), tail, obstacle=obstacle)


def _of_two_clusters(ordered: Array, step: Array) -> Array:
    """The two-sample t statistic of the values below and above each cut."""
    n, below = ordered.shape[1], np.arange(2, ordered.shape[1] - 1)
    above, centred = n - below, ordered - ordered.mean(axis=1, keepdims=True)
    distance = -np.cumsum(centred, axis=1)[:, 1:-2] * n / (below * above) - step
    lower = _running_squares(ordered, step)[:, 1:-2]
    upper = _running_squares(ordered[:, ::-1], step)[:, -3:0:-1]
    # The far end of one long tail is no cluster: it is few values, or widely spread ones.
    is_split = distance > CLUSTERS_APART * np.sqrt((lower / (below - 1) + upper / (above - 1)) / 2)
    is_split &= np.minimum(below, above) >= n * LEAST_CLUSTER
    t = distance / np.sqrt((lower + upper) / (n - 2) * n / (below * above))
    return _at_best_cut(is_split, scipy.special.stdtr(n - 2, -t[is_split]))


def _of_tight_cluster(values: Array, step: Array) -> Array:
    """The first values' share of the sum of squares (Tietjen and Moore, 1972).

    It counts only if a gap wider than their range parts them from the next value.
    """
    n, following = values.shape[1], values[:, 2:-1]
    low, high = (f.accumulate(values, axis=1)[:, 1:-2] for f in (np.minimum, np.maximum))
    is_split = np.maximum(following - high, low - following) > high - low + 2 * step
    squares = _running_squares(values, step)
    share, size = (squares[:, 1:-2] / squares[:, -1:])[is_split], np.nonzero(is_split)[1] + 2
    return _at_best_cut(is_split, scipy.special.betainc((size - 1) / 2, (n - size) / 2, share))


def _running_squares(values: Array, step: Array) -> Array:
    """Of the first 1, 2, ... values about their own mean, with what rounding may have hidden."""
    shifted, sizes = values - values[:, :1], np.arange(1, values.shape[1] + 1)
    squares = np.cumsum(shifted**2, axis=1) - np.cumsum(shifted, axis=1) ** 2 / sizes
    return squares + sizes * step**2 / 12


def _at_best_cut(is_split: Array, tails: Array) -> Array:
    """Bonferroni's bound over the cuts, after 2 to n - 2 values, and every choice of those values.

    `tails` has an element for each true one of `is_split`, and holds for values chosen beforehand.
    """
    cuts, bounds = is_split.shape[1], np.ones(is_split.shape)
    choices = scipy.special.comb(cuts + 3, np.nonzero(is_split)[1] + 2)
    bounds[is_split] = cuts * choices * tails
    return bounds.min(axis=1)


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
