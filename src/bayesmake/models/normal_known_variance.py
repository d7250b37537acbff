"""Normal measurements whose standard deviation is known.

    y ~ Normal(mu, sigma^2)    mu ~ Normal(mu0, sigma^2 / kappa0)

The reference prior is flat: kappa0 = 0.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.fields import Positive, Settings, one_of
from bayesmake.maths import marginals, normal_tails, tails
from bayesmake.models.base import OneColumnSpec, Parameter
from bayesmake.models.conjugate import Conjugate, ConjugateForm, Statistics, without_spread
from bayesmake.remarks import Remark


class MeanPrior(Settings):
    mu0: float
    """The best guess of the mean."""
    kappa0: Positive
    """How many observations that guess is worth."""


@dataclass(frozen=True)
class NormalMean(ConjugateForm):
    mu: Array
    kappa: Array
    sigma: Array

    def is_proper(self) -> bool:
        return bool(np.all(self.kappa > 0))

    def marginals(self) -> dict[str, marginals.Marginal]:
        return {"mu": marginals.normal(self.mu, self.sigma / np.sqrt(self.kappa))}

    def draw(self, rng: np.random.Generator, size: int) -> Values:
        return {"mu": self.mu + self.sigma / np.sqrt(self.kappa) * rng.standard_normal(size)}

    def updated(self, statistics: Statistics, weight: float = 1) -> Self:
        n, mean = statistics
        kappa = self.kappa + weight * n
        return replace(self, mu=mean - self.kappa / kappa * (mean - self.mu), kappa=kappa)

    def tempered(self, power: float) -> Self:
        return replace(self, kappa=power * self.kappa)


class KnownVariance(Conjugate["KnownVarianceSpec"]):
    Form = NormalMean

    @property
    def sigma(self) -> Array:
        if self.spec.sigma != "sample":
            return np.full(len(self.rows.labels), self.spec.sigma)
        n, _, squares = self.rows.moments(self.spec.column)
        return np.sqrt(squares / (n - 1))

    def equations(self) -> list[str]:
        spec, prior, sigma = self.spec, self.prior, f"{self.sigma[0]:.6g}"
        origin = ", the sample's standard deviation" if spec.sigma == "sample" else ""
        return [
            f"{spec.column} ~ Normal(mean mu, variance sigma²), with sigma = {sigma}{origin}",
            f"mu ~ Normal(mean {prior.mu0:.12g}, variance sigma² / {prior.kappa0:g})"
            if prior
            else "p(mu) ∝ 1",
        ]

    def laws(self, values: Values) -> dict[str, Any]:
        return {self.spec.column: scipy.stats.norm(values["mu"], self.sigma)}

    def obstacles(self) -> list[Remark | None]:
        if self.spec.sigma != "sample":
            return super().obstacles()
        return without_spread(self.rows, self.spec.column, ["sigma"])

    def has_stated_prior(self, parameters: Iterable[str]) -> bool:
        # The prior's width is a multiple of sigma.
        return self.prior is not None and self.spec.sigma != "sample"

    def frozen(self) -> Self:
        spec = self.spec.model_copy(update={"sigma": float(self.sigma[0])})
        return type(self)(spec, self.rows, self.prior)

    def closed_prior(self) -> NormalMean:
        mu, kappa = (self.prior.mu0, self.prior.kappa0) if self.prior else (0, 0)
        return NormalMean.shared(self.rows, mu, kappa, self.sigma)

    def statistics(self) -> Statistics:
        return self.rows.moments(self.spec.column)[:2]

    def simulate_statistics(
        self, truths: Values, size: int, rng: np.random.Generator
    ) -> Statistics:
        return np.array(size), rng.normal(truths["mu"], self.sigma / np.sqrt(size))

    def prior_tails(self) -> dict[str, tails.Tails]:
        (n, mean), prior = self.statistics(), self.closed_prior()
        z = (mean - prior.mu) / (prior.sigma * np.sqrt(1 / prior.kappa + 1 / n))
        return {"centre": tails.of_law(scipy.stats.norm, z)}

    def posterior_tails(self) -> dict[str, tails.Tails]:
        rows, column = self.rows, self.spec.column
        law = scipy.stats.chi2(rows.counts - 1, scale=1 / np.maximum(rows.counts - 1, 1))
        spread = normal_tails.of_spread(rows, column, self.sigma**2, law)
        if self.spec.sigma == "sample":
            spread = tails.untestable("fitted")
        return {**normal_tails.of_shape(rows, column), "spread": spread}


class KnownVarianceSpec(OneColumnSpec):
    """Normally distributed measurements whose standard deviation is known."""

    Prior = MeanPrior
    Model = KnownVariance
    engines = ("exact",)

    sigma: Annotated[Positive | Literal["sample"], one_of("a positive number or 'sample'")]
    """The known standard deviation, or 'sample' for that of the rows."""

    def parameters(self) -> dict[str, Parameter]:
        return {"mu": Parameter(f"mean of {self.column}", "{}", headline=True, is_centre=True)}
