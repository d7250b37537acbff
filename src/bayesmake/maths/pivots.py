"""Tests on residuals, of which every posterior draw gives its own set.

If the model is right, the quantile residuals under any one draw are independent standard Normals
(Johnson, 2007), whatever was fitted. Each function takes them with a row for each draw.
"""

from typing import NamedTuple

import numpy as np
import scipy

from bayesmake.arrays import Array

LEAST_CHANCE = 1e-300
DISTINCT = 0.05
"""A direction of which less than this share is new to the model is not worth testing."""


class Pattern(NamedTuple):
    chance: float
    share: float
    """Of the residuals' variance."""


def normal_score(below: Array, above: Array) -> Array:
    """From whichever tail has the more digits."""
    tail = np.maximum(np.minimum(below, above), LEAST_CHANCE)
    return np.where(below < above, 1, -1) * scipy.special.ndtri(tail)


def pooled(statistics: Array, rows: int) -> Array:
    """One standard Normal vector, from a vector for each draw that is standard Normal itself.

    By the law of total variance, their mean varies between data sets by 1 less what they vary
    between draws. That allows for all that was fitted, so the test keeps its power.
    """
    draws, mean = len(statistics), statistics.mean(axis=0)
    within, axes = np.linalg.eigh(np.atleast_2d(np.cov(statistics, rowvar=False)))
    # Held back: the estimate's own standard error, and more for the heavier tails of few rows.
    between = np.maximum(1 - within, 0) + within * (np.sqrt(2 / draws) + 1 / draws + 8 / rows)
    return np.atleast_1d(mean) @ axes / np.sqrt(np.minimum(between, 1))


def two_sided(statistics: Array, rows: int) -> float:
    return float(2 * scipy.special.ndtr(-abs(pooled(statistics, rows)[0])))


def orthonormal(columns: Array, least: float = 1e-7) -> Array:
    """A basis of the directions that are at least this long."""
    if not columns.size:
        return columns
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, lengths > least]


def of_unit_length(columns: Array) -> Array:
    lengths = np.linalg.norm(columns, axis=0)
    return columns[:, lengths > 0] / lengths[lengths > 0]


class Unexplained:
    """Residuals less their projection on a basis, such as that of the model's own predictors."""

    def __init__(self, scores: Array, basis: Array) -> None:
        self._basis, self._scores = basis, scores - scores @ basis @ basis.T
        self._squares = np.einsum("ij,ij->i", self._scores, self._scores)

    def along(self, columns: Array) -> Pattern | None:
        """The F test of these further columns; None if they add nothing, or rows are too few."""
        columns = of_unit_length(columns)
        new = orthonormal(columns - self._basis @ (self._basis.T @ columns), DISTINCT)
        tested = new.shape[1]
        if not tested or (df := len(new) - self._basis.shape[1] - tested) < 2:
            return None
        parts = self._scores @ new
        squares = np.sum(parts**2, axis=1)
        left = np.clip(1 - squares / self._squares, 0, 1)
        chance = np.maximum(scipy.special.betainc(df / 2, tested / 2, left), LEAST_CHANCE)
        # Stretched so that it is standard Normal, with the chance that the F test gave it.
        normal = parts * np.sqrt(scipy.special.chdtri(tested, chance) / squares)[:, None]
        distance = np.sum(pooled(normal, len(new)) ** 2)
        share = np.sum(parts.mean(axis=0) ** 2) / self._squares.mean()
        return Pattern(float(scipy.special.chdtrc(tested, distance)), float(share))


def correlation_scores(scores: Array, covariate: Array) -> Array:
    """For each draw, Pearson's correlation as a standard Normal. A covariate may vary by draw."""
    a, b = (it - it.mean(axis=-1, keepdims=True) for it in (scores, covariate))
    r = np.sum(a * b, axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
    half = scores.shape[-1] / 2 - 1
    below, above = (
        scipy.special.betainc(half, half, np.clip(it / 2, 0, 1)) for it in (1 + r, 1 - r)
    )
    return normal_score(below, above)
