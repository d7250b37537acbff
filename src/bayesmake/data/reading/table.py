"""What a caller asks for and gets, and what each file format supplies in between."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

CLOSING_ROWS = 10


@dataclass(frozen=True)
class Request:
    numbers: Sequence[str] = ()
    labels: Sequence[str] = ()
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    booleans: Sequence[str] = ()  # those of `numbers` in which TRUE/FALSE and yes/no mean 1/0
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    @property
    def text_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.labels, *self.where]))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.numbers, *self.text_columns]))


class Labels(NamedTuple):
    codes: NDArray[np.int32]
    names: list[str]  # in order of first appearance


@dataclass(frozen=True)
class Table:
    numbers: dict[str, NDArray[np.float64]]
    labels: dict[str, Labels]
    rows_read: int
    rows_excluded: int
    rows_missing: int
    _kept: NDArray[np.bool_] = field(repr=False)
    _place: Callable[[int, str], str] = field(repr=False)

    def locate(self, row: int, column: str) -> str:
        """Where a kept row's cell stands in the file, which is read again to find out."""
        return self._place(int(np.flatnonzero(self._kept)[row]), column)


class Batch(NamedTuple):
    """Consecutive rows, none of them blank. Text is stripped, and an empty cell is ''."""

    size: int
    numbers: dict[str, pa.Array]  # text or float64
    labels: dict[str, pa.Array]
    closing_rows: Callable[[], list[list[str]]]  # the last CLOSING_ROWS, with every column


class Source(Protocol):
    name: str
    sample: list[str]  # text cells of the first rows, which may show the decimal mark
    points_may_group: bool  # whether 1.704 alone could be 1704

    def batches(self) -> Iterator[Batch]: ...

    def place(self, row: int, column: str) -> str: ...
