"""A weighted sum over many rows, for every draw, from a few of the rows.

A smooth function of draw and row is a matrix of nearly low rank. So a few draws are summed over
all rows, and some rows get the weights that reproduce those sums. Leaving out each of those draws
in turn measures the error, and both sets grow until it is small or they hold everything.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bayesmake.arrays import Array, evenly_spaced

TOLERANCE = 0.01
"""Of a single draw's sum, as a share of the sums' spread. Their summaries err far less."""
ROWS_PER_PILOT = 3
CELLS_AT_ONCE = 2**16
Integrand = Callable[[Array, Array], Array]
"""From positions of draws and of rows to (draw, row, output)."""


class Rule(NamedTuple):
    rows: Array
    weights: Array
    """(row, output), or (row, 1) for all outputs."""

    def sums(self, integrand: Integrand, draws: Array) -> Array:
        """(draw, output)."""
        step = 1 + CELLS_AT_ONCE // len(self.rows)
        blocks = (integrand(draws[at], self.rows) for at in spans(len(draws), step))
        return np.concatenate([np.einsum("dro,ro->do", it, self.weights) for it in blocks])


def spans(size: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, size, step))


def cubature(integrand: Integrand, weights: Array, draws: int, dimensions: int) -> Rule:
    """`dimensions` is about the number of ways in which the rows differ."""
    everything, pilots = np.arange(len(weights)), 24 + 2 * dimensions
    while pilots / draws + ROWS_PER_PILOT * pilots / len(weights) < 0.7:
        pilot = evenly_spaced(draws, pilots)
        sums, variation = np.zeros((1, 1)), np.empty(len(weights))
        for rows in spans(len(weights), max(CELLS_AT_ONCE // pilots, 256)):
            values = integrand(pilot, everything[rows])
            sums = sums + np.einsum("dro,r->do", values, weights[rows])
            variation[rows] = values.std(axis=0).sum(axis=1)
        if not (np.isfinite(sums).all() and np.isfinite(variation).all()):
            break
        # Rows that differ much between draws, such as a rare category's, must not be missed.
        importance = weights * (variation + (weights @ variation / weights.sum() or 1))
        chosen, shares = _sampled(importance, ROWS_PER_PILOT * pilots)
        first = shares * weights[chosen]
        found, error = _calibrated(integrand(pilot, chosen) * first[:, None], sums)
        if error < TOLERANCE:
            return Rule(chosen, first[:, None] * found)
        pilots *= 2
    return Rule(everything, weights[:, None])


def _sampled(importance: Array, size: int) -> tuple[Array, Array]:
    """One row from each of `size` equally important runs, and how many rows each stands for."""
    edges = np.cumsum(importance) / importance.sum()
    points = (np.arange(size) + np.random.default_rng(0).random(size)) / size
    chosen, times = np.unique(np.searchsorted(edges[:-1], points), return_counts=True)
    return chosen, times * importance.sum() / (size * importance[chosen])


def _calibrated(terms: Array, sums: Array) -> tuple[Array, float]:
    """The factors nearest to 1 that make the terms add up, and their leave-one-out error."""
    deviations = np.abs(sums - np.median(sums, axis=0))
    # Each draw's error counts against the usual spread or, far out in a tail, against its own.
    scale = np.maximum(deviations, 1.48 * np.median(deviations, axis=0))
    scale = np.maximum(scale, 1e-9 * np.abs(terms).sum(axis=1) + 1e-300)
    matrices = (terms / scale[:, None, :]).transpose(2, 0, 1)
    gaps = (sums / scale).T - matrices.sum(axis=2)
    left, sizes, right = np.linalg.svd(matrices, full_matrices=False)
    damped = 1 / (sizes**2 + (TOLERANCE / 100) ** 2)
    along = damped * np.einsum("odk,od->ok", left, gaps)
    errors = np.einsum("odk,ok->od", left, along) / np.einsum("odk,ok->od", left**2, damped)
    # With fewer distinct rows than draws, some of a gap lies beyond any weights' reach.
    unreached = gaps - np.einsum("odk,ok->od", left, along / damped)
    factors = 1 + np.einsum("okr,ok->ro", right, sizes * along)
    return factors, float(np.sqrt(np.mean(errors**2 + unreached**2, axis=1)).max())
