"""A `Spec` is a model's keys in the config. Bound to rows and a prior, it gives a `Model`.

What a model can do beyond this, such as simulate, is in `abilities`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample
from bayesmake.data.selection import BadCells, Columns, DataFile
from bayesmake.fields import Settings, Text
from bayesmake.remarks import Remark


class Parameter(NamedTuple):
    meaning: str
    unit: str = ""
    """`{}` stands for the unit of the measurements."""
    headline: bool = False
    nuisance: bool = False
    is_centre: bool = False
    """Whether it is the centre of the data, so that the two can share an axis."""
    is_discrete: bool = False

    def in_unit(self, unit: str | None) -> str:
        return self.unit.format(unit) if unit else ""


class Spec(Settings):
    Prior: ClassVar[type[Settings]]
    Model: ClassVar[type["Model[Any]"]]
    engines: ClassVar[tuple[str, ...]]

    @abstractmethod
    def parameters(self) -> dict[str, Parameter]:
        """In the order in which tables list them; empty if they depend on the data."""

    @abstractmethod
    def responses(self) -> list[str]:
        """The columns whose values the model explains."""

    def table_columns(self) -> Columns:
        return Columns(self.responses())

    def bad_cells(self, sample: Sample) -> Iterable[BadCells]:
        return ()

    def read(self, file: DataFile) -> Sample:
        from bayesmake.data.prepare import read_sample  # Planning a run needs no file reader.

        return read_sample(file, self.table_columns(), self.bad_cells)

    def check_prior(self, prior: Any) -> None:
        """Raises UserError if the prior does not suit the model's other keys."""

    def engines_for(self, prior: Any) -> tuple[str, ...]:
        """Those that can fit it under this prior, the default first."""
        return self.engines

    def own_tables(self) -> list[str]:
        """Tables that only this model has."""
        return []

    def bind(self, rows: Sample, prior: Any) -> "AnyModel":
        """`prior` is an instance of `Prior`, or None for the default."""
        return self.Model(self, rows, prior)


class OneColumnSpec(Spec):
    column: Text
    """The column of values."""

    def responses(self) -> list[str]:
        return [self.column]


AnySpec = TypeVar("AnySpec", bound=Spec)


@dataclass(frozen=True)
class Model(ABC, Generic[AnySpec]):
    """Its rows may hold many groups. A method that does not speak of groups needs a single one."""

    spec: AnySpec
    rows: Sample
    prior: Any

    @abstractmethod
    def equations(self) -> list[str]:
        """The likelihood and the prior, written out."""

    def parameters(self) -> dict[str, Parameter]:
        """Empty if only a fit can tell."""
        return self.spec.parameters()

    def labels(self) -> dict[str, list[list[str]]]:
        """Of its draws."""
        return {}

    def obstacles(self) -> list[Remark | None]:
        """For each group, why it cannot be fitted."""
        return [None] * len(self.rows.labels)

    def remarks(self) -> list[Remark]:
        return []

    def has_stated_prior(self, parameters: Iterable[str]) -> bool:
        """Whether the user chose their prior, without the data, as a Bayes factor requires."""
        return self.prior is not None

    def observed(self) -> Values:
        return {column: self.rows[column] for column in self.spec.responses()}

    @property
    def label(self) -> str:
        return self.rows.labels[0]

    def with_rows(self, rows: Sample) -> Self:
        return replace(self, rows=rows)

    def with_responses(self, responses: Values) -> Self:
        return self.with_rows(replace(self.rows, columns=self.rows.columns | responses))

    def group(self, index: int) -> Self:
        return self.with_rows(self.rows.group(index))

    def groups(self) -> Iterator[Self]:
        return map(self.with_rows, self.rows.groups())


AnyModel = Model[Any]


def whole_and_not_negative(values: Array, column: str) -> BadCells:
    return BadCells(column, (values < 0) | (values != np.floor(values)), "a count (0, 1, 2, ...)")
