"""Counts that vary more than Poisson counts do: the variance is mu + mu^2 / shape."""

from typing import Any

import scipy

from bayesmake.arrays import Array
from bayesmake.models.base import Parameter
from bayesmake.models.one_sample import OneSampleSpec


class Likelihood(OneSampleSpec):
    """Counts that vary more than Poisson counts do."""

    link, support = "log", "counts"
    further = {"shape": Parameter("shape (low means clumped counts)", nuisance=True)}

    def law(self, mu: Array, *further: Array) -> Any:
        (shape,) = further
        return scipy.stats.nbinom(shape, shape / (shape + mu))
