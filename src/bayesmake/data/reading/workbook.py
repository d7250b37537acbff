"""Cells of the one sheet of a workbook (xlsx, xls, ods) that holds the requested columns."""

import datetime
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from bayesmake.data.origin import Remarks
from bayesmake.data.reading.arrays import strings
from bayesmake.data.reading.header import (
    HEAD_ROWS,
    column_positions,
    find_header,
    folded,
    listed,
    missing_column,
    quoted,
)
from bayesmake.data.reading.margins import MOST_NOTES, as_text, count_heading_rows, count_notes
from bayesmake.data.reading.numbers import RECALCULATE
from bayesmake.data.reading.sheet_xml import MAX_SHEET_CELLS, SheetFacts, cell_name, inspect_sheets
from bayesmake.data.reading.table import Batch, Record, Request, Row
from bayesmake.errors import UserError, did_you_mean


class Formula(str):
    """A formula that was saved without its result."""


class Sheet(NamedTuple):
    title: str
    rows: dict[int, list[object]]  # those that are not blank, by their index on the sheet
    merged: set[tuple[int, int]]  # cells that repeat the one above because they are merged with it
    head: dict[int, Row]  # those in which to look for the header
    facts: SheetFacts

    def header_index(self, request: Request) -> int | None:
        found = find_header(list(self.head.values()), request)
        return None if found is None else list(self.head)[found]


class SheetSource:
    has_semicolons = False

    def __init__(self, sheet: Sheet, name: str, request: Request) -> None:
        self.name, self.request, self.sheet = f"{name}, sheet '{sheet.title}'", request, sheet
        self.file_name = name
        header = sheet.header_index(request)
        if header is None:
            raise missing_column(list(sheet.head.values()), request, self.name)
        self.header = sheet.head[header]
        self.positions = column_positions(self.header, request, self.name)
        self.remarks = Remarks(line_noun="row")
        self.summary_formulas: Sequence[int] = ()
        self.indices = [index for index in sheet.rows if index > header]
        if request.lines:
            first, last = (line - 1 for line in request.lines)
            self.indices = [index for index in self.indices if first <= index <= last]
        else:
            self.remarks.title_lines = [index + 1 for index in sheet.head if index < header]
            self._trim_margins()
        self.remarks.hidden_lines = [i + 1 for i in self.indices if i in sheet.facts.hidden_rows]
        self.rows = [sheet.rows[index] for index in self.indices]
        self.sample = [
            [cell.strip() if isinstance(cell, str) else "" for cell in row]
            for row in self.rows[:HEAD_ROWS]
        ]

    def for_request(self, request: Request) -> "SheetSource":
        return SheetSource(self.sheet, self.file_name, request)

    def batches(self) -> Iterator[Batch]:
        if self.rows:
            yield Batch(
                np.array(self.indices) + 1,
                {name: strings(self._numbers(name)) for name in self.request.numbers},
                {name: strings(self._labels(name)) for name in self.request.text_columns},
                self._records,
            )

    def place(self, line: int, column: str) -> str:
        return f"{self.name}, cell {cell_name(line - 1, self.positions[column])}, column '{column}'"

    def _records(self, rows: slice) -> list[Record]:
        return [
            Record(index + 1, index + 1, [_text(cell) for cell in self.sheet.rows[index]])
            for index in self.indices[rows]
        ]

    def _trim_margins(self) -> None:
        numbers = [self.positions[column] for column in self.request.possible_numbers]
        top, bottom = (
            self._records(slice(2 * MOST_NOTES)),
            self._records(slice(-2 * MOST_NOTES, None)),
        )
        margins = top[: count_heading_rows(top, numbers)]
        margins += bottom[len(bottom) - count_notes(bottom, numbers) :]
        self.remarks.skipped = {row.first_line: as_text(row) for row in margins}
        self.indices = [index for index in self.indices if index + 1 not in self.remarks.skipped]
        lines = {row + 1 for row, at in self.sheet.facts.summaries if at in numbers}
        # Where most rows have such a formula, it is how the data were made.
        if 2 * len(lines) <= len(self.indices):
            self.summary_formulas = sorted(lines)

    def _numbers(self, column: str) -> Iterator[str]:
        at = self.positions[column]
        for index, cells in zip(self.indices, self.rows, strict=True):
            cell = cells[at]
            if (index, at) in self.sheet.merged:
                raise UserError(
                    f"{self.place(index + 1, column)}: the cell is merged with the one above, so "
                    "it could be one reading or several. Unmerge the cells."
                )
            yield _without_decimal_mark(cell) if isinstance(cell, float) else _text(cell)

    def _labels(self, column: str) -> Iterator[str]:
        for index, cells in zip(self.indices, self.rows, strict=True):
            cell = cells[self.positions[column]]
            if isinstance(cell, Formula | CellError) and column not in self.request.either:
                advice = RECALCULATE if isinstance(cell, Formula) else "Correct or empty the cell."
                place = self.place(index + 1, column)
                raise UserError(f"{place}: {quoted(_text(cell))} is not a label. {advice}")
            yield _text(cell)


def open_sheet(path: Path, name: str, request: Request) -> SheetSource:
    try:
        sheets = _read_sheets(path, name, request)
    except (CalamineError, ParseError, ExpatError, KeyError, ValueError) as error:
        raise UserError(
            f"{name} cannot be read as a workbook ({error}). Save it again as xlsx or CSV, with "
            "no password. A zip archive must be unpacked first."
        ) from None
    holding = [sheet for sheet in sheets if sheet.header_index(request) is not None]
    if len(holding) > 1:
        raise UserError(
            f"{name}: the sheets {listed([sheet.title for sheet in holding])} all have the "
            "columns. Choose one with data.sheet."
        )
    if holding or len(sheets) == 1:
        return SheetSource((holding or sheets)[0], name, request)
    reasons = [
        missing_column(list(sheet.head.values()), request, f"Sheet '{sheet.title}'")
        for sheet in sheets[:10]
    ]
    raise UserError("\n  ".join([f"{name}: no sheet has all the columns.", *map(str, reasons)]))


def _read_sheets(path: Path, name: str, request: Request) -> list[Sheet]:
    chosen = request.sheet
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        titles = [it.name for it in book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
        wanted = [title for title in titles if chosen is None or folded(title) == folded(chosen)]
        if chosen is not None and not wanted:
            raise UserError(
                f"{name} has no sheet '{chosen}' (data.sheet). Its sheets are {listed(titles)}."
                + did_you_mean(chosen, titles)
            )
        facts = inspect_sheets(path, wanted)
        return [_read_sheet(book, title, facts[title], name, request) for title in wanted]


def _read_sheet(
    book: CalamineWorkbook, title: str, facts: SheetFacts, name: str, request: Request
) -> Sheet:
    # A sheet is loaded as a full rectangle, so one far-off cell could exhaust the memory.
    if (facts.corner[0] + 1) * (facts.corner[1] + 1) > MAX_SHEET_CELLS:
        raise UserError(
            f"{name}, sheet '{title}' reaches to {cell_name(*facts.corner)}, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save the data as CSV."
        )
    formulas, merges = facts.unsaved, facts.merges
    sheet = book.get_sheet_by_name(title, load_merged_cells=merges is None)
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = dict(enumerate(values))
    width = max([*map(len, values[:1]), *(at + 1 for _, at in formulas)], default=0)
    for (index, at), formula in formulas.items():
        row = grid.setdefault(index, [])
        row += [""] * (width - len(row))
        row[at] = Formula(formula)
    rows = {
        index: row + [""] * (width - len(row))
        for index, row in sorted(grid.items())
        if float in map(type, row) or any(map(_text, row))
    }
    merged = set()
    for (top, at), (bottom, _) in sheet.merged_cell_ranges if merges is None else merges:
        if top in rows and at < width and rows[top][at] != "":
            for index in filter(rows.__contains__, range(top + 1, min(bottom + 1, len(values)))):
                rows[index][at] = rows[top][at]
                merged.add((index, at))
    above = [i for i in rows if i + 1 < request.lines[0]][-HEAD_ROWS:] if request.lines else rows
    head = {index: [_text(cell) for cell in rows[index]] for index in islice(above, HEAD_ROWS)}
    return Sheet(title, rows, merged, head, facts)


def _text(cell: object) -> str:
    """The cell as a spreadsheet would save it in a CSV file."""
    match cell:
        case bool():
            return str(cell).upper()
        case float():
            return repr(cell).removesuffix(".0")
        case CellError():
            return cell.value
        case datetime.datetime():
            return str(cell).removesuffix(" 00:00:00")
    return str(cell).strip()


def _without_decimal_mark(number: float) -> str:
    """1.704 as 1704e-3, which is the same number whichever mark the text cells beside it use."""
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
