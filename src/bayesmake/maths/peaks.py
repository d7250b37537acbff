"""Whether draws have separate peaks, which one estimate and one interval would hide."""

import numpy as np

from bayesmake.arrays import Array

WINDOW = 0.05
"""The share of the draws over which the density is averaged."""
DEEP_VALLEY = 3.0
LEAST_DRAWS = 400
SMALL_PEAK, ITS_VALLEY, USUAL_DRAWS = 60, 10, 4_000
"""The draws in the windows that find a small peak. They grow in step with more draws than usual."""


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
        depth[moves_in_steps(ordered) | (size < LEAST_DRAWS)] = np.nan
        for row in np.flatnonzero(depth <= DEEP_VALLEY):
            # A chain that stays put repeats a draw, which is no peak.
            distinct = ordered[row, np.append(True, np.diff(ordered[row]) > 0)]
            depth[row] = max(depth[row], _of_small_peak(distinct), _of_small_peak(-distinct[::-1]))
    return depth


def _of_small_peak(ordered: Array) -> float:
    """The depth of the valley above a peak that is too small to fill a `WINDOW`; or 0."""
    size = len(ordered)
    peak, valley = (max(count, count * size // USUAL_DRAWS) for count in (SMALL_PEAK, ITS_VALLEY))
    lower = ordered[: size // 2]
    gaps = lower[peak + valley :] - lower[peak:-valley]
    # So few draws give a noisy density, which is trusted only where it is far below the bulk's.
    ends = np.flatnonzero(gaps > (ordered[3 * size // 4] - ordered[size // 4]) / 3)
    if not len(ends):
        return 0
    narrowest = np.minimum.accumulate(lower[peak:] - lower[:-peak])
    return float((gaps[ends] / narrowest[ends]).max() * peak / valley)
