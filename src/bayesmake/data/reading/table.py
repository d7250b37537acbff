"""What a caller asks for and gets, and what each file format supplies in between."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bayesmake.data.origin import Remarks

Row = list[str]
Lines = range | NDArray[np.int64]  # as an editor counts them; for a sheet or Parquet, its rows


@dataclass(frozen=True)
class Request:
    numbers: Sequence[str] = ()
    labels: Sequence[str] = ()
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    booleans: Sequence[str] = ()  # those of `numbers` in which TRUE/FALSE and yes/no mean 1/0
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: Sequence[str] | Mapping[str, Sequence[str]] | None = None
    lines: Sequence[int] | None = None  # the first and last of the data
    is_all_data: bool = False  # so that no row is taken for a summary
    either: Sequence[str] = ()  # numbers or labels, as their cells show
    limits: Sequence[str] = ()  # those of `numbers` in which <0.05 and >100 may stand
    counts: Sequence[str] = ()  # a row in which all of these are 0, as in 0 of 0, has no value

    @property
    def text_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.labels, *self.where, *self.either]))

    @property
    def possible_numbers(self) -> list[str]:
        return [*self.numbers, *self.either]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.numbers, *self.text_columns]))


class Labels(NamedTuple):
    codes: NDArray[np.int32]
    names: list[str]  # in order of first appearance


class Record(NamedTuple):
    """A row that is not blank. A quoted cell may take it over several lines."""

    first_line: int
    last_line: int
    cells: Row


@dataclass(frozen=True)
class Table:
    numbers: dict[str, NDArray[np.float64]]
    labels: dict[str, Labels]
    sides: dict[str, NDArray[np.int8]]  # of `limits`: +1 for >100, -1 for <0.05, and otherwise 0
    vouched_for: list[str]  # the columns for which data.missing is []
    rows_read: int
    rows_excluded: int
    rows_missing: int
    first_missing_lines: list[int]
    remarks: Remarks
    _kept: list[tuple[Lines, NDArray[np.bool_]]] = field(repr=False)
    _place: Callable[[int, str], str] = field(repr=False)

    def lines(self) -> NDArray[np.int64]:
        """The line on which each kept row starts."""
        return np.concatenate([picked(lines, keep) for lines, keep in self._kept])

    def locate(self, row: int, column: str) -> str:
        """Where a kept row's cell stands in the file."""
        return self._place(int(self.lines()[row]), column)


def picked(lines: Lines, keep: NDArray[np.bool_]) -> NDArray[np.int64]:
    return np.flatnonzero(keep) + lines.start if isinstance(lines, range) else lines[keep]


class Batch(NamedTuple):
    """Consecutive rows, none of them blank. Text is stripped, and an empty cell is ''."""

    lines: Lines
    numbers: dict[str, pa.Array]  # text or float64
    labels: dict[str, pa.Array]
    records: Callable[[slice], list[Record]]  # some of the rows, with every column


class Source(Protocol):
    name: str
    header: Row
    positions: dict[str, int]  # of the requested columns
    sample: list[Row]  # text cells of the first rows, which may show the decimal mark
    has_semicolons: bool  # between its columns, as where the decimal mark is a comma
    summary_formulas: Sequence[int]  # lines where a requested number sums up its own column
    remarks: Remarks

    def for_request(self, request: Request) -> "Source":
        """The same file, with the same columns asked for in another way."""

    def batches(self) -> Iterator[Batch]: ...

    def place(self, line: int, column: str) -> str: ...
