"""One parameter's distribution in closed form, for many groups at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array


@dataclass(frozen=True)
class Marginal:
    """`loc + scale * law(*shapes)`. Arrays run over groups; a moment that does not exist is NaN."""

    law: Any
    shapes: tuple[Array, ...]
    loc: Array | float
    scale: Array
    mean: Array
    sd: Array

    def cdf(self, x: Array | float) -> Array:
        return self.law.cdf(x, *self.shapes, self.loc, self.scale)

    def sf(self, x: Array | float) -> Array:
        return self.law.sf(x, *self.shapes, self.loc, self.scale)

    def logpdf(self, x: Array) -> Array:
        return self.law.logpdf(x, *self.shapes, self.loc, self.scale)

    def quantiles(self, probabilities: Any) -> Array:
        """A row for each probability, a column for each group."""
        shapes, _ = self._distinct_shapes
        return self._placed(self.law.ppf(np.reshape(probabilities, (-1, 1)), *shapes))

    def hdi(self, mass: float) -> Array:
        """The shortest interval; NaN where the density is flat or has two peaks."""
        from scipy.optimize.elementwise import find_root

        def imbalance(below: Array, *shapes: Array) -> Array:
            low, high = (
                self.law.logpdf(self.law.ppf(p, *shapes), *shapes) for p in (below, below + mass)
            )
            return np.tanh(low - high)

        shapes, _ = self._distinct_shapes
        margin = 1e-9 * (1 - mass)
        ends = np.array([margin]), np.array([1 - mass - margin])
        with np.errstate(all="ignore"):
            first, last = (imbalance(end, *shapes) for end in ends)
            balanced = find_root(imbalance, ends, args=shapes, tolerances={"xatol": 1e-12}).x
        cases = [(first < 0) & (last > 0), (first > 0) & (last > 0), (first < 0) & (last < 0)]
        below = np.select(cases, [balanced, 0, 1 - mass], np.nan)
        return self._placed(self.law.ppf([below, np.minimum(below + mass, 1)], *shapes))

    @cached_property
    def _distinct_shapes(self) -> tuple[tuple[Array, ...], Array]:
        # Inverting a distribution function is slow, and groups of one size share a shape.
        if not self.shapes:
            return (), np.zeros(len(self.scale), int)
        distinct, which = np.unique(np.stack(self.shapes), axis=1, return_inverse=True)
        return tuple(distinct), which

    def _placed(self, standard: Array) -> Array:
        return self.loc + self.scale * standard[:, self._distinct_shapes[1]]


def _above(values: Array, limit: float) -> Array:
    return np.where(values > limit, values, np.nan)


def normal(mean: Array, sd: Array) -> Marginal:
    return Marginal(scipy.stats.norm, (), mean, sd, mean, sd)


def student_t(df: Array, loc: Array, scale: Array) -> Marginal:
    sd = scale * np.sqrt(df / (_above(df, 2) - 2))
    return Marginal(scipy.stats.t, (df,), loc, scale, np.where(df > 1, loc, np.nan), sd)


def inverse_gamma(shape: Array, scale: Array) -> Marginal:
    mean = scale / (_above(shape, 1) - 1)
    sd = mean / np.sqrt(_above(shape, 2) - 2)
    return Marginal(scipy.stats.invgamma, (shape,), 0, scale, mean, sd)


def root_of_inverse_gamma(shape: Array, scale: Array) -> Marginal:
    root = np.sqrt(scale)
    mean = scipy.special.poch(_above(shape, 0.5), -0.5)
    sd = np.sqrt(1 / (_above(shape, 1) - 1) - mean**2)
    shapes = (shape, np.full_like(shape, -2))
    return Marginal(scipy.stats.gengamma, shapes, 0, root, root * mean, root * sd)


def gamma(shape: Array, rate: Array) -> Marginal:
    return Marginal(scipy.stats.gamma, (shape,), 0, 1 / rate, shape / rate, np.sqrt(shape) / rate)


def beta(a: Array, b: Array) -> Marginal:
    sd = np.sqrt(a * b / (a + b + 1)) / (a + b)
    return Marginal(scipy.stats.beta, (a, b), 0, np.ones_like(a), a / (a + b), sd)
