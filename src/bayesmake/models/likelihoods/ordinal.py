"""Ordered categories 1, 2, ...: P(y ≤ k) = logistic(cut[k] - eta).

Its one further argument holds the cuts along an extra last axis.
"""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.likelihood import Likelihood, log1p_exp


class Categories:
    def __init__(self, eta: Array, cuts: Array) -> None:
        self._eta, self._cuts = eta, cuts

    def bound(self, k: Array) -> Array:
        """cut[k], which is infinite below the first category and at the last."""
        ends = [(0, 0)] * (self._cuts.ndim - 1) + [(1, 1)]
        padded = np.pad(self._cuts, ends, constant_values=(-np.inf, np.inf))
        index = np.clip(k, 0, padded.shape[-1] - 1).astype(int)
        index = index.reshape((1,) * (padded.ndim - 1 - index.ndim) + index.shape + (1,))
        padded = padded.reshape((1,) * (index.ndim - padded.ndim) + padded.shape)
        return np.take_along_axis(padded, index, -1)[..., 0]

    def cdf(self, k: Array) -> Array:
        return scipy.special.expit(self.bound(k) - self._eta)

    def sf(self, k: Array) -> Array:
        return scipy.special.expit(self._eta - self.bound(k))

    def ppf(self, level: Array) -> Array:
        latent = self._eta + scipy.special.logit(level)
        return 1 + np.sum(latent[..., None] > self._cuts, axis=-1)

    def rvs(self, random_state: np.random.Generator) -> Array:
        shape = np.broadcast_shapes(np.shape(self._eta), self._cuts.shape[:-1])
        return self.ppf(random_state.random(shape))


class Family(Likelihood):
    code, link, support = 8, "logit", "categories"
    notation = "OrderedLogistic(eta, cut)"

    def law(self, eta: Array, size: Any, *further: Array) -> Categories:
        return Categories(eta, *further)

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        law = self.law(eta, size, *further)
        low, high = law.bound(y - 1), law.bound(y)
        return np.log(-np.expm1(low - high)) - log1p_exp(eta - high) - log1p_exp(low - eta)

    def mean(self, eta: Array, *further: Array) -> Array:
        """Each category's probability, along an extra last axis."""
        return np.diff(scipy.special.expit(further[0] - eta[..., None]), prepend=0, append=1)
