"""One column of readings and its Student-t likelihood, at a cost that does not grow with n."""

import itertools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
from numpy.polynomial import chebyshev

from bayesmake.arrays import Array

NODES_PER_BIN = 14
CONDENSE_FROM = 200
CELLS_AT_ONCE = 2**17
FAR = 40
"""Beyond this many half steps, a rounded reading's probability is found by quadrature."""


@dataclass(frozen=True)
class Readings:
    n: int
    median: float
    deviation: float
    """The median absolute deviation."""
    offsets: Array
    """The distinct readings, less the median; or the nodes that stand for them."""
    weights: Array
    half_step: float
    """Half the resolution if the readings count as rounded; otherwise 0."""

    @classmethod
    def of(cls, values: Array, min_nu: float, resolution: float | None) -> Self:
        n, median = len(values), float(np.median(values))
        deviation = float(np.median(np.abs(values - median)))
        distinct, counts = np.unique(values, return_counts=True)
        offsets, weights, ties = distinct - median, counts.astype(float), counts.max()
        # Many ties give the continuous likelihood a spike at sigma = 0; rounding removes it.
        if ties > 1 and (2 * ties > n or ties >= min_nu * (n - ties) + 1):
            half_step = (resolution or last_place(distinct)) / 2
            return cls(n, median, deviation, offsets, weights, half_step)
        if len(distinct) > CONDENSE_FROM and min_nu >= 2:
            offsets, weights = _condensed(offsets, weights, deviation)
        return cls(n, median, deviation, offsets, weights, 0)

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


def last_place(values: Array) -> float:
    """1 for whole numbers; otherwise the value of the last decimal place in use."""
    for places in range(300):
        scaled = values * 10.0**places
        if np.allclose(scaled, np.round(scaled), rtol=1e-14, atol=0):
            break
    return 10.0**-places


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
