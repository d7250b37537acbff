"""Counts of events.

    count ~ Poisson(rate * exposure)    rate ~ Gamma(shape, rate)

The reference prior is Jeffreys', 1 / sqrt(rate): shape 1/2 and rate 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Draws
from bayesmake.data.sample import Sample
from bayesmake.fields import Positive, Settings, Text
from bayesmake.maths import dispersion, marginals, tails
from bayesmake.models.base import BadCells, Needs, Term, whole_and_not_negative
from bayesmake.models.conjugate import Belief, ConjugateFamily, total_in_turn

JEFFREYS = 0.5
LARGEST_MEAN = 1e18  # NumPy draws Poisson counts as 64-bit integers


class GammaPrior(Settings):
    shape: Positive
    """Events that the prior is worth."""
    rate: Positive
    """Exposure that the prior is worth."""


@dataclass(frozen=True)
class Gamma(Belief):
    shape: Array
    rate: Array

    def is_proper(self) -> bool:
        return bool(np.all(self.rate > 0))

    def marginals(self) -> dict[str, marginals.Marginal]:
        return {"rate": marginals.gamma(self.shape, self.rate)}

    def draw(self, rng: np.random.Generator, size: int) -> Draws:
        return {"rate": rng.standard_gamma(self.shape, size) / self.rate}

    def tempered(self, power: float) -> Self:
        return type(self)(JEFFREYS + power * (self.shape - JEFFREYS), power * self.rate)


class Poisson(ConjugateFamily):
    """Counts of events."""

    Prior = GammaPrior
    Form = Gamma

    column: Text
    """The column of counts."""
    exposure: Text | None = None
    """The column of time, area or volume that each count covers. Without it, 1."""

    def terms(self) -> dict[str, Term]:
        per = f"unit of {self.exposure}" if self.exposure else "row"
        return {"rate": Term(f"rate of {self.column} per {per}", "{}", headline=True)}

    def outcomes(self) -> list[str]:
        return [self.column]

    def needs(self, about: dict[str, Any]) -> Needs:
        return Needs([self.column, self.exposure] if self.exposure else [self.column])

    def bad_cells(self, sample: Sample) -> Iterator[BadCells]:
        yield whole_and_not_negative(sample, self.column)
        if self.exposure:
            yield BadCells(self.exposure, sample[self.exposure] <= 0, "greater than 0")

    def equations(self, prior: GammaPrior | None, rows: Sample) -> list[str]:
        return [
            f"{self.column} ~ Poisson(rate{f' × {self.exposure}' if self.exposure else ''})",
            f"rate ~ Gamma(shape {prior.shape:g}, rate {prior.rate:g})"
            if prior
            else "p(rate) ∝ 1 / √rate",
        ]

    def measures(self, prior: Any, rows: Sample) -> list[str]:
        return ["probability"]

    def _exposure(self, sample: Sample) -> Array:
        return sample[self.exposure] if self.exposure else np.ones(sample.size)

    def statistics(self, sample: Sample) -> tuple[Array, Array]:
        return sample.total(sample[self.column]), sample.total(self._exposure(sample))

    def believe(self, prior: GammaPrior | None, sample: Sample) -> Gamma:
        return Gamma.shared(sample, *((prior.shape, prior.rate) if prior else (JEFFREYS, 0)))

    def simulate_statistics(
        self, truths: Draws, rows: Sample, size: int, rng: np.random.Generator
    ) -> tuple[Array, ...]:
        exposure = total_in_turn(self._exposure(rows), size)
        return rng.poisson(np.minimum(truths["rate"] * exposure, LARGEST_MEAN)), np.array(exposure)

    def absorb(self, belief: Gamma, statistics: tuple[Array, ...], weight: float = 1) -> Gamma:
        events, exposure = statistics
        return Gamma(belief.shape + weight * events, belief.rate + weight * exposure)

    def prior_tails(self, belief: Gamma, sample: Sample) -> dict[str, tails.Tails]:
        events, exposure = self.statistics(sample)
        law = scipy.stats.nbinom(belief.shape, belief.rate / (belief.rate + exposure))
        return {"total": tails.Tails(law.cdf(events), law.sf(events - 1))}

    def posterior_tails(self, belief: Gamma, sample: Sample) -> dict[str, tails.Tails]:
        counts, exposure = sample[self.column], self._exposure(sample)
        return {"dispersion": dispersion.of_poisson(sample, counts, exposure)}

    def quantile_residuals(self, sample: Sample) -> Array | None:
        if not self.exposure or np.ptp(sample[self.exposure]) == 0:
            return None
        events, exposure = self.statistics(sample)
        law = scipy.stats.poisson(sample[self.exposure] * sample.per_row(events / exposure))
        return tails.mid_level(law, sample[self.column])

    def simulate(self, truths: Draws, design: Sample, rng: np.random.Generator) -> Draws:
        means = np.minimum(truths["rate"][:, None] * self._exposure(design), LARGEST_MEAN)
        return {self.column: rng.poisson(means).astype(float)}

    def log_likelihood(self, draws: Draws, rows: Sample) -> Array:
        means = self._exposure(rows)[:, None] * draws["rate"]
        return scipy.stats.poisson.logpmf(rows[self.column][:, None], means)
