"""Positive measurements whose logarithms are Normal: eta is the mean of the logarithm."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.base import Parameter
from bayesmake.models.likelihood import Law, Likelihood
from bayesmake.models.likelihoods import normal


class Family(Likelihood):
    code, link, support = normal.Family.code, "log", "positive"
    notation = "LogNormal(mean of the log eta, sd of the log sigma)"
    keys = ("censored",)
    further = {"sigma": Parameter("unexplained standard deviation of the logarithm")}

    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        return Law(scipy.stats.lognorm, *further, scale=np.exp(eta))

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        return normal.Family().log_density(np.log(y), eta, size, *further) - np.log(y)

    def mean(self, eta: Array, *further: Array) -> Array:
        return np.exp(eta + further[0] ** 2 / 2)

    def linearised(self, y: Array) -> tuple[Array, Likelihood]:
        return np.log(y), normal.Family()
