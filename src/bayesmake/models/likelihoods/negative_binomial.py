"""Clumped counts, with variance mean + mean² / shape: eta is the log of their rate."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.base import Parameter
from bayesmake.models.likelihood import Law, Likelihood, log1p_exp
from bayesmake.models.likelihoods.poisson import MOST_EXPECTED
from bayesmake.models.positive_priors import HalfT


class Family(Likelihood):
    code, link, support = 7, "log", "counts"
    notation = "NegativeBinomial(mean exposure × exp(eta), shape)"
    keys = ("exposure",)
    further = {"shape": Parameter("shape (low means clumped counts)", nuisance=True)}
    default_priors = {"shape": HalfT(3, 2.5, power=-0.5)}

    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        (shape,) = further
        mean = np.minimum(size * np.exp(eta), MOST_EXPECTED * np.minimum(shape, 1))
        return Law(scipy.stats.nbinom, shape, shape / (shape + mean))

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        (shape,) = further
        excess = eta + np.log(size) - np.log(shape)
        constant = scipy.special.betaln(shape, y + 1) + np.log(shape + y)
        return y * excess - (y + shape) * log1p_exp(excess) - constant
