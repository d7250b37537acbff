"""Measurements with outliers: eta is the centre."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.base import Parameter
from bayesmake.models.likelihood import NU, Law, Likelihood
from bayesmake.models.positive_priors import Gamma


class Family(Likelihood):
    code, link, support = 2, "identity", "numbers"
    notation = "StudentT(df nu, centre eta, scale sigma)"
    keys = ("censored",)
    further = {
        "sigma": Parameter("scale of what the model leaves unexplained", "{}"),
        "nu": NU,
    }
    default_priors = {"nu": Gamma(2, 0.1, lower=2)}

    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        sigma, nu = further
        return Law(scipy.stats.t, nu, eta, sigma)

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        sigma, nu = further
        constant = scipy.special.betaln(nu / 2, 0.5) + np.log(sigma * np.sqrt(nu))
        return -(nu + 1) / 2 * np.log1p(((y - eta) / sigma) ** 2 / nu) - constant
