"""Cells of a Parquet file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bayesmake.data.fetch import check_file_size
from bayesmake.data.reading.arrays import strings
from bayesmake.data.reading.header import column_positions, find_header, missing_column
from bayesmake.data.reading.table import CLOSING_ROWS, Batch, Request
from bayesmake.errors import UserError


class ParquetSource:
    points_may_group = False

    def __init__(self, path: Path, name: str, request: Request) -> None:
        self.name, self.request = name, request
        self.sample: list[str] = []
        self.file = pq.ParquetFile(path)
        header = self.file.schema_arrow.names
        if find_header([header], request) is None:
            raise missing_column([header], request, name)
        positions = column_positions(header, request, name)
        self.stored_names = {column: header[at] for column, at in positions.items()}
        for column, at in positions.items():
            if pa.types.is_nested(kind := self.file.schema_arrow.types[at]):
                raise UserError(f"{name}: column '{column}' holds {kind}, not numbers or labels.")

        metadata = self.file.metadata
        stored = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
        check_file_size(max(stored, 8 * metadata.num_rows * len(positions)), f"{name}, unpacked,")

    def batches(self) -> Iterator[Batch]:
        # Any text column may hold the label of a closing Total row.
        texts = [field.name for field in self.file.schema_arrow if _is_text(field.type)]
        stored = self.stored_names
        columns = list(dict.fromkeys([*stored.values(), *texts]))
        for batch in self.file.iter_batches(columns=columns, use_threads=False):
            yield Batch(
                batch.num_rows,
                {name: _numbers(batch[stored[name]]) for name in self.request.numbers},
                {name: _text(batch[stored[name]]) for name in self.request.text_columns},
                partial(_closing_rows, batch),
            )

    def place(self, row: int, column: str) -> str:
        return f"{self.name}, row {row + 1}, column '{column}'"


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_dictionary(kind) or kind in (pa.string(), pa.large_string())


def _text(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(pc.coalesce(cells.cast(pa.string()), strings([""])[0]))


def _numbers(cells: pa.Array) -> pa.Array:
    if pa.types.is_integer(cells.type) or pa.types.is_float64(cells.type):
        return cells.cast(pa.float64(), safe=False)
    if pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        # By way of the digits, so that a 32-bit 0.1 is 0.1.
        return cells.cast(pa.string()).cast(pa.float64())
    return _text(cells)


def _closing_rows(batch: pa.RecordBatch) -> list[list[str]]:
    ends = [_text(column[-CLOSING_ROWS:]).to_pylist() for column in batch.columns]
    return [list(row) for row in zip(*ends, strict=True)]
