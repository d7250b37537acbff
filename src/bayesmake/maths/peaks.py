"""Whether draws have separate peaks, which one estimate and one interval would hide."""

import numpy as np

from bayesmake.arrays import Array

WINDOW = 0.05
"""The share of the draws over which the density is averaged."""
DEEP_VALLEY = 3.0
LEAST_DRAWS = 400


def moves_in_steps(ordered: Array) -> Array:
    """For each row of sorted draws, whether it takes only a few values, or small whole ones."""
    is_whole = np.all(ordered == np.round(ordered), axis=1) & (np.ptp(ordered, axis=1) < 1e4)
    return is_whole | (np.count_nonzero(np.diff(ordered, axis=1), axis=1) < ordered.shape[1] / 10)


def valley_depth(ordered: Array) -> Array:
    """For each row of sorted draws: the density at a second peak over that in the valley.

    It is about 1 for a single peak, and NaN where draws are too few or move in steps.
    """
    size = ordered.shape[1]
    edges = ordered[:, np.linspace(0, size - 1, round(4 / WINDOW) + 1).astype(int)]
    # A window that holds a fixed share of the draws is wide where the density is low.
    widths = edges[:, 4:] - edges[:, :-4]
    left = np.minimum.accumulate(widths, axis=1)
    right = np.minimum.accumulate(widths[:, ::-1], axis=1)[:, ::-1]
    with np.errstate(all="ignore"):
        depth = (widths / np.maximum(left, right)).max(axis=1)
        return np.where(moves_in_steps(ordered) | (size < LEAST_DRAWS), np.nan, depth)
