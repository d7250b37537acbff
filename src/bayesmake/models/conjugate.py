"""Families whose posterior has the same form as their prior, computed for all groups at once."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bayesmake.arrays import Array, Draws, flattened
from bayesmake.data.sample import Sample
from bayesmake.maths.marginals import Marginal
from bayesmake.maths.tails import Tails
from bayesmake.models.base import Family, Posterior, Unavailable, row_blocks

IMPROPER = "The reference prior is improper, so it cannot be sampled or predict data."


@dataclass(frozen=True)
class Belief(ABC):
    """A prior or a posterior. Each field has a value for each group."""

    @classmethod
    def shared(cls, sample: Sample, *values: Array | float) -> Self:
        return cls(*(np.full(len(sample.labels), value, float) for value in values))

    def select(self, groups: Any) -> Self:
        return type(self)(**{name: values[groups] for name, values in vars(self).items()})

    @abstractmethod
    def is_proper(self) -> bool: ...

    @abstractmethod
    def marginals(self) -> dict[str, Marginal]: ...

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> Draws:
        """Independent draws for a single group."""

    @abstractmethod
    def tempered(self, power: float) -> Self:
        """This prior, with what it adds to the reference prior raised to a power."""


class ConjugateFamily(Family):
    Form: ClassVar[type[Belief]]
    engines: ClassVar[tuple[str, ...]] = ("exact",)

    @abstractmethod
    def believe(self, prior: Any, sample: Sample) -> Any: ...

    @abstractmethod
    def statistics(self, sample: Sample) -> tuple[Array, ...]:
        """Each group's sufficient statistics."""

    @abstractmethod
    def simulate_statistics(
        self, truths: Draws, rows: Sample, size: int, rng: np.random.Generator
    ) -> tuple[Array, ...]:
        """For each truth, those of `size` new rows like these. Call it on a frozen model."""

    @abstractmethod
    def absorb(self, belief: Any, statistics: tuple[Array, ...], weight: float = 1) -> Any: ...

    def update(self, belief: Any, sample: Sample, weight: float = 1) -> Any:
        """The posterior, with the likelihood raised to `weight`."""
        return self.absorb(belief, self.statistics(sample), weight)

    @abstractmethod
    def prior_tails(self, belief: Any, sample: Sample) -> dict[str, Tails]: ...

    @abstractmethod
    def posterior_tails(self, belief: Any, sample: Sample) -> dict[str, Tails]: ...

    @abstractmethod
    def log_likelihood(self, draws: Draws, rows: Sample) -> Array:
        """A row for each observation, a column for each draw. Call it on a frozen model."""

    def posterior(self, prior: Any, sample: Sample) -> Belief:
        belief: Belief = self.update(self.believe(prior, sample), sample)
        return belief

    def draw_prior(self, prior: Any, rows: Sample, rng: np.random.Generator, size: int) -> Draws:
        belief: Belief = self.believe(prior, rows)
        if not belief.is_proper():
            raise Unavailable(IMPROPER)
        return belief.draw(rng, size)

    def log_likelihoods(self, prior: Any, rows: Sample, fitted: Posterior) -> Iterator[Array]:
        model, _ = self.frozen(prior, rows)
        return (model.log_likelihood(flattened(fitted.draws), block) for block in row_blocks(rows))


def total_in_turn(values: Array, size: int) -> float:
    """The sum of `size` values taken from these in turn."""
    rounds, rest = divmod(size, len(values))
    return float(rounds * values.sum() + values[:rest].sum())


def without_spread(sample: Sample, column: str, remedy: str) -> list[str]:
    """The obstacle for a model that must learn the spread from the data alone."""
    lowest, highest = sample.extremes(column)
    return [
        ""
        if low < high
        else f"One row says nothing about the spread of '{column}'. Add rows, or {remedy}."
        if n == 1
        else f"All {n} values of '{column}' are {low:g}, so their spread is unknown: {remedy}."
        for n, low, high in zip(sample.counts, lowest, highest, strict=True)
    ]
