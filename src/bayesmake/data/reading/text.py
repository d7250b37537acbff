"""Cells of a CSV, TSV or space-aligned file, read a block at a time to keep memory small."""

import csv
import io
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bayesmake.data.origin import Remarks
from bayesmake.data.reading.arrays import filled, select, strings
from bayesmake.data.reading.header import HEAD_ROWS, column_positions
from bayesmake.data.reading.irregular import IrregularLines, has_odd_quotes
from bayesmake.data.reading.layout import find_layout, records
from bayesmake.data.reading.margins import MOST_NOTES, as_text, count_heading_rows, count_notes
from bayesmake.data.reading.table import Batch, Lines, Record, Request, picked
from bayesmake.errors import UserError

BLOCK_CHARACTERS = 2**20
LONGEST_LINE = 2**24


class TextSource:
    summary_formulas: Sequence[int] = ()

    def __init__(self, path: Path, name: str, request: Request) -> None:
        self.path, self.name, self.request = path, name, request
        self.encoding = request.encoding or _detect_encoding(path, name)
        self.first_line, self.last_line = request.lines or (1, sys.maxsize)
        with self._open() as file:
            self.layout = layout = find_layout(self._head(file), name, request)
        self.header = layout.header
        self.positions = column_positions(
            self.header, request, f"{name}, line {layout.header_line}"
        )
        self.numbers = [self.positions[column] for column in request.possible_numbers]
        self.has_semicolons = layout.separator == ";" and layout.named > 1
        self.sample = [row.cells for row in layout.first_rows]
        self.remarks = Remarks(encoding=self.encoding)
        if not request.lines:
            headings = layout.first_rows[: count_heading_rows(layout.first_rows, self.numbers)]
            self.first_line = (headings[-1].last_line if headings else layout.header_line) + 1
            self.remarks.title_lines = layout.title_lines
            self.remarks.skipped = {row.first_line: as_text(row) for row in headings}

    def for_request(self, request: Request) -> "TextSource":
        return TextSource(self.path, self.name, replace(request, encoding=self.encoding))

    def batches(self) -> Iterator[Batch]:
        wanted = sorted(set(self.positions.values()))
        irregular = IrregularLines(self, self.layout, self.request)
        for block, lines in self._blocks():
            split = (
                None if irregular.is_needed(block) else self._split_regular(block, lines, wanted)
            )
            if split is None:
                rows = irregular.split(block, lines.start)
                starts = np.array([row.first_line for row in rows], dtype=np.int64)
                split = starts, [strings(row.cells[at] for row in rows) for at in wanted]
            columns = dict(zip(wanted, split[1], strict=True))
            if len(split[0]):
                yield Batch(
                    split[0],
                    {name: columns[self.positions[name]] for name in self.request.numbers},
                    {name: columns[self.positions[name]] for name in self.request.text_columns},
                    partial(self._records, block, lines.start, split[0]),
                )

    def place(self, line: int, column: str) -> str:
        return f"{self.name}, line {line}, column '{column}'"

    def _head(self, file: TextIO) -> dict[int, str]:
        """The lines around the start of the data, by number."""
        head, size = {}, 0
        numbered = enumerate(iter(partial(file.readline, LONGEST_LINE), ""), start=1)
        stop = min(self.first_line - 1 + HEAD_ROWS, self.last_line)
        for number, line in islice(numbered, max(self.first_line - 1 - HEAD_ROWS, 0), stop):
            head[number] = line.removeprefix("\ufeff")
            size += len(line) * (number >= self.first_line)
            if size > 2**20:
                break
        if self.request.lines and self.first_line not in head:
            raise UserError(f"{self.name} ends before line {self.first_line} (data.lines).")
        return head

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

    def _blocks(self) -> Iterator[tuple[str, range]]:
        """The text of the data, and the lines that each part of it covers."""
        start = self.first_line
        with self._open() as file:
            for _ in range(start - 1):
                file.readline()
            following = _next_block(file)
            while following and start <= self.last_line:
                block, following = following, _next_block(file)
                if len(following) < BLOCK_CHARACTERS:
                    # Notes are told from the rows above them, so the last block is never short.
                    block, following = block + following, ""
                    if not self.request.lines:
                        block = self._without_notes(block, start)
                count = _count_lines(block)
                if start + count - 1 > self.last_line:
                    count = self.last_line - start + 1
                    block = "".join(islice(io.StringIO(block), count))
                yield block, range(start, start + count)
                start += count

    def _without_notes(self, block: str, start: int) -> str:
        lines = block.rstrip().rsplit("\n", 2 * MOST_NOTES)
        above = lines.pop(0) + "\n" if len(lines) > 2 * MOST_NOTES else ""
        if has_odd_quotes(above):
            return block
        start += _count_lines(above)
        rows = list(records((line + "\n" for line in lines), self.layout.separator, start))
        whole = [row._replace(cells=[" ".join(row.cells)]) for row in rows]
        # Spaces part a note's words as well as the columns.
        if self.layout.separator == " ":
            rows = [a if self.layout.fits(a.cells) else b for a, b in zip(rows, whole, strict=True)]
        notes = rows[len(rows) - count_notes(rows, self.numbers) :]
        if not notes or any(note.last_line > note.first_line for note in notes):
            return block
        self.remarks.skipped |= {note.first_line: as_text(note) for note in notes}
        return above + "\n".join(lines[: notes[0].first_line - start])

    def _split_regular(
        self, block: str, lines: range, wanted: Sequence[int]
    ) -> tuple[Lines, list[pa.Array]] | None:
        """The wanted columns by way of Arrow, which is quick, if each line is one whole row."""
        width = self.layout.width
        spare = [] if width == len(self.header) else range(self.layout.named, width)
        read = partial(_read_columns, block, self.layout.separator, width)
        with suppress(pa.ArrowInvalid):
            columns = read([*wanted, *spare])
            beyond_header = any(filled(column).any() for column in columns[len(wanted) :])
            if beyond_header or len(columns[0]) != len(lines):
                return None
            columns = columns[: len(wanted)]
            if np.any([filled(column) for column in columns], axis=0).all():
                return lines, columns
            not_blank = np.any([filled(column) for column in read(range(width))], axis=0)
            starts = lines if not_blank.all() else picked(lines, not_blank)
            return starts, [select(column, not_blank) for column in columns]
        return None

    def _records(self, block: str, first_line: int, starts: Lines, rows: slice) -> list[Record]:
        chosen = starts[rows]
        rest = islice(re.finditer(".*\n?", block), chosen[0] - first_line, None)
        lines = (line[0] for line in rest)
        found = records(lines, self.layout.separator, int(chosen[0]))
        data = (row for row in found if row.first_line not in self.remarks.skipped)
        return list(islice(data, len(chosen)))


def _next_block(file: TextIO) -> str:
    lines = [file.read(BLOCK_CHARACTERS), file.readline()]
    # A quoted cell may hold line breaks; a lone inch mark must not swallow the file.
    inside_quotes = has_odd_quotes(lines[0]) ^ has_odd_quotes(lines[1])
    while inside_quotes and len(lines) < 1000 and (line := file.readline()):
        lines.append(line)
        inside_quotes ^= has_odd_quotes(line)
    return "".join(lines)


def _count_lines(text: str) -> int:
    # Several times faster than str.count.
    breaks = np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n"))
    return int(breaks) + (text[-1:] not in "\n")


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
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values='"' in block, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            include_columns=names, column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    columns = [column.chunk(0) if len(column) else strings([]) for column in table.columns]
    if block.isascii() and not any(mark in block for mark in ' \t"\v\f'):
        return columns
    return [pc.utf8_trim_whitespace(column) for column in columns]


def _detect_encoding(path: Path, name: str) -> str:
    """Only the first stretch that is not plain ASCII can tell encodings apart."""
    with path.open("rb") as file:
        stretches = iter(partial(file.read, 2**16), b"")
        telling = next((part for part in stretches if not part.isascii() or b"\0" in part), None)
        if telling is None:
            return "utf-8"
        telling += next(stretches, b"")
    import chardet

    encoding = chardet.detect(telling, prefer_superset=True)["encoding"]
    if not encoding:
        raise UserError(
            f"{name} is not text, a workbook (xlsx, xls, ods) or Parquet. "
            "If it is text, set data.encoding."
        )
    return encoding
