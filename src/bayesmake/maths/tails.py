"""How surprising a statistic of the data is, by closed form or by simulation."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample

CELLS_AT_ONCE = 2**20
Statistic = Callable[[Array], Array]


class Tails(NamedTuple):
    """The probability of a statistic as low, and as high, as observed. NaN: not testable."""

    below: Any
    above: Any
    simulations: int = 0


def of_law(law: Any, observed: Array, *shapes: Any) -> Tails:
    return Tails(law.cdf(observed, *shapes), law.sf(observed, *shapes))


def of_simulations(observed: float, simulated: Array) -> Tails:
    return Tails(np.mean(simulated <= observed), np.mean(simulated >= observed), len(simulated))


def of_replicates(
    observed: Array, replicates: Array, statistics: Mapping[str, Statistic]
) -> dict[str, Tails]:
    """`replicates` has a row for each simulated data set, and is read a block at a time."""
    step = max(1, CELLS_AT_ONCE // len(observed))
    blocks = (replicates[start : start + step] for start in range(0, len(replicates), step))
    simulated = np.hstack([[f(block) for f in statistics.values()] for block in blocks])
    return {
        name: of_simulations(statistic(observed[None])[0], values)
        for (name, statistic), values in zip(statistics.items(), simulated, strict=True)
    }


def _skew(rows: Array) -> Array:
    # The ends are trimmed, so that one outlier counts as an extreme and not as skew.
    trim = (rows.shape[1] + 20) // 30
    middle = np.sort(rows, axis=1)[:, trim : rows.shape[1] - trim]
    centred = middle - middle.mean(axis=1, keepdims=True)
    squared = centred * centred
    with np.errstate(all="ignore"):
        return np.nan_to_num((squared * centred).mean(axis=1) / squared.mean(axis=1) ** 1.5)


def _middle_spread(rows: Array) -> Array:
    ordered, quarter = np.sort(rows, axis=1), rows.shape[1] // 4
    return ordered[:, -1 - quarter] - ordered[:, quarter]


# A few outliers are the likelihood's business, so a prior is judged on the bulk of the data.
PRIOR_STATISTICS: dict[str, Statistic] = {
    "centre": lambda rows: np.median(rows, axis=1),
    "spread": _middle_spread,
}
POSTERIOR_STATISTICS: dict[str, Statistic] = {
    "spread": lambda rows: (rows - rows[:, :1]).std(axis=1),
    "skew": _skew,
    "minimum": lambda rows: rows.min(axis=1),
    "maximum": lambda rows: rows.max(axis=1),
}


def of_normal_shape(sample: Sample, column: str) -> dict[str, Tails]:
    """Skew and the most extreme value, whose laws are the same for every Normal population."""
    counts, mean, squares = sample.moments(column)
    lowest, highest = sample.extremes(column)
    farthest, (cubes,) = (
        np.maximum(highest - mean, mean - lowest),
        sample.central_sums(column, mean, 3),
    )
    with np.errstate(all="ignore"):
        # D'Agostino's transformation to a standard Normal, which holds from 8 rows.
        n = np.where(counts >= 8, counts, np.nan)
        skew = cubes / n / (squares / n) ** 1.5
        skew *= np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
        kurtosis = 3 * (n**2 + 27 * n - 70) * (n + 1) * (n + 3)
        kurtosis /= (n - 2) * (n + 5) * (n + 7) * (n + 9)
        w2 = np.sqrt(2 * (kurtosis - 1)) - 1
        z = np.arcsinh(skew * np.sqrt((w2 - 1) / 2)) / np.sqrt(np.log(w2) / 2)
        # Grubbs' bound, which is tight where the probability is small.
        n = np.where(counts >= 5, counts, np.nan)
        share = np.minimum(farthest**2 / squares * n / (n - 1), 1)
        extreme = np.minimum(n * scipy.special.betaincc(0.5, (n - 2) / 2, share), 1)
    return {"most extreme value": Tails(1.0, extreme), "skew": of_law(scipy.stats.norm, z)}


def of_dispersion(pearson: Array, mean: Array, variance: Array) -> Tails:
    """Pearson's statistic against a chi-square with its moments, which suits sparse counts too."""
    scale = np.where(variance > 1e-9, variance, np.nan) / (2 * mean)
    return of_law(scipy.stats.chi2, pearson / scale, mean / scale)
