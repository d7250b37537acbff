"""Models that give each row a known law: they simulate and score rows from that law alone."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from bayesmake.arrays import Array, Values
from bayesmake.draws import Draws
from bayesmake.models.abilities import Replicates
from bayesmake.models.base import AnySpec, Model

MOST_REPLICATED_ROWS = 1_000
ROWS_AT_ONCE = 100


class Parametric(Model[AnySpec]):
    measure: ClassVar[str] = "density"

    @abstractmethod
    def draw_prior(self, rng: np.random.Generator, size: int) -> Values: ...

    @abstractmethod
    def laws(self, values: Values) -> dict[str, Any]:
        """Each response's SciPy distribution, given parameters of shape (draw, 1)."""

    def frozen(self) -> Self:
        return self

    def simulate(self, truths: Values, rng: np.random.Generator) -> Values:
        shape = len(next(iter(truths.values()))), self.rows.size
        laws = self.laws(_as_columns(truths))
        return {name: law.rvs(shape, random_state=rng).astype(float) for name, law in laws.items()}

    def replicates(
        self, draws: Draws, rng: np.random.Generator, size: int
    ) -> dict[str, Replicates]:
        design = self.rows.thinned(MOST_REPLICATED_ROWS)
        simulated = self.frozen().with_rows(design).simulate(draws.pooled(size), rng)
        return {column: Replicates(design[column], simulated[column]) for column in simulated}

    def log_likelihoods(self, draws: Draws) -> Iterator[Array]:
        frozen, values = self.frozen(), _as_columns(draws.pooled())
        for block in self.rows.blocks(ROWS_AT_ONCE):
            laws = frozen.with_rows(block).laws(values)
            yield np.sum([log_density(law, block[name]).T for name, law in laws.items()], axis=0)

    def scored(self) -> dict[str, Array | None]:
        return dict(self.observed())

    def measures(self) -> list[str]:
        return [self.measure]


def log_density(law: Any, values: Array) -> Array:
    return law.logpmf(values) if hasattr(law, "logpmf") else law.logpdf(values)


def _as_columns(values: Values) -> Values:
    return {name: draws[:, None] for name, draws in values.items()}
