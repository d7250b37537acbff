"""Models whose posterior has the same form as their prior, computed for all groups at once."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample
from bayesmake.maths.tails import Tails
from bayesmake.models.base import AnySpec
from bayesmake.models.closed_form import ClosedForm
from bayesmake.models.parametric import Parametric
from bayesmake.remarks import Remark, remark

Statistics = tuple[Array, ...]


@dataclass(frozen=True)
class ConjugateForm(ClosedForm):
    @classmethod
    def shared(cls, sample: Sample, *values: Array | float) -> Self:
        return cls(*(np.full(len(sample.labels), value, float) for value in values))

    @abstractmethod
    def is_proper(self) -> bool: ...

    @abstractmethod
    def updated(self, statistics: Statistics, weight: float = 1) -> Self:
        """The posterior, with the likelihood raised to `weight`."""

    @abstractmethod
    def tempered(self, power: float) -> Self:
        """This prior, with what it adds to the reference prior raised to a power."""


class Conjugate(Parametric[AnySpec]):
    Form: ClassVar[type[ConjugateForm]]

    @abstractmethod
    def closed_prior(self) -> Any: ...

    @abstractmethod
    def statistics(self) -> Statistics:
        """Each group's sufficient statistics."""

    @abstractmethod
    def simulate_statistics(
        self, truths: Values, size: int, rng: np.random.Generator
    ) -> Statistics:
        """For each truth, those of `size` new rows like these."""

    @abstractmethod
    def prior_tails(self) -> dict[str, Tails]:
        """For each group, how surprising the rows are under the prior; by statistic."""

    @abstractmethod
    def posterior_tails(self) -> dict[str, Tails]: ...

    def closed_form(self, fields: Values) -> ConjugateForm:
        return self.Form(**fields)

    def closed_posterior(self) -> Any:
        return self.closed_prior().updated(self.statistics())

    def draw_prior(self, rng: np.random.Generator, size: int) -> Values:
        prior = self.closed_prior()
        return prior.draw(rng, size) if prior.is_proper() else {}


def total_in_turn(values: Array, size: int) -> float:
    """The sum of `size` values taken from these in turn."""
    rounds, rest = divmod(size, len(values))
    return float(rounds * values.sum() + values[:rest].sum())


def without_spread(sample: Sample, column: str, keys: list[str]) -> list[Remark | None]:
    """The obstacles for a model that learns the spread from the data, unless `keys` give it."""
    return [
        remark("one row" if n == 1 else "no spread", column=column, n=int(n), value=low, keys=keys)
        if low == high
        else None
        for n, low, high in zip(sample.counts, *sample.extremes(column), strict=True)
    ]
