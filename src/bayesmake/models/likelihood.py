"""A regression's `family`: how a response varies about its linear predictor, eta."""

from abc import ABC, abstractmethod
from functools import cache, partial
from pkgutil import iter_modules, resolve_name
from typing import Any, ClassVar, Literal

import numpy as np

from bayesmake.arrays import Array
from bayesmake.models import likelihoods
from bayesmake.models.base import Parameter
from bayesmake.models.positive_priors import PositivePrior

FAMILIES = [module.name for module in iter_modules(likelihoods.__path__)]
SIGMA = Parameter("standard deviation that the model leaves unexplained", "{}")
NU = Parameter("degrees of freedom (low means frequent outliers)", nuisance=True)


class Law:
    """A SciPy distribution with its arguments. SciPy's own freezing takes a millisecond."""

    def __init__(self, distribution: Any, *shapes: Any, **placement: Any) -> None:
        self._distribution, self._shapes, self._placement = distribution, shapes, placement

    def __getattr__(self, method: str) -> Any:
        def call(function: Any, *values: Any, **options: Any) -> Any:
            return function(*values, *self._shapes, **self._placement, **options)

        return partial(call, getattr(self._distribution, method))


class Likelihood(ABC):
    """Arguments broadcast. `size` is a row's trials or exposure, and otherwise 1."""

    code: ClassVar[int]
    """Its branch in stan/likelihoods.stan."""
    link: ClassVar[Literal["identity", "log", "logit"]]
    support: ClassVar[Literal["numbers", "positive", "counts", "successes", "categories"]]
    notation: ClassVar[str]
    keys: ClassVar[tuple[str, ...]] = ()
    """The keys of an analysis that only some families take."""
    further: ClassVar[dict[str, Parameter]] = {}
    """Its parameters besides eta, all positive."""
    default_priors: ClassVar[dict[str, PositivePrior]] = {}
    """For all of those but sigma, whose prior follows the response's spread."""
    adds_up: ClassVar[bool] = False
    """Whether rows with one eta may be summed, with their sizes, into one row."""

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @abstractmethod
    def law(self, eta: Array, size: Any, *further: Array) -> Any:
        """Has SciPy's `cdf`, `sf`, `ppf` and `rvs`."""

    @abstractmethod
    def log_density(self, y: Array, eta: Array, size: Any, *further: Array) -> Array:
        """Written out, since SciPy's is several times slower."""

    def mean(self, eta: Array, *further: Array) -> Array:
        """Per trial or unit of exposure."""
        return eta if self.link == "identity" else np.exp(eta)

    def simulate(self, rng: np.random.Generator, eta: Array, size: Any, *further: Array) -> Array:
        """A value for each eta. A vague prior can give an eta whose exponential overflows."""
        law = self.law(np.clip(eta, -600, 600) if self.link == "log" else eta, size, *further)
        return np.reshape(law.rvs(random_state=rng), eta.shape)

    def linearised(self, y: Array) -> tuple[Array, "Likelihood"]:
        """The same model as it is sampled: a response, and its likelihood."""
        return y, self

    def log_likelihood(
        self, y: Array, censoring: Array | None, eta: Array, size: Any, *further: Array
    ) -> Array:
        """`censoring` is 1 where the true value lies above y, and -1 where below."""
        with np.errstate(all="ignore"):
            found = self.log_density(y, eta, size, *further)
            for side, tail in ((1, "logsf"), (-1, "logcdf")):
                if (rows := np.asarray(censoring) == side).any():
                    parts = (np.broadcast_to(it, found.shape)[..., rows] for it in (eta, *further))
                    found[..., rows] = getattr(self.law(next(parts), 1, *parts), tail)(y[rows])
        return found


@cache
def likelihood_of(family: str) -> Likelihood:
    found: Likelihood = resolve_name(f"{likelihoods.__name__}.{family}:Family")()
    return found


def log1p_exp(x: Array) -> Array:
    """Several times faster than NumPy's logaddexp."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
