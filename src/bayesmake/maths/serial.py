"""Dependence between neighbouring rows, and how to tell it from rows that were put in order.

Each function takes scores that are bounded, such as ranks, with a row for each series.
"""

import numpy as np
import scipy

from bayesmake.arrays import Array, evenly_spaced

MOST_CUTS = 150
MOST_BLOCKS = 60
FEW_STRETCHES = 12


def _normalised(scores: Array) -> Array:
    centred = scores - scores.mean(axis=-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


def autocorrelation(scores: Array) -> Array:
    z = _normalised(scores)
    return (z[..., 1:] * z[..., :-1]).sum(axis=-1)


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
    n, z = scores.shape[-1], _normalised(scores)
    size = scipy.fft.next_fast_len(2 * n)
    lags = np.fft.irfft(np.abs(np.fft.rfft(z, size)) ** 2, size)[..., : n - n % 2]
    pairs = np.minimum.accumulate(lags[..., ::2] + lags[..., 1::2], axis=-1)
    inflation = np.maximum(2 * np.maximum(pairs, 0).sum(axis=-1) - 1, 1)
    # Taking out the series' own mean hides some of its dependence.
    return np.sqrt(inflation / np.maximum(1 - 2 * inflation / n, 0.5))


def looks_sorted(scores: Array) -> bool:
    """Whether one series is sorted, by its values or by something else, as a whole or in blocks."""
    moves = np.sign(np.diff(scores))
    moves = moves[moves != 0]
    # A series in time rises about as often as it falls, and turns often.
    if abs(moves.sum()) >= max(len(moves) / 2, 3 * np.sqrt(len(moves))):
        return True
    if np.count_nonzero(np.diff(moves)) < min(len(scores) / 10, FEW_STRETCHES):
        return True
    return _blocks_beat_autoregression(scores)


def _blocks_beat_autoregression(scores: Array) -> bool:
    """By BIC: independent rows about a level, or a line, in each block; against an AR(1)."""
    n, z = len(scores), _normalised(scores)
    jumps = np.argsort(np.abs(np.diff(z)))[-MOST_CUTS:] + 1
    cuts = np.union1d(evenly_spaced(n + 1, MOST_CUTS), jumps)
    # Tied values fit blocks exactly, so they get back the spread that their ranks would have had.
    shares = np.unique(scores, return_counts=True)[1] / n
    hidden = (shares**3).sum() / (1 - (shares**3).sum())

    def between_cuts(values: Array) -> Array:
        sums = np.append(0, np.cumsum(values))[cuts]
        return sums - sums[:, None]

    length, total = between_cuts(np.ones(n)), between_cuts(z)
    with np.errstate(all="ignore"):
        about_level = between_cuts(z * z) - total**2 / length
        slope = between_cuts(z * np.arange(n)) - total * (cuts + cuts[:, None] - 1) / 2
        about_line = about_level - 12 * slope**2 / (length**3 - length)
    unexplained = 1 - np.corrcoef(z[1:], z[:-1])[0, 1] ** 2
    rival = n * np.log(max(unexplained, 1e-12) + hidden) + np.log(n)
    for squares, slopes in ((about_level, 0), (about_line, 1)):
        cost = np.where(length >= 4, squares, np.inf)
        best = cost[0]
        for breaks in range(min(n // 4, MOST_BLOCKS)):
            parameters = 2 * breaks + slopes * (breaks + 1)
            if n * np.log(max(best[-1], 0) + hidden) + parameters * np.log(n) < rival:
                return True
            best = (best[:, None] + cost).min(axis=0)
    return False
