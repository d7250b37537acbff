"""Counts of events.

    count ~ Poisson(rate * exposure)    rate ~ Gamma(shape, rate)

The reference prior is Jeffreys', 1 / sqrt(rate): shape 1/2 and rate 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample
from bayesmake.data.selection import BadCells, Columns
from bayesmake.fields import Positive, Settings, Text
from bayesmake.maths import dispersion, marginals, tails
from bayesmake.models.base import OneColumnSpec, Parameter, whole_and_not_negative
from bayesmake.models.conjugate import Conjugate, ConjugateForm, Statistics, total_in_turn

JEFFREYS = 0.5
LARGEST_MEAN = 1e18  # NumPy draws Poisson counts as 64-bit integers


class GammaPrior(Settings):
    shape: Positive
    """Events that the prior is worth."""
    rate: Positive
    """Exposure that the prior is worth."""


@dataclass(frozen=True)
class Gamma(ConjugateForm):
    shape: Array
    rate: Array

    def is_proper(self) -> bool:
        return bool(np.all(self.rate > 0))

    def marginals(self) -> dict[str, marginals.Marginal]:
        return {"rate": marginals.gamma(self.shape, self.rate)}

    def draw(self, rng: np.random.Generator, size: int) -> Values:
        return {"rate": rng.standard_gamma(self.shape, size) / self.rate}

    def updated(self, statistics: Statistics, weight: float = 1) -> Self:
        events, exposure = statistics
        return type(self)(self.shape + weight * events, self.rate + weight * exposure)

    def tempered(self, power: float) -> Self:
        return type(self)(JEFFREYS + power * (self.shape - JEFFREYS), power * self.rate)


class Poisson(Conjugate["PoissonSpec"]):
    Form, measure = Gamma, "probability"

    @property
    def counts(self) -> Array:
        return self.rows[self.spec.column]

    @property
    def exposure(self) -> Array:
        return self.rows[self.spec.exposure] if self.spec.exposure else np.ones(self.rows.size)

    def equations(self) -> list[str]:
        spec, prior = self.spec, self.prior
        return [
            f"{spec.column} ~ Poisson(rate{f' × {spec.exposure}' if spec.exposure else ''})",
            f"rate ~ Gamma(shape {prior.shape:g}, rate {prior.rate:g})"
            if prior
            else "p(rate) ∝ 1 / √rate",
        ]

    def laws(self, values: Values) -> dict[str, Any]:
        means = np.minimum(values["rate"] * self.exposure, LARGEST_MEAN)
        return {self.spec.column: scipy.stats.poisson(means)}

    def closed_prior(self) -> Gamma:
        prior = self.prior
        return Gamma.shared(self.rows, *((prior.shape, prior.rate) if prior else (JEFFREYS, 0)))

    def statistics(self) -> Statistics:
        return self.rows.total(self.counts), self.rows.total(self.exposure)

    def simulate_statistics(
        self, truths: Values, size: int, rng: np.random.Generator
    ) -> Statistics:
        exposure = total_in_turn(self.exposure, size)
        return rng.poisson(np.minimum(truths["rate"] * exposure, LARGEST_MEAN)), np.array(exposure)

    def prior_tails(self) -> dict[str, tails.Tails]:
        (events, exposure), prior = self.statistics(), self.closed_prior()
        law = scipy.stats.nbinom(prior.shape, prior.rate / (prior.rate + exposure))
        return {"total": tails.Tails(law.cdf(events), law.sf(events - 1))}

    def posterior_tails(self) -> dict[str, tails.Tails]:
        return {"dispersion": dispersion.of_poisson(self.rows, self.counts, self.exposure)}

    def quantile_residuals(self) -> Array | None:
        if np.ptp(self.exposure) == 0:
            return None
        events, exposure = self.statistics()
        law = scipy.stats.poisson(self.exposure * self.rows.per_row(events / exposure))
        return tails.mid_level(law, self.counts)


class PoissonSpec(OneColumnSpec):
    """Counts of events."""

    Prior = GammaPrior
    Model = Poisson
    engines = ("exact",)

    exposure: Text | None = None
    """The column of time, area or volume that each count covers. Without it, 1."""

    def parameters(self) -> dict[str, Parameter]:
        per = f"unit of {self.exposure}" if self.exposure else "row"
        return {"rate": Parameter(f"rate of {self.column} per {per}", "{}", headline=True)}

    def table_columns(self) -> Columns:
        return Columns([self.column, self.exposure] if self.exposure else [self.column])

    def bad_cells(self, sample: Sample) -> Iterator[BadCells]:
        yield whole_and_not_negative(sample[self.column], self.column)
        if self.exposure:
            yield BadCells(self.exposure, sample[self.exposure] <= 0, "greater than 0")
