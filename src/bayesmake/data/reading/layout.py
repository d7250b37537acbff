"""Work out from the first lines of a text file how its table is laid out."""

import csv
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import NamedTuple

from bayesmake.data.reading.cells import is_value
from bayesmake.data.reading.header import find_header, missing_column
from bayesmake.data.reading.table import Record, Request, Row

SEPARATORS = ",\t;| "  # in order of preference; a space stands for any run of spaces and tabs


class Layout(NamedTuple):
    separator: str
    header: Row
    header_line: int  # its last, if a name holds a line break
    title_lines: list[int]
    first_rows: list[Record]
    has_row_names: bool
    named: int  # cells up to the header's last name
    width: int  # cells in a usual row

    def fits(self, row: Row) -> bool:
        """Rows may differ from the header by a trailing separator, but only if most of them do:
        in a single row, the extra cell may come from an unquoted 1,704."""
        return len(row) == len(self.header) or (
            len(row) in (self.named, self.width) and not any(row[self.named :])
        )

    @property
    def agreement(self) -> float:
        return sum(self.fits(row.cells) for row in self.first_rows) / max(len(self.first_rows), 1)


def records(
    lines: Iterable[str], separator: str, first_line: int, *, strict: bool = False
) -> Iterator[Record]:
    """The rows that are not blank."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    above = previous_line = first_line - 1
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield Record(previous_line + 1, above + reader.line_num, cells)
        previous_line = above + reader.line_num


def find_layout(lines: dict[int, str], name: str, request: Request) -> Layout:
    """The separator is the one that yields the requested names, and rows that fit them."""
    start = min(lines, default=1)
    splits = {mark: list(records(lines.values(), mark, start)) for mark in SEPARATORS}

    def splits_most_rows(separator: str) -> bool:
        return 2 * sum(len(row.cells) > 1 for row in splits[separator]) > len(splits[separator])

    likeliest = next(filter(splits_most_rows, "\t;|, "), ",")
    layouts = [
        layout
        for separator, split in splits.items()
        if (layout := _layout(lines, separator, split, request))
        # Any sentence splits at its spaces, so that alone proves nothing.
        and (separator != " " or likeliest == " " or layout.agreement >= 0.5)
    ]
    if len(layouts) > 1:
        # A note under the table may hold the names as words, with a line or two that fit them.
        counts = [_count_rows_of_values(layout) for layout in layouts]
        layouts = [it for it, n in zip(layouts, counts, strict=True) if 2 * n >= max(counts)]
    if layouts:
        return max(layouts, key=lambda it: (it.agreement, it.header_line, it.has_row_names))
    raise missing_column(_above_data(splits[likeliest], request), request, name)


def _count_rows_of_values(layout: Layout) -> int:
    return sum(layout.fits(cells) and any(map(is_value, cells)) for *_, cells in layout.first_rows)


def _above_data(split: list[Record], request: Request) -> list[Row]:
    return [row.cells for row in split if not request.lines or row.last_line < request.lines[0]]


def _layout(
    lines: dict[int, str], separator: str, split: list[Record], request: Request
) -> Layout | None:
    index = find_header(_above_data(split, request), request)
    if index is None:
        return None
    top, *below = split[index:]
    if request.lines:
        below = [row for row in below if row.first_line >= request.lines[0]]
    header, rows = list(top.cells), [record.cells for record in below]
    if separator == " " and header[0] == "#" and rows and len(rows[0]) < len(header):
        del header[0]

    # R writes no name above its row names. Unless they are quoted, or stand clear to the left
    # of the header, the extra cell could as well be half of a number with a decimal comma.
    header_text = lines[top.first_line]
    indent = len(header_text) - len(header_text.lstrip(" ")) if separator == " " else 0
    has_row_names = any(row[-1] for row in rows) and all(
        len(row.cells) == len(header) + 1
        and (
            lines[row.first_line].startswith(f'"{row.cells[0]}"{separator}')
            or len(row.cells[0]) < indent
        )
        for row in below
    )
    header = [""] * has_row_names + header
    named = max(at for at, name in enumerate(header, start=1) if name)
    width = max(named, mode(map(len, rows or [header])))
    titles = [row.first_line for row in split[:index]]
    return Layout(separator, header, top.last_line, titles, below, has_row_names, named, width)
