"""Measurements with Normal errors: eta is the mean."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.likelihood import SIGMA, Law, Likelihood


class Family(Likelihood):
    code, link, support = 1, "identity", "numbers"
    notation = "Normal(mean eta, sd sigma)"
    keys = ("censored", "se")
    further = {"sigma": SIGMA}

    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        return Law(scipy.stats.norm, eta, *further)

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        (sigma,) = further
        return -0.5 * ((y - eta) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))
