"""R-hat and effective sample sizes (Vehtari et al., 2021) of many quantities at once.

They equal those of arviz-stats, which takes one quantity at a time and ranks it for each measure.
Every array of draws here is (quantity, chain, draw).
"""

from functools import lru_cache

import numpy as np
import scipy

from bayesmake.arrays import Array, Values

LEAST_DRAWS = 4
TAILS = (0.05, 0.95)


def rank_diagnostics(draws: Array) -> Values:
    """NaN for a quantity that is constant or not finite."""
    table = np.full((3, len(draws)), np.nan)
    if draws.shape[2] >= LEAST_DRAWS and (usable := is_varying(draws)).any():
        with np.errstate(all="ignore"):
            table[:, usable] = _rank_diagnostics(draws[usable])
    if draws.shape[1] == 1:
        table[0] = np.nan
    return dict(zip(("rhat", "ess_bulk", "ess_tail"), table, strict=True))


def ess_of_mean(draws: Array) -> Array:
    if draws.shape[2] < LEAST_DRAWS:
        return np.full(len(draws), np.nan)
    with np.errstate(all="ignore"):
        return _ess(_split(draws))


def is_varying(draws: Array) -> Array:
    with np.errstate(all="ignore"):
        spread = np.ptp(draws, axis=(1, 2))
    return np.isfinite(spread) & (spread > 0)


def _rank_diagnostics(draws: Array) -> tuple[Array, Array, Array]:
    halves = _split(draws)
    pooled = halves.reshape(len(draws), -1)
    size = pooled.shape[1]
    order = np.argsort(pooled, axis=1) + size * np.arange(len(draws))[:, None]
    ordered = pooled.take(order)
    bulk = _normal_scores(ordered, order).reshape(halves.shape)

    # Distances from the median fall and then rise, so a stable sort has only two runs to merge.
    distances = np.abs(ordered - ordered[:, size // 2 - 1 : size // 2 + 1].mean(1, keepdims=True))
    outward = np.argsort(distances, axis=1, stable=True) + size * np.arange(len(draws))[:, None]
    folded = _normal_scores(distances.take(outward), order.take(outward)).reshape(halves.shape)

    if draws.shape[2] % 2:  # The halves lack each chain's middle draw.
        ordered = np.sort(draws.reshape(len(draws), -1), axis=1)
    limits = (ordered[:, int(share * (ordered.shape[1] - 1))] for share in TAILS)
    low, high = (_ess((halves <= limit[:, None, None]).astype(float)) for limit in limits)
    return np.fmax(_rhat(bulk), _rhat(folded)), _ess(bulk), np.minimum(low, high)


def _split(draws: Array) -> Array:
    half = draws.shape[2] // 2
    return np.concatenate([draws[..., :half], draws[..., -half:]], axis=1)


def _normal_scores(ordered: Array, places: Array) -> Array:
    """Of sorted rows, each put at its flat index in `places`. Ties share their mean rank."""
    size = ordered.shape[1]
    by_twice_rank = _scores_of_ranks(size)
    scores = np.empty(ordered.size)
    scores[places] = by_twice_rank[::2]
    is_tied = np.zeros(ordered.shape, bool)
    is_tied[:, 1:] = ordered[:, 1:] == ordered[:, :-1]
    if len(repeats := np.flatnonzero(is_tied)):
        starts = np.diff(repeats, prepend=-1) > 1
        first, last = repeats[starts] - 1, repeats[np.roll(starts, -1)]
        shared = by_twice_rank[first % size + last % size]
        scores[places.take(first)] = shared
        scores[places.take(repeats)] = shared[np.cumsum(starts) - 1]
    return scores


@lru_cache(4)
def _scores_of_ranks(size: int) -> Array:
    """For the ranks 1, 1.5, 2, ..., with Blom's offset."""
    return scipy.special.ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


def _rhat(halves: Array) -> Array:
    length = halves.shape[2]
    between = halves.mean(axis=2).var(axis=1, ddof=1)
    return np.sqrt(between / halves.var(axis=2, ddof=1).mean(axis=1) + (length - 1) / length)


def _ess(halves: Array) -> Array:
    """Geyer's initial monotone sequence, over the autocorrelations of all chains together."""
    count, chains, length = halves.shape
    means = halves.mean(axis=2, keepdims=True)
    padded = scipy.fft.next_fast_len(2 * length, real=True)
    spectra = scipy.fft.rfft(halves - means, padded).view(float)
    power = np.einsum("qcf,qcf->qf", spectra, spectra)
    pairs = max(length - 3, 0) // 2 + 1
    covariances = scipy.fft.irfft(power[:, ::2] + power[:, 1::2], padded)[:, : 2 * pairs]
    covariances /= chains * length
    within = covariances[:, :1] * length / (length - 1)
    correlations = 1 - (within - covariances) / (covariances[:, :1] + means.var(axis=1, ddof=1))
    correlations[:, 0] = 1

    sums = correlations[:, ::2] + correlations[:, 1::2]
    is_counted = np.logical_and.accumulate(sums[:, :-1] > 0, axis=1)
    monotone = np.minimum.accumulate(sums[:, :-1], axis=1)
    each, end = np.arange(count), is_counted.sum(axis=1)
    last = correlations[each, 2 * end]
    last = np.where(sums[each, end] >= 0, last, np.maximum(last, 0))
    size = chains * length
    time = np.maximum(2 * monotone.sum(axis=1, where=is_counted) + last - 1, 1 / np.log10(size))
    return np.where(np.ptp(halves, axis=(1, 2)) == 0, size, size / time)
