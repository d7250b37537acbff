"""Normal measurements whose standard deviation is known.

    y ~ Normal(mu, sigma^2)    mu ~ Normal(mu0, sigma^2 / kappa0)

The reference prior is flat: kappa0 = 0.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Draws
from bayesmake.data.sample import Sample
from bayesmake.fields import Positive, Settings, Text, one_of
from bayesmake.maths import marginals, normal_tails, tails
from bayesmake.models.base import Term
from bayesmake.models.conjugate import Belief, ConjugateFamily, without_spread


class MeanPrior(Settings):
    mu0: float
    """The best guess of the mean."""
    kappa0: Positive
    """How many observations that guess is worth."""


@dataclass(frozen=True)
class NormalMean(Belief):
    mu: Array
    kappa: Array
    sigma: Array

    def is_proper(self) -> bool:
        return bool(np.all(self.kappa > 0))

    def marginals(self) -> dict[str, marginals.Marginal]:
        return {"mu": marginals.normal(self.mu, self.sigma / np.sqrt(self.kappa))}

    def draw(self, rng: np.random.Generator, size: int) -> Draws:
        return {"mu": self.mu + self.sigma / np.sqrt(self.kappa) * rng.standard_normal(size)}

    def tempered(self, power: float) -> Self:
        return replace(self, kappa=power * self.kappa)


class NormalKnownVariance(ConjugateFamily):
    """Normally distributed measurements whose standard deviation is known."""

    Prior = MeanPrior
    Form = NormalMean

    column: Text
    """The column of measurements."""
    sigma: Annotated[Positive | Literal["sample"], one_of("a positive number or 'sample'")]
    """The known standard deviation, or 'sample' for that of the rows."""

    def terms(self) -> dict[str, Term]:
        return {"mu": Term(f"mean of {self.column}", "{}", headline=True, is_centre=True)}

    def outcomes(self) -> list[str]:
        return [self.column]

    def equations(self, prior: MeanPrior | None, rows: Sample) -> list[str]:
        sigma = f"{self._sigma(rows)[0]:.6g}"
        origin = ", the sample's standard deviation" if self.sigma == "sample" else ""
        return [
            f"{self.column} ~ Normal(mean mu, variance sigma²), with sigma = {sigma}{origin}",
            f"mu ~ Normal(mean {prior.mu0:.12g}, variance sigma² / {prior.kappa0:g})"
            if prior
            else "p(mu) ∝ 1",
        ]

    def obstacles(self, prior: Any, sample: Sample) -> list[str]:
        if self.sigma != "sample":
            return super().obstacles(prior, sample)
        return without_spread(sample, self.column, "give 'sigma' as a number")

    def is_stated(self, prior: Any, parameters: Iterable[str]) -> bool:
        # The prior's width is a multiple of sigma.
        return prior is not None and self.sigma != "sample"

    def _sigma(self, sample: Sample) -> Array:
        if self.sigma != "sample":
            return np.full(len(sample.labels), self.sigma)
        n, _, squares = sample.moments(self.column)
        return np.sqrt(squares / (n - 1))

    def frozen(self, prior: Any, rows: Sample) -> tuple[Self, Any]:
        return self.model_copy(update={"sigma": float(self._sigma(rows)[0])}), prior

    def believe(self, prior: MeanPrior | None, sample: Sample) -> NormalMean:
        mu, kappa = (prior.mu0, prior.kappa0) if prior else (0, 0)
        return NormalMean.shared(sample, mu, kappa, self._sigma(sample))

    def statistics(self, sample: Sample) -> tuple[Array, ...]:
        return sample.moments(self.column)[:2]

    def simulate_statistics(
        self, truths: Draws, rows: Sample, size: int, rng: np.random.Generator
    ) -> tuple[Array, ...]:
        return np.array(size), rng.normal(truths["mu"], float(self.sigma) / np.sqrt(size))

    def absorb(
        self, belief: NormalMean, statistics: tuple[Array, ...], weight: float = 1
    ) -> NormalMean:
        n, mean = statistics
        kappa = belief.kappa + weight * n
        return replace(belief, mu=mean - belief.kappa / kappa * (mean - belief.mu), kappa=kappa)

    def prior_tails(self, belief: NormalMean, sample: Sample) -> dict[str, tails.Tails]:
        n, mean, _ = sample.moments(self.column)
        z = (mean - belief.mu) / (belief.sigma * np.sqrt(1 / belief.kappa + 1 / n))
        return {"centre": tails.of_law(scipy.stats.norm, z)}

    def posterior_tails(self, belief: NormalMean, sample: Sample) -> dict[str, tails.Tails]:
        law = scipy.stats.chi2(sample.counts - 1, scale=1 / np.maximum(sample.counts - 1, 1))
        spread = normal_tails.of_spread(sample, self.column, belief.sigma**2, law)
        if self.sigma == "sample":
            spread = tails.untestable("fitted")
        return {**normal_tails.of_shape(sample, self.column), "spread": spread}

    def simulate(self, truths: Draws, design: Sample, rng: np.random.Generator) -> Draws:
        noise = rng.normal(0, float(self.sigma), (len(truths["mu"]), design.size))
        return {self.column: truths["mu"][:, None] + noise}

    def log_likelihood(self, draws: Draws, rows: Sample) -> Array:
        y = rows[self.column][:, None]
        return scipy.stats.norm.logpdf(y, draws["mu"], self.sigma)
