"""One column of readings and its Student-t likelihood, at a cost that does not grow with n."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy
from numpy.polynomial import chebyshev

from bayesmake.arrays import Array
from bayesmake.models.robust.resolution import Resolution, infer_resolution, reliable_digits

NODES_PER_BIN = 14
CONDENSE_FROM = 200
CELLS_AT_ONCE = 2**17
FAR = 40
"""Beyond this many half steps, a rounded reading's probability is found by quadrature."""
COARSE = 1.2
"""A step below this many scales, about one sd, makes next to no difference to the posterior."""
UPPER_QUARTILE_OF_NORMAL = 1.1503
MOST_SIMULATED = 5_000
"""More readings than this are simulated as counts in bins, at a cost that does not grow."""


@dataclass(frozen=True)
class Readings:
    distinct: Array
    counts: Array
    min_nu: float
    stated_step: float | None
    are_counts: bool = False

    @classmethod
    def of(
        cls, values: Array, min_nu: float, resolution: float | None, are_counts: bool = False
    ) -> Self:
        return cls(*np.unique(values, return_counts=True), min_nu, resolution, are_counts)

    @cached_property
    def n(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def median(self) -> float:
        middle = np.array([(self.n - 1) // 2, self.n // 2])
        return float(_ranked(self.distinct, self.counts, middle).mean())

    @cached_property
    def _deviations(self) -> Array:
        """The two middle absolute deviations, and their upper quartile."""
        ranks = np.array([(self.n - 1) // 2, self.n // 2, 3 * (self.n - 1) // 4])
        return _ranked(np.abs(self.distinct - self.median), self.counts, ranks)

    @property
    def deviation(self) -> float:
        """The median absolute deviation."""
        return float(self._deviations[:2].mean())

    @property
    def spread(self) -> float:
        """A robust sd. Unlike the median deviation, it outlasts a tie among half the readings."""
        return float(self._deviations[2] / UPPER_QUARTILE_OF_NORMAL)

    @cached_property
    def _ties(self) -> int:
        # The same reading can come out of a subtraction with different last bits.
        noise = 10.0 ** -reliable_digits(self.distinct)
        is_new = np.diff(self.distinct) > noise * np.abs(self.distinct[1:])
        return int(np.add.reduceat(self.counts, np.flatnonzero(np.append(True, is_new))).max())

    @property
    def has_spike(self) -> bool:
        """Whether, or within one reading, ties would give a density a pole at sigma = 0."""
        return self._ties > 1 and self._ties >= self.min_nu * (self.n - self._ties) + 1

    @property
    def is_mostly_tied(self) -> bool:
        return self.has_spike or (self._ties > 1 and 2 * self._ties > self.n)

    @cached_property
    def resolution(self) -> Resolution:
        """Only ties can show a step; with few of them, it is too fine to matter."""
        if self.stated_step is not None:
            return Resolution(self.stated_step)
        if self._ties < max(2, self.n / 20):
            return Resolution(0)
        return infer_resolution(self.distinct, self.counts, self.are_counts)

    @cached_property
    def half_step(self) -> float:
        """Half the step, if rounding to it could change the answer; otherwise 0."""
        step = self.resolution.step
        is_coarse = step and (self.is_mostly_tied or step >= COARSE * self._scale())
        return step / 2 if is_coarse else 0.0

    def _scale(self) -> float:
        """Roughly sigma, if nu were 4."""
        squares, variance = (self.distinct - self.median) ** 2, self.deviation**2 or 1
        for _ in range(30):
            variance = float(np.dot(self.counts, 5 * squares / (4 + squares / variance))) / self.n
        return float(np.sqrt(variance))

    @cached_property
    def _terms(self) -> tuple[Array, Array]:
        distinct, which = np.unique(self.recorded(self.distinct), return_inverse=True)
        offsets, weights = distinct - self.median, np.bincount(which, self.counts)
        if len(offsets) > CONDENSE_FROM and self.min_nu >= 2 and not self.half_step:
            return _condensed(offsets, weights, self.deviation)
        return offsets, weights

    @property
    def offsets(self) -> Array:
        """The distinct readings, less the median; or the nodes that stand for them."""
        return self._terms[0]

    @property
    def weights(self) -> Array:
        return self._terms[1]

    def rounded(self, values: Array) -> Array:
        """As the instrument would have recorded them."""
        if not (step := self.resolution.step):
            return values
        origin = self.distinct[self.counts.argmax()]
        recorded = origin + step * np.round((values - origin) / step)
        # A real reading keeps its own last bits, so that ties with it stay ties.
        after = np.searchsorted(self.distinct, recorded - step * 1e-6)
        twins = self.distinct[np.minimum(after, len(self.distinct) - 1)]
        return np.where(np.abs(twins - recorded) < step * 1e-6, twins, recorded)

    def recorded(self, values: Array) -> Array:
        """Among ties, a finer reading joins the grid: overlapping steps would let sigma vanish."""
        return self.rounded(values) if self.is_mostly_tied else values

    def with_more(
        self, size: int, centre: float, sigma: float, nu: float, rng: np.random.Generator
    ) -> Self:
        """These readings and `size` simulated ones, from the same instrument."""
        counts: Array
        if size <= MOST_SIMULATED:
            values, counts = centre + sigma * rng.standard_t(nu, size), np.ones(size)
        else:
            edges = sigma * np.sinh(np.linspace(-12, 12, 4_001))
            if step := self.resolution.step:
                # Bins must end where rounding does.
                edges = np.unique(self.rounded(centre + edges + step / 2)) - step / 2 - centre
                edges = np.concatenate([edges[:1] - step, edges, edges[-1:] + step])
            values = centre + (edges[1:] + edges[:-1]) / 2
            below = scipy.special.stdtr(nu, edges[1:-1] / sigma)
            counts = rng.multinomial(size, np.maximum(np.diff(below, prepend=0, append=1), 0))
        values = np.append(self.distinct, self.rounded(values[counts > 0]))
        distinct, which = np.unique(values, return_inverse=True)
        tally = np.bincount(which, np.append(self.counts, counts[counts > 0])).astype(np.int64)
        return replace(self, distinct=distinct, counts=tally, stated_step=self.resolution.step)

    def log_density(self, residuals: Array, sigma: Array, nu: Array) -> Array:
        """Of single readings; for rounded ones, the log probability."""
        if not self.half_step:
            return _log_t(residuals, sigma, nu)
        distance, half = np.abs(residuals), self.half_step
        cdf = scipy.special.stdtr
        with np.errstate(divide="ignore"):
            near = np.log(cdf(nu, (half - distance) / sigma) - cdf(nu, -(half + distance) / sigma))
        # Far out, those two probabilities underflow or cancel, but the density is smooth.
        nodes = (_log_t(distance + side * half / np.sqrt(3), sigma, nu) for side in (-1, 1))
        return np.where(distance < FAR * half, near, np.logaddexp(*nodes) + np.log(half))

    def log_likelihood(self, expected: Any, sigma: Any, nu: Any) -> Array:
        """Of the whole column. The arguments broadcast against each other."""
        shift, sigma, nu = (np.asarray(x)[..., None] for x in (expected - self.median, sigma, nu))
        total = np.zeros(np.broadcast_shapes(shift.shape, sigma.shape, nu.shape)[:-1])
        step = max(1, CELLS_AT_ONCE // total.size)
        precision = 1 / (nu * sigma**2)
        for start in range(0, len(self.offsets), step):
            residuals = self.offsets[start : start + step] - shift
            if self.half_step:
                terms = self.log_density(residuals, sigma, nu)
            else:
                terms = np.log1p(residuals**2 * precision)
            total += np.dot(terms, self.weights[start : start + step])
        if self.half_step:
            return total
        sigma, nu = sigma[..., 0], nu[..., 0]
        return self.n * _log_t(0.0, sigma, nu) - (nu + 1) / 2 * total


def _log_t(residuals: Array | float, sigma: Array, nu: Array) -> Array:
    peak = -scipy.special.betaln(0.5, nu / 2) - np.log(nu) / 2 - np.log(sigma)
    return peak - (nu + 1) / 2 * np.log1p((residuals / sigma) ** 2 / nu)


def _ranked(values: Array, counts: Array, ranks: Array) -> Array:
    """The values at these ranks, from 0, when each is repeated by its count."""
    order = np.argsort(values, kind="stable")
    return values[order[np.searchsorted(np.cumsum(counts[order]), ranks, side="right")]]


def _condensed(offsets: Array, weights: Array, deviation: float) -> tuple[Array, Array]:
    """A few weighted nodes with the same sum as the readings, for any smooth function.

    In each bin the function is replaced by its Chebyshev interpolant. With nu >= 2, the data keep
    sigma * sqrt(nu) above 0.7 deviations, so the t log density has no singularity near a bin and
    the error is of the order of 1e-8 a reading.
    """
    doublings = np.ceil(np.log2(np.abs(offsets).max() / deviation))
    outward = deviation * 2 ** np.arange(max(doublings, 0) + 2)
    cuts = np.searchsorted(offsets, np.concatenate([-outward[::-1], [0], outward]))
    nodes = chebyshev.chebpts1(NODES_PER_BIN)
    at_nodes = chebyshev.chebvander(nodes, NODES_PER_BIN - 1)
    parts = []
    for start, end in itertools.pairwise(cuts):
        inside, counts = offsets[start:end], weights[start:end]
        if len(inside) > NODES_PER_BIN:
            middle, reach = (inside[-1] + inside[0]) / 2, (inside[-1] - inside[0]) / 2
            sums = counts @ chebyshev.chebvander((inside - middle) / reach, NODES_PER_BIN - 1)
            inside, counts = middle + reach * nodes, np.linalg.solve(at_nodes.T, sums)
        parts.append((inside, counts))
    return np.concatenate([x for x, _ in parts]), np.concatenate([w for _, w in parts])
