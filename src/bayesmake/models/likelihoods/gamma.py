"""Positive measurements whose spread grows with their mean: eta is the log of the mean."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.base import Parameter
from bayesmake.models.likelihood import Law, Likelihood
from bayesmake.models.positive_priors import HalfT


class Family(Likelihood):
    code, link, support = 3, "log", "positive"
    notation = "Gamma(mean exp(eta), shape)"
    further = {"shape": Parameter("shape (low means a wide, skewed spread)", nuisance=True)}
    default_priors = {"shape": HalfT(3, 2.5, power=-0.5)}

    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        (shape,) = further
        return Law(scipy.stats.gamma, shape, scale=np.exp(eta) / shape)

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        (shape,), excess = further, np.log(y) - eta
        constant = shape * np.log(shape) - scipy.special.gammaln(shape)
        return shape * (excess - np.exp(excess)) + constant - np.log(y)
