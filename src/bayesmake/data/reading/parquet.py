"""Cells of a Parquet file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bayesmake.data.fetch import check_file_size
from bayesmake.data.origin import Remarks
from bayesmake.data.reading.arrays import strings
from bayesmake.data.reading.header import column_positions, find_header, missing_column
from bayesmake.data.reading.table import Batch, Record, Request, Row
from bayesmake.errors import UserError


class ParquetSource:
    has_semicolons = False
    summary_formulas: Sequence[int] = ()

    def __init__(self, path: Path, name: str, request: Request) -> None:
        self.path, self.name, self.request = path, name, request
        self.sample: list[Row] = []
        self.remarks = Remarks(line_noun="row")
        self.file = pq.ParquetFile(path)
        header = self.file.schema_arrow.names
        if find_header([header], request) is None:
            raise missing_column([header], replace(request, lines=None), name)
        positions = column_positions(header, request, name)
        # Any text column may hold the label of a row of totals.
        texts = [field.name for field in self.file.schema_arrow if _is_text(field.type)]
        self.header = list(dict.fromkeys([*(header[at] for at in positions.values()), *texts]))
        self.positions = {name: self.header.index(header[at]) for name, at in positions.items()}
        for column, at in positions.items():
            if pa.types.is_nested(kind := self.file.schema_arrow.types[at]):
                raise UserError(f"{name}: column '{column}' holds {kind}, not numbers or labels.")

        metadata = self.file.metadata
        stored = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
        check_file_size(max(stored, 8 * metadata.num_rows * len(positions)), f"{name}, unpacked,")

    def for_request(self, request: Request) -> "ParquetSource":
        return ParquetSource(self.path, self.name, request)

    def batches(self) -> Iterator[Batch]:
        first, last = self.request.lines or (1, self.file.metadata.num_rows)
        start = 1
        for whole in self.file.iter_batches(columns=self.header, use_threads=False):
            if lines := range(max(start, first), min(start + whole.num_rows, last + 1)):
                batch = whole.select(self.header).slice(lines.start - start, len(lines))
                yield Batch(
                    lines,
                    {name: _numbers(batch[self.positions[name]]) for name in self.request.numbers},
                    {
                        name: _text(batch[self.positions[name]])
                        for name in self.request.text_columns
                    },
                    partial(_records, batch, lines),
                )
            start += whole.num_rows

    def place(self, line: int, column: str) -> str:
        return f"{self.name}, row {line}, column '{column}'"


def _is_text(kind: pa.DataType) -> bool:
    stored = kind.value_type if pa.types.is_dictionary(kind) else kind
    return stored in (pa.string(), pa.large_string())


def _text(cells: pa.Array) -> pa.Array:
    is_absent = cells.is_null(nan_is_null=True)
    return pc.utf8_trim_whitespace(pc.if_else(is_absent, strings([""])[0], cells.cast(pa.string())))


def _numbers(cells: pa.Array) -> pa.Array:
    if pa.types.is_integer(cells.type) or pa.types.is_float64(cells.type):
        return cells.cast(pa.float64(), safe=False)
    if pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        # By way of the digits, so that a 32-bit 0.1 is 0.1.
        return cells.cast(pa.string()).cast(pa.float64())
    return _text(cells)


def _records(batch: pa.RecordBatch, lines: range, rows: slice) -> list[Record]:
    columns = [_text(column[rows]).to_pylist() for column in batch.columns]
    return [Record(line, line, cells) for line, *cells in zip(lines[rows], *columns, strict=True)]
