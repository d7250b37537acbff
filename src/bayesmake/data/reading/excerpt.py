"""The first and last rows of a table, with all their cells: where summaries are looked for."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bayesmake.arrays import Array
from bayesmake.data.reading.arrays import strings
from bayesmake.data.reading.cells import is_missing, printed_number
from bayesmake.data.reading.decimal_mark import marks_shown
from bayesmake.data.reading.numbers import NumberReader
from bayesmake.data.reading.table import Batch, Record, Source, Table

END_ROWS = 500
FIRST_COLUMNS = 30
CHUNK = 2**15


@dataclass(frozen=True)
class Excerpt:
    """Arrays have a row for each record, and a column for each of `columns`."""

    records: list[Record]
    kept: NDArray[np.bool_]
    columns: list[list[str]]  # a missing value is ''
    analysed: dict[str, int]  # which of `columns` hold the requested numbers
    values: Array  # NaN where there is no number
    steps: Array  # the place of the last printed digit
    seam: int | None  # in a long table, the first record after the rows that are not here
    omitted: Array  # their count, mean and sum of squared deviations; NaN where not known


class Ends:
    """Holds on to the batches at both ends as they pass."""

    def __init__(self) -> None:
        self.head: list[Record] = []
        self.head_kept: list[bool] = []
        self.tail: deque[tuple[Batch, NDArray[np.bool_]]] = deque()

    def add(self, batch: Batch, keep: NDArray[np.bool_]) -> None:
        if wanted := END_ROWS - len(self.head):
            self.head += batch.records(slice(wanted))
            self.head_kept += keep[:wanted].tolist()
        self.tail.append((batch, keep))
        while sum(len(keep) for _, keep in self.tail) - len(self.tail[0][1]) >= END_ROWS:
            self.tail.popleft()

    def excerpt(self, source: Source, table: Table, readers: Mapping[str, NumberReader]) -> Excerpt:
        tail: list[Record] = []
        tail_kept: list[bool] = []
        for batch, keep in reversed(self.tail):
            if wanted := min(END_ROWS, table.rows_read - len(self.head)) - len(tail):
                tail[:0] = batch.records(slice(-wanted, None))
                tail_kept[:0] = keep[-wanted:].tolist()
        records = self.head + tail
        width = min(max(len(record.cells) for record in records), FIRST_COLUMNS)
        positions = sorted({*range(width), *source.positions.values()})
        analysed = {name: positions.index(source.positions[name]) for name in readers}
        reader_at = {analysed[name]: reader for name, reader in readers.items()}
        columns, numbers = [], []
        for index, at in enumerate(positions):
            cells = [row.cells[at] if at < len(row.cells) else "" for row in records]
            parsed = _parse(cells, reader_at.get(index))
            columns.append([cell if cell in parsed else "" for cell in cells])
            numbers.append([parsed.get(cell, (np.nan, np.nan)) for cell in cells])
        values, steps = np.transpose(numbers)

        is_whole = len(records) == table.rows_read
        omitted = np.full((3, len(positions)), 0.0 if is_whole else np.nan)
        for name, column in ({} if is_whole else table.numbers).items():
            middle = column[sum(self.head_kept) : len(column) - sum(tail_kept)]
            omitted[:, analysed[name]] = _moments(middle)
        kept, seam = np.array(self.head_kept + tail_kept), None if is_whole else len(self.head)
        return Excerpt(records, kept, columns, analysed, values, steps, seam, omitted)


def _parse(cells: list[str], reader: NumberReader | None) -> dict[str, tuple[float, float]]:
    """The value and step of each distinct cell that is neither missing nor a limit such as <5."""
    distinct = [
        cell for cell in set(cells) if not (is_missing(cell) or cell.startswith(("<", ">")))
    ]
    mark = (reader and reader.mark) or next(iter(marks_shown(strings(distinct))), ".")
    parsed = {}
    for cell in distinct:
        number = printed_number(cell, mark)
        if number is None or abs(number.adjusted()) > 100:
            parsed[cell] = (np.nan, np.nan)
        elif not (reader and float(number) in reader.missing_numbers):
            parsed[cell] = (float(number), 10.0 ** int(number.as_tuple().exponent))
    return parsed


def _moments(values: Array) -> tuple[int, float, float]:
    with np.errstate(over="ignore", invalid="ignore"):
        mean = values.mean() if len(values) else 0.0
        chunks = (values[start : start + CHUNK] - mean for start in range(0, len(values), CHUNK))
        return len(values), mean, sum(np.square(chunk).sum() for chunk in chunks)
