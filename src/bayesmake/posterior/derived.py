"""Summaries of effects and predictions, whose mean and sd need not exist."""

import numpy as np

from bayesmake.arrays import Array, Values
from bayesmake.maths.marginals import Marginal
from bayesmake.posterior.monte_carlo import equal_tails

FIGURES = ["mean", "sd", "median", "eti_low", "eti_high"]
MOST_PARETO_K = {"sd": 0.5, "mean": 0.7}
LIGHT_TAIL = 0.02
"""With a k of 0.5 or more, the furthest draw holds more of the variance than this."""


def of_draws(draws: Array, interval: float, *, is_bounded: bool = False) -> Values:
    """`draws` is (quantity, draw). One draw that is not finite leaves its quantity empty."""
    ordered = np.sort(draws, axis=1)
    is_finite = np.isfinite(ordered[:, [0, -1]]).all(axis=1)
    ordered[~is_finite] = 0
    below, part = np.divmod(np.array([0.5, *equal_tails(interval)]) * (draws.shape[1] - 1), 1)
    at = below.astype(int)
    quantiles = ordered[:, at] + part * (ordered[:, at + 1] - ordered[:, at])
    with np.errstate(all="ignore"):
        mean, sd = ordered.mean(axis=1), ordered.std(axis=1, ddof=1)
        furthest = np.maximum(ordered[:, -1] - mean, mean - ordered[:, 0]) / sd
    found = dict(zip(FIGURES, [mean, sd, *quantiles.T], strict=True))
    is_suspect = (furthest**2 > LIGHT_TAIL * draws.shape[1]) | np.isinf(sd)
    for index in () if is_bounded else np.flatnonzero(is_suspect):
        shape = _pareto_k(ordered[index])
        for name in (name for name, most in MOST_PARETO_K.items() if shape > most):
            found[name][index] = np.nan
    found["probability_positive"] = np.mean(ordered > 0, axis=1)
    return {name: np.where(is_finite, values, np.nan) for name, values in found.items()}


def _pareto_k(ordered: Array) -> float:
    """Of the heavier tail. One with many ties, as small counts have, says nothing of moments."""
    from arviz_stats.base import array_stats  # Slow to import, and seldom needed.

    length = int(3 * np.sqrt(len(ordered)))
    tails = {"left": ordered[:length], "right": ordered[-length:]}
    with np.errstate(all="ignore"):
        shapes = [
            float(array_stats.pareto_khat(ordered[None], r_eff=1, tail=side))
            for side, tail in tails.items()
            if len(np.unique(tail)) > length / 4
        ]
    return max(shapes, default=0)


def of_marginal(marginal: Marginal, interval: float) -> Values:
    """A scale of 0 stands for a quantity that the model fixes."""
    quantiles = marginal.quantiles([0.5, *equal_tails(interval)])
    with np.errstate(all="ignore"):
        positive = np.where(marginal.scale == 0, np.greater(marginal.loc, 0), marginal.sf(0))
    found = dict(zip(FIGURES, [marginal.mean, marginal.sd, *quantiles], strict=True))
    return found | {"probability_positive": positive}


def joined(parts: list[Values]) -> Values:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
