"""Cells of a CSV, TSV or space-aligned file, read a block at a time to keep memory small."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bayesmake.data.reading.arrays import filled, select, strings
from bayesmake.data.reading.header import Row, column_positions, quoted, sample_cells
from bayesmake.data.reading.layout import find_layout, records
from bayesmake.data.reading.table import CLOSING_ROWS, Batch, Request
from bayesmake.errors import UserError

BLOCK_CHARACTERS = 2**20
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp932"]


class TextSource:
    def __init__(self, path: Path, name: str, request: Request) -> None:
        self.path, self.name, self.request = path, name, request
        self.encoding = request.encoding or _detect_encoding(path, name)
        with self._open() as file:
            head = file.read(BLOCK_CHARACTERS).removeprefix("\ufeff")
            if file.read(1):
                head = head.rpartition("\n")[0] or head
            self.layout = layout = find_layout(head, name, request)
        self.positions = column_positions(
            layout.header, request, f"{name}, line {layout.header_line}"
        )
        self.sample = sample_cells(layout.first_rows, self.positions, request)
        self.points_may_group = layout.separator == ";" and layout.named > 1

    def batches(self) -> Iterator[Batch]:
        wanted = sorted(set(self.positions.values()))
        rows_above = 0
        for block in self._blocks():
            columns = dict(zip(wanted, self._split(block, wanted, rows_above), strict=True))
            size = len(columns[wanted[0]])
            if size:
                yield Batch(
                    size,
                    {name: columns[self.positions[name]] for name in self.request.numbers},
                    {name: columns[self.positions[name]] for name in self.request.text_columns},
                    partial(self._closing_rows, block, rows_above),
                )
            rows_above += size

    def place(self, row: int, column: str) -> str:
        return f"{self._line(row)}, column '{column}'"

    def _line(self, row: int) -> str:
        line = self.layout.header_line
        with self._open() as file, suppress(csv.Error):
            lines = islice(file, line, None)
            for index, record in enumerate(records(lines, self.layout.separator)):
                if index == row:
                    return f"{self.name}, line {self.layout.header_line + record.first_line}"
                line = self.layout.header_line + record.last_line
        return f"{self.name}, line {line + 1}"

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            file = self.path.open(encoding=self.encoding)
        except LookupError:
            raise UserError(
                f"{self.name}: data.encoding '{self.encoding}' is not known. "
                "Examples are utf-8, utf-16, cp1252 and shift_jis."
            ) from None
        try:
            with file:
                yield file
        except UnicodeError:
            raise UserError(
                f"{self.name} is not {self.encoding} text throughout. "
                "Set data.encoding, or save the file as UTF-8."
            ) from None
        except csv.Error:
            raise UserError(
                f'{self.name} is not a table, or has a quote (") that is never closed.'
            ) from None

    def _blocks(self) -> Iterator[str]:
        with self._open() as file:
            for _ in range(self.layout.header_line):
                file.readline()
            while block := file.read(BLOCK_CHARACTERS) + file.readline():
                # A quoted cell may hold line breaks; a lone inch mark must not swallow the file.
                lines = [block]
                inside_quotes = _has_odd_quotes(block)
                while inside_quotes and len(lines) < 1000 and (line := file.readline()):
                    lines.append(line)
                    inside_quotes ^= _has_odd_quotes(line)
                yield "".join(lines)

    def _split(self, block: str, wanted: Sequence[int], rows_above: int) -> list[pa.Array]:
        """The wanted columns of a block. Arrow is quick; `csv` copes with irregular lines."""
        separator = self.layout.separator
        odd_quoting = '"' in block and (f'{separator} "' in block or _has_odd_quotes(block))
        if separator != " " and not odd_quoting:
            with suppress(pa.ArrowInvalid):
                return self._split_regular(block, wanted)
        rows = self._split_irregular(block, rows_above)
        return [strings(row[at] for row in rows) for at in wanted]

    def _split_regular(self, block: str, wanted: Sequence[int]) -> list[pa.Array]:
        width = self.layout.width
        spare = [] if width == len(self.layout.header) else range(self.layout.named, width)
        read = partial(_read_columns, block, self.layout.separator, width)
        columns = read([*wanted, *spare])
        if any(filled(column).any() for column in columns[len(wanted) :]):
            raise pa.ArrowInvalid("a cell stands beyond the header")
        columns = columns[: len(wanted)]
        if np.any([filled(column) for column in columns], axis=0).all():
            return columns
        not_blank = np.any([filled(column) for column in read(range(width))], axis=0)
        return [select(column, not_blank) for column in columns]

    def _split_irregular(self, block: str, rows_above: int) -> list[Row]:
        rows: list[Row] = []
        separator = self.layout.separator
        try:
            for *_, cells in records(io.StringIO(block), separator, strict=_has_odd_quotes(block)):
                if not self.layout.fits(cells):
                    raise UserError(
                        f"{self._line(rows_above + len(rows))}: {quoted(separator.join(cells))} "
                        f"has {len(cells)} cell(s), but the header has {len(self.layout.header)}. "
                        "Mend or remove the line; a cell that holds the separator needs quotes."
                    )
                rows.append(cells)
        except csv.Error:
            raise UserError(
                f'{self._line(rows_above + len(rows))}: a quote (") is not closed. Mend the line.'
            ) from None
        return rows

    def _closing_rows(self, block: str, rows_above: int) -> list[Row]:
        columns = self._split(block, range(self.layout.named), rows_above)
        ends = [column[-CLOSING_ROWS:].to_pylist() for column in columns]
        return [list(row) for row in zip(*ends, strict=True)]


def _read_columns(block: str, separator: str, width: int, wanted: Sequence[int]) -> list[pa.Array]:
    """The columns, each of one chunk because the block is parsed whole."""
    data = block.encode()
    names = [str(at) for at in wanted]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=[str(at) for at in range(width)],
            block_size=len(data) + 1,
            use_threads=False,
        ),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in block),
        pyarrow.csv.ConvertOptions(
            include_columns=names, column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    columns = [column.chunk(0) if len(column) else strings([]) for column in table.columns]
    if block.isascii() and not any(mark in block for mark in ' \t"\v\f'):
        return columns
    return [pc.utf8_trim_whitespace(column) for column in columns]


def _has_odd_quotes(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 1


def _detect_encoding(path: Path, name: str) -> str:
    """Only the first stretch that is not plain ASCII can tell encodings apart."""
    with path.open("rb") as file:
        stretches = iter(partial(file.read, 2**16), b"")
        telling = next((part for part in stretches if not part.isascii() or b"\0" in part), None)
        if telling is None:
            return "utf-8"
        telling += next(stretches, b"")
    import chardet

    encoding = chardet.detect(telling, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise UserError(
            f"{name} is not text, a workbook (xlsx, xls, ods) or Parquet. "
            "If it is text, set data.encoding."
        )
    return encoding
