"""Dependence between neighbouring rows, and how to tell it from rows that were put in order.

Each function takes scores that are bounded, such as ranks, with a row for each series.
"""

import numpy as np
import scipy

from bayesmake.arrays import Array

FEW_STRETCHES = 12
FEW_PLACES = 2.6
LEAST_BLOCK = 10
FALL = 0.5
"""A new block starts where the scores fall by this share of their range."""
NEARLY_SORTED = 0.92
"""The correlation, within blocks, of the scores with the same scores in sorted order."""


def _normalised(scores: Array) -> Array:
    centred = scores - scores.mean(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


def autocorrelation(scores: Array) -> Array:
    z = _normalised(scores)
    return (z[..., 1:] * z[..., :-1]).sum(axis=-1)


def autocorrelations(scores: Array) -> Array:
    """At every lag from 0."""
    n = scores.shape[-1]
    size = scipy.fft.next_fast_len(2 * n)
    return np.fft.irfft(np.abs(np.fft.rfft(_normalised(scores), size)) ** 2, size)[..., :n]


def upper_tail(scores: Array) -> Array:
    """The chance of so high an autocorrelation in a random order (Wald and Wolfowitz, 1943)."""
    n, z = scores.shape[-1], _normalised(scores)
    products, fourth = z[..., 1:] * z[..., :-1], np.square(z * z).sum(axis=-1)
    r = products.sum(axis=-1)
    variance = (1 - fourth + (1 - 2 * fourth) / (n - 1)) / n - 1 / n**2
    # A few rare events side by side give a large r by chance. The products' own spread shows
    # that, once the part that real dependence adds to it is divided out.
    variance = np.maximum(variance, (products * products).sum(axis=-1) / (1 + r * r) ** 2)
    return scipy.special.ndtr(-(r + 1 / n) / np.sqrt(variance))


def widening(scores: Array) -> Array:
    """How many times wider an interval for the mean should be, by Geyer's initial sequence."""
    n = scores.shape[-1]
    lags = autocorrelations(scores)[..., : n - n % 2]
    pairs = np.minimum.accumulate(lags[..., ::2] + lags[..., 1::2], axis=-1)
    inflation = np.maximum(2 * np.maximum(pairs, 0).sum(axis=-1) - 1, 1)
    # Taking out the series' own mean hides some of its dependence.
    return np.sqrt(inflation / np.maximum(1 - 2 * inflation / n, 0.5))


def looks_sorted(scores: Array) -> bool:
    """Whether one series is monotone, or nearly so, as a whole or in long runs."""
    moves = np.sign(np.diff(scores))
    moves = moves[moves != 0]
    # A series in time, even one that drifts, rises about as often as it falls, and turns often.
    if abs(moves.sum()) >= max(len(moves) / 2, 2.5 * np.sqrt(len(moves))):
        return True
    if np.count_nonzero(np.diff(moves)) < min(1 + len(scores) / 15, FEW_STRETCHES):
        return True
    # Any runs of tied values would pass for blocks.
    if len(moves) < len(scores) / 3:
        return False
    return any(_is_nearly_in_place(way) or _rises_in_blocks(way) for way in (scores, -scores))


def _is_nearly_in_place(scores: Array) -> bool:
    """Whether sorting would move each row only a place or two."""
    shifts = np.argsort(scores, kind="stable") - np.arange(len(scores))
    return bool(np.sqrt(np.mean(shifts**2)) < min(len(scores) / 10, FEW_PLACES))


def _rises_in_blocks(scores: Array) -> bool:
    """Whether it climbs steadily, falls back at once and climbs again, as a drift does not."""
    is_first = np.append(True, np.diff(scores) < -FALL * np.ptp(scores))
    starts, block = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    if not 2 <= len(starts) <= len(scores) / LEAST_BLOCK:
        return False
    means = np.add.reduceat(scores, starts) / np.bincount(block)
    centred = scores - means[block]
    in_order = centred[np.lexsort((centred, block))]
    return bool(centred @ in_order > NEARLY_SORTED * (centred @ centred))
