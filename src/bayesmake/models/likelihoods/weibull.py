"""Times to an event: eta is the log of the scale, the time by which 63% have had it."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.base import Parameter
from bayesmake.models.likelihood import Law, Likelihood
from bayesmake.models.positive_priors import HalfT


class Family(Likelihood):
    code, link, support = 4, "log", "positive"
    notation = "Weibull(scale exp(eta), shape)"
    keys = ("censored",)
    further = {"shape": Parameter("shape (above 1, the risk grows with time)", nuisance=True)}
    default_priors = {"shape": HalfT(3, 2.5, power=-1)}

    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        return Law(scipy.stats.weibull_min, *further, scale=np.exp(eta))

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        (shape,) = further
        log_hazard = shape * (np.log(y) - eta)
        return log_hazard - np.exp(log_hazard) + np.log(shape) - np.log(y)

    def mean(self, eta: Array, *further: Array) -> Array:
        return np.exp(eta + scipy.special.gammaln(1 + 1 / further[0]))
