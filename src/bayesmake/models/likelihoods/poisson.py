"""Counts of independent events: eta is the log of their rate."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.likelihood import Law, Likelihood

MOST_EXPECTED = 1e15
"""A vague prior can ask for more events than NumPy will draw."""


class Family(Likelihood):
    code, link, support = 6, "log", "counts"
    notation = "Poisson(mean exposure × exp(eta))"
    keys = ("exposure",)
    adds_up = True

    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        return Law(scipy.stats.poisson, np.minimum(size * np.exp(eta), MOST_EXPECTED))

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        log_mean = eta + np.log(size)
        return y * log_mean - np.exp(log_mean) - scipy.special.gammaln(y + 1)
