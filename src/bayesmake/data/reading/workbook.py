"""Cells of the one sheet of a workbook (xlsx, xls, ods) that holds the requested columns."""

import datetime
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from bayesmake.data.reading.arrays import strings
from bayesmake.data.reading.header import (
    HEAD_ROWS,
    Row,
    column_positions,
    find_header,
    folded,
    listed,
    missing_column,
    quoted,
    sample_cells,
)
from bayesmake.data.reading.numbers import RECALCULATE
from bayesmake.data.reading.sheet_xml import cell_name, inspect_sheet
from bayesmake.data.reading.table import CLOSING_ROWS, Batch, Request
from bayesmake.errors import UserError, did_you_mean


class Formula(str):
    """A formula that was saved without its result."""


class Sheet(NamedTuple):
    title: str
    rows: dict[int, list[object]]  # those that are not blank, by their index on the sheet
    merged: set[tuple[int, int]]  # cells that repeat the one above because they are merged with it
    head: list[Row]


class SheetSource:
    points_may_group = False

    def __init__(self, sheet: Sheet, name: str, request: Request) -> None:
        self.name, self.request, self.merged = (
            f"{name}, sheet '{sheet.title}'",
            request,
            sheet.merged,
        )
        header = find_header(sheet.head, request)
        if header is None:
            raise missing_column(sheet.head, request, self.name)
        self.positions = column_positions(sheet.head[header], request, self.name)
        self.indices = list(sheet.rows)[header + 1 :]
        self.rows = [sheet.rows[index] for index in self.indices]
        typed_as_text = [
            [cell.strip() if isinstance(cell, str) else "" for cell in row]
            for row in self.rows[:HEAD_ROWS]
        ]
        self.sample = sample_cells(typed_as_text, self.positions, request)

    def batches(self) -> Iterator[Batch]:
        if self.rows:
            yield Batch(
                len(self.rows),
                {name: strings(self._numbers(name)) for name in self.request.numbers},
                {name: strings(self._labels(name)) for name in self.request.text_columns},
                lambda: [[_text(cell) for cell in row] for row in self.rows[-CLOSING_ROWS:]],
            )

    def place(self, row: int, column: str) -> str:
        cell = cell_name(self.indices[row], self.positions[column])
        return f"{self.name}, cell {cell}, column '{column}'"

    def _numbers(self, column: str) -> Iterator[str]:
        at = self.positions[column]
        for row, (index, cells) in enumerate(zip(self.indices, self.rows, strict=True)):
            cell = cells[at]
            if (index, at) in self.merged:
                raise UserError(
                    f"{self.place(row, column)}: the cell is merged with the one above, so it "
                    "could be one reading or several. Unmerge the cells."
                )
            yield _without_decimal_mark(cell) if isinstance(cell, float) else _text(cell)

    def _labels(self, column: str) -> Iterator[str]:
        for row, cells in enumerate(self.rows):
            cell = cells[self.positions[column]]
            if isinstance(cell, Formula | CellError):
                advice = RECALCULATE if isinstance(cell, Formula) else "Correct or empty the cell."
                raise UserError(
                    f"{self.place(row, column)}: {quoted(_text(cell))} is not a label. {advice}"
                )
            yield _text(cell)


def open_sheet(path: Path, name: str, request: Request) -> SheetSource:
    try:
        sheets = _read_sheets(path, name, request.sheet)
    except (CalamineError, ParseError, KeyError) as error:
        raise UserError(
            f"{name} cannot be read as a workbook ({error}). Save it again as xlsx or CSV, with "
            "no password. A zip archive must be unpacked first."
        ) from None
    holding = [sheet for sheet in sheets if find_header(sheet.head, request) is not None]
    if len(holding) > 1:
        raise UserError(
            f"{name}: the sheets {listed([sheet.title for sheet in holding])} all have the "
            "columns. Choose one with data.sheet."
        )
    if holding or len(sheets) == 1:
        return SheetSource((holding or sheets)[0], name, request)
    reasons = [
        missing_column(sheet.head, request, f"Sheet '{sheet.title}'") for sheet in sheets[:10]
    ]
    raise UserError("\n  ".join([f"{name}: no sheet has all the columns.", *map(str, reasons)]))


def _read_sheets(path: Path, name: str, chosen: str | None) -> list[Sheet]:
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        titles = [it.name for it in book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
        wanted = [title for title in titles if chosen is None or folded(title) == folded(chosen)]
        if chosen is not None and not wanted:
            raise UserError(
                f"{name} has no sheet '{chosen}' (data.sheet). Its sheets are {listed(titles)}."
                + did_you_mean(chosen, titles)
            )
        return [_read_sheet(book, title, path, name) for title in wanted]


def _read_sheet(book: CalamineWorkbook, title: str, path: Path, name: str) -> Sheet:
    formulas, merges = inspect_sheet(path, title, name) if zipfile.is_zipfile(path) else ({}, None)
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
        if any(map(_text, row))
    }
    merged = set()
    for (top, at), (bottom, _) in sheet.merged_cell_ranges if merges is None else merges:
        if top in rows and at < width and rows[top][at] != "":
            for index in filter(rows.__contains__, range(top + 1, min(bottom + 1, len(values)))):
                rows[index][at] = rows[top][at]
                merged.add((index, at))
    head = [[_text(cell) for cell in row] for row in list(rows.values())[:HEAD_ROWS]]
    return Sheet(title, rows, merged, head)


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
