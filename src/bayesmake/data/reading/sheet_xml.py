"""What calamine does not tell about a sheet, and would otherwise pass for empty cells."""

import html
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from bayesmake.errors import UserError

MAX_SHEET_CELLS = 10**8
XLSX_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
# A formula whose saved result is empty text has t="str" and an empty <v>.
XLSX_UNSAVED_RESULT = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b[^>]*?(?:/>|>([^<]*)</f>)(<v ?/>|<v></v>)?</c>'
)
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Cell = tuple[int, int]  # row and column, from zero
Formulas = dict[Cell, str]
Merges = list[tuple[Cell, Cell]]


def inspect_sheet(path: Path, title: str, name: str) -> tuple[Formulas, Merges | None]:
    """Formulas saved without a result (xlsx), and merged cells where calamine has none (ods)."""
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            return {}, _ods_merges(archive.read("content.xml"), title)
        if "xl/workbook.xml" not in archive.namelist():
            return {}, None
        xml = archive.read(_xlsx_part(archive, title))
    _check_extent(xml, f"{name}, sheet '{title}'")
    formulas = {
        (int(row) - 1, _column_index(letters)): "=" + html.unescape(formula.decode())
        for letters, row, attributes, formula, result in XLSX_UNSAVED_RESULT.findall(xml)
        if not (result and b't="str"' in attributes)
    }
    return formulas, None


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return f"{letters}{row + 1}"


def _column_index(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(letters[::-1])) - 1


def _xlsx_part(archive: zipfile.ZipFile, title: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    link_ids = {
        sheet.get("name"): value
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    return "xl/" + targets[link_ids[title]].lstrip("/").removeprefix("xl/")


def _check_extent(xml: bytes, place: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust the memory."""
    columns, last_row = set(), b"0"
    for cell in XLSX_CELL.finditer(xml):
        columns.add(cell[1])
        last_row = cell[2]
    width = max(map(_column_index, columns), default=0) + 1
    if width * int(last_row) > MAX_SHEET_CELLS:
        raise UserError(
            f"{place} reaches to {cell_name(int(last_row) - 1, width - 1)}, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save the data as CSV."
        )


def _ods_merges(xml: bytes, title: str) -> Merges:
    if b"number-rows-spanned" not in xml:
        return []
    tables = ElementTree.fromstring(xml).iter(f"{ODS_TABLE}table")
    table = {table.get(f"{ODS_TABLE}name"): table for table in tables}[title]
    merges, top = [], 0
    for row in table.iter(f"{ODS_TABLE}table-row"):
        at = 0
        for cell in row:
            if (height := int(cell.get(f"{ODS_TABLE}number-rows-spanned", 1))) > 1:
                merges.append(((top, at), (top + height - 1, at)))
            at += int(cell.get(f"{ODS_TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{ODS_TABLE}number-rows-repeated", 1))
    return merges
