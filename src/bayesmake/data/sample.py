"""The rows that a model sees, sorted by group, and the file that holds them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from bayesmake.arrays import Array, evenly_spaced
from bayesmake.data.origin import Origin, ProgramData

BLOCK = 2**15


def label_column(name: str) -> str:
    """Where a sample keeps a column of labels, as positions in `levels[name]`."""
    return f"{name} (label)"


class Moments(NamedTuple):
    n: Array
    mean: Array
    squares: Array
    """The sum of squared deviations from the mean."""


class _Header(BaseModel, defer_build=True, ser_json_inf_nan="constants"):
    labels: list[str]
    counts: list[int]
    levels: dict[str, list[str]]
    origin: Origin
    program: ProgramData | None
    constants: dict[str, list[float]] = {}


@dataclass(frozen=True)
class Sample:
    columns: dict[str, Array]
    labels: list[str]
    """One for each group; an analysis without groups has the single label ""."""
    counts: Array
    levels: dict[str, list[str]] = field(default_factory=dict)
    """The labels of each column of labels, over all groups."""
    origin: Origin = field(default_factory=Origin)
    program: ProgramData | None = None
    constants: dict[str, list[float]] = field(default_factory=dict)
    """Those of a formula's scale() and poly(), over all groups."""

    @classmethod
    def of(cls, **columns: Any) -> Self:
        arrays = {name: np.asarray(values, float) for name, values in columns.items()}
        return cls(arrays, [""], np.array([len(next(iter(arrays.values())))]))

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def has_groups(self) -> bool:
        return self.labels != [""]

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def positions(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.labels)}

    def group(self, index: int) -> Self:
        rows = slice(self.starts[index], self.starts[index] + self.counts[index])
        return self._part(rows, [self.labels[index]], self.counts[index : index + 1])

    def groups(self) -> Iterator[Self]:
        return map(self.group, range(len(self.labels)))

    def only(self, kept: Array) -> Self:
        """The groups for which `kept` is true."""
        if kept.all():
            return self
        labels = [label for label, keep in zip(self.labels, kept, strict=True) if keep]
        return self._part(np.repeat(kept, self.counts), labels, self.counts[kept])

    def first(self, size: str | int) -> Self:
        """The first rows of each group."""
        if size == "all" or int(size) >= self.counts.max():
            return self
        counts = np.minimum(self.counts, int(size))
        skipped = self.starts - (np.cumsum(counts) - counts)
        return self._part(np.arange(counts.sum()) + np.repeat(skipped, counts), self.labels, counts)

    def take(self, rows: Array) -> Self:
        """These rows of a single group."""
        return self._part(rows, self.labels, np.array([len(rows)]))

    def blocks(self, size: int) -> Iterator[Self]:
        for start in range(0, self.size, size):
            yield self.take(np.arange(start, min(start + size, self.size)))

    def thinned(self, most: int) -> Self:
        return self.take(evenly_spaced(self.size, most))

    def _part(self, rows: Any, labels: list[str], counts: Array) -> Self:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, columns=columns, labels=labels, counts=counts)

    def total(self, values: Array, combine: np.ufunc = np.add) -> Array:
        """A value for each row, combined into one for each group."""
        return combine.reduceat(values, self.starts)

    def extremes(self, column: str) -> tuple[Array, Array]:
        """Each group's lowest and highest value."""
        return self.total(self[column], np.minimum), self.total(self[column], np.maximum)

    def per_row(self, values: Array) -> Array:
        """A value for each group, ready to be combined with its rows."""
        return values if len(self.labels) == 1 else np.repeat(values, self.counts)

    def central_sums(self, column: str, centre: Array, *powers: int) -> list[Array]:
        """For each power, each group's sum of (value - centre) ** power."""
        sums = np.zeros((len(powers), len(self.labels)))
        # Blocks that fit the processor's cache are several times faster than whole columns.
        for start in range(0, self.size, BLOCK):
            values = self[column][start : start + BLOCK]
            first, last = np.searchsorted(self.starts, [start + 1, start + len(values)])
            groups = slice(first - 1, last)
            edges = np.maximum(self.starts[groups] - start, 0)
            deviations = values - np.repeat(centre[groups], np.diff(edges, append=len(values)))
            for row, power in zip(sums, powers, strict=True):
                row[groups] += np.add.reduceat(reduce(np.multiply, [deviations] * power), edges)
        return list(sums)

    def moments(self, column: str) -> Moments:
        if column not in self._moments:
            # Two passes from a shifted origin keep the digits that 10000000.1 and .2 differ in.
            origin = self[column][self.starts]
            mean = origin + self.central_sums(column, origin, 1)[0] / self.counts
            residual, squares = self.central_sums(column, mean, 1, 2)
            squares = np.maximum(squares - residual**2 / self.counts, 0)
            self._moments[column] = Moments(self.counts, mean, squares)
        return self._moments[column]

    @cached_property
    def _moments(self) -> dict[str, Moments]:
        return {}

    def save(self, path: Path) -> None:
        header = _Header(**vars(self) | {"counts": self.counts.tolist()})
        table = pa.table(self.columns, metadata={"bayesmake": header.model_dump_json()})
        with pa.ipc.new_file(str(path), table.schema) as writer:
            writer.write_table(table)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Maps the file, so a stage pays only for the rows that it touches."""
        table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
        header = _Header.model_validate_json(table.schema.metadata[b"bayesmake"])
        columns = {name: table[name].to_numpy() for name in table.column_names}
        return cls(
            columns,
            header.labels,
            np.array(header.counts),
            header.levels,
            header.origin,
            header.program,
            header.constants,
        )
