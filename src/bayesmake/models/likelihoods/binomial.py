"""Successes among trials: eta is the log odds."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.likelihood import Law, Likelihood, log1p_exp


class Family(Likelihood):
    code, link, support = 5, "logit", "successes"
    notation = "Binomial(trials, log odds eta)"
    keys = ("success", "trials")
    adds_up = True

    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        return Law(scipy.stats.binom, np.asarray(size, np.int64), self.mean(eta))

    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        found = y * eta - size * log1p_exp(eta)
        if np.max(size) > 1:
            found -= scipy.special.betaln(y + 1, size - y + 1) + np.log1p(size)
        return found

    def mean(self, eta: Array, *further: Array) -> Array:
        return scipy.special.expit(eta)
