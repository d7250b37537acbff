"""Do counts differ between rows by more, or less, than chance?

The statistic is Potthoff and Whittinghill's (1966): Pearson's, less each event's pairing with
itself, so that one event in a tiny exposure does not swamp it. Given their total, Poisson counts
are multinomial and binomial ones multivariate hypergeometric, whatever the rate.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample
from bayesmake.maths.tails import Tails, of_simulations
from bayesmake.streams import Stream

FEW_ROWS = 50
"""Up to here, a law with the statistic's first three moments is not close enough."""
MOST_SIMULATED_GROUPS = 200
SIMULATED_CELLS = 2_000_000
MOST_TRIALS = 10**9  # NumPy's limit for hypergeometric draws


def of_poisson(sample: Sample, counts: Array, exposure: Array) -> Tails:
    events, whole, rows = sample.total(counts), sample.total(exposure), sample.counts

    def terms(y: Array, expected: Array) -> Array:
        return ((y - expected) ** 2 - y) / expected

    def simulate(group: int, size: int, rng: np.random.Generator) -> Array:
        shares = exposure[_rows(sample, group)] / whole[group]
        y = rng.multinomial(int(events[group]), shares, size)
        return terms(y, events[group] * shares).sum(axis=1)

    with np.errstate(all="ignore"):
        expected = exposure * sample.per_row(events / whole)
        observed, inverse = sample.total(terms(counts, expected)), sample.total(1 / expected)
        pairs = 1 - 1 / events
        third = pairs * (4 * inverse + 8 * (rows - 1) - (28 * rows - 24) / events)
        found = _by_moments(observed + 1, 2 * (rows - 1) * pairs, third, rows / events)
        # Nothing is more extreme than every event in the smallest row.
        smallest, ties = _smallest(sample, exposure)
        least = ties * (smallest / whole) ** events
    obstacle = np.select([rows < 2, events < 2], ["few rows", "few events"], "")
    return _refined(sample, found._replace(least=least, obstacle=obstacle), observed, simulate)


def of_binomial(sample: Sample, successes: Array, trials: Array) -> Tails:
    if trials.max() <= 1:
        return Tails(np.nan, np.nan, obstacle="single trials")
    events, whole = sample.total(successes), sample.total(trials)
    inverse, rows = 1 / np.maximum(trials, 1), sample.total(np.sign(trials))

    def terms(y: Array, size: Array, p: Any) -> Array:
        return ((y - size * p) ** 2 - y * (1 - 2 * p) - size * p**2) / np.maximum(size, 1)

    def simulate(group: int, size: int, rng: np.random.Generator) -> Array:
        sizes, total = trials[_rows(sample, group)], int(events[group])
        if whole[group] < MOST_TRIALS:
            y = rng.multivariate_hypergeometric(sizes.astype(np.int64), total, size)
        else:
            # So many trials are as good as independent, and the statistic ignores their mean.
            y = rng.binomial(sizes.astype(np.int64), p[group], (size, len(sizes)))
        rate = y.sum(axis=1, keepdims=True) / whole[group]
        return terms(y, sizes, rate).sum(axis=1) / pq[group]

    with np.errstate(all="ignore"):
        p, rarer = events / whole, np.minimum(events, whole - events)
        pq, paired = p * (1 - p), 1 - inverse
        observed = sample.total(terms(successes, trials, sample.per_row(p))) / pq
        # The moments given the total, to first order.
        first, second = sample.total(paired), sample.total(paired * inverse)
        free = (1 - 1 / rows) * (1 - 1 / rarer)
        third = free * (4 * second * (1 - 4 * pq) / pq + 8 * (first - second))
        excess = observed + (whole - rows) / (whole - 1)
        found = _by_moments(excess, 2 * first * free, third, rows / (whole * pq))
        least = _least_hypergeometric(sample, trials, rarer)
    obstacle = np.select(
        [first == 0, rows < 2, rarer < 2], ["single trials", "few rows", "few events"], ""
    )
    return _refined(sample, found._replace(least=least, obstacle=obstacle), observed, simulate)


def _rows(sample: Sample, group: int) -> slice:
    return slice(sample.starts[group], sample.starts[group] + sample.counts[group])


def _smallest(sample: Sample, sizes: Array) -> tuple[Array, Array]:
    """Each group's smallest size, and how many rows have it."""
    smallest = sample.total(sizes, np.minimum)
    return smallest, np.add.reduceat(sizes == sample.per_row(smallest), sample.starts, dtype=int)


def _least_hypergeometric(sample: Sample, trials: Array, events: Array) -> Array:
    """The chance that the events fill the smallest rows. With unequal trials, a lower bound."""

    def log_ways(n: Array, k: Array) -> Array:
        return -np.log1p(n) - scipy.special.betaln(n - k + 1, k + 1)

    size, ties = _smallest(sample, np.where(trials > 1, trials, np.inf))
    full = np.minimum(events // size, ties)
    rest = np.where(full < ties, events - full * size, 0)
    ways = log_ways(ties, full) + log_ways(size, rest) + np.log(np.where(rest, ties - full, 1))
    return np.exp(ways - log_ways(sample.total(trials), events))


def _by_moments(excess: Array, variance: Array, third: Array, half_step: Array) -> Tails:
    """A shifted gamma law, with a correction for continuity."""
    scale = np.maximum(third / (2 * variance), 0.01)
    shape = variance / scale**2
    high, low = (np.maximum(shape + (excess + s * half_step) / scale, 0) for s in (1, -1))
    # A gamma law ends where the statistic need not, so a Normal one guards the lower tail.
    floor = scipy.special.ndtr(excess / np.sqrt(variance))
    below = np.maximum(scipy.special.gammainc(shape, high), floor)
    return Tails(below, scipy.special.gammaincc(shape, low))


def _refined(
    sample: Sample,
    found: Tails,
    observed: Array,
    simulate: Callable[[int, int, np.random.Generator], Array],
) -> Tails:
    """Draws from the exact law for the small groups; among very many, for the most surprising."""
    small = np.flatnonzero((sample.counts <= FEW_ROWS) & (found.obstacle == ""))
    order = np.argsort(np.minimum(found.below, found.above)[small], stable=True)
    chosen = small[order[:MOST_SIMULATED_GROUPS]]
    size = int(np.clip(SIMULATED_CELLS // max(sample.counts[chosen].sum(), 1), 1_000, 40_000))
    simulations = np.zeros(len(observed), int)
    for group in chosen:
        # The stream is fixed: this is a numerical integral, which no seed should change.
        simulated = simulate(group, size, Stream((0, "dispersion", sample.labels[group])).rng())
        simulated[np.isclose(simulated, observed[group], 1e-9, 1e-9)] = observed[group]
        exact = of_simulations(observed[group], simulated)
        found.below[group], found.above[group], simulations[group] = exact[:3]
    return found._replace(simulations=simulations)
