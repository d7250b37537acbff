"""What calamine does not tell about a sheet: formulas, hidden rows, its extent, merges in ods."""

import re
import zipfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

MAX_SHEET_CELLS = 10**8
COLUMN_RANGE = re.compile(r"(?<![A-Z!])([A-Z]{1,3})(\d+):\1(\d+)")
CELL_NAME = re.compile(r"(?<![\w!.:])([A-Z]{1,3})(\d+)(?![\w(:!])")
OVER_TABLE_COLUMN = re.compile(r"(?!.*(#This Row|@))[\w.]+\([\w.]+\[[^()]*\)")
ODS_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "

Cell = tuple[int, int]  # row and column, from zero
Attributes = dict[str, str]
Place = tuple[str, int]  # a cell's name may be left out: the last one given, and the cells since


@dataclass
class SheetFacts:
    unsaved: dict[Cell, str] = field(default_factory=dict)  # formulas without a result
    summaries: list[Cell] = field(default_factory=list)  # formulas over their own column
    hidden_rows: set[int] = field(default_factory=set)
    merges: list[tuple[Cell, Cell]] | None = None  # None where calamine knows them
    corner: Cell = (0, 0)  # the last row and column that hold anything


def inspect_sheets(path: Path, titles: list[str]) -> dict[str, SheetFacts]:
    facts = {title: SheetFacts() for title in titles}
    if not zipfile.is_zipfile(path):
        return facts
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            return facts | _OdsScan(archive).sheets
        if "xl/workbook.xml" not in archive.namelist():
            return facts
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        recalculates = any(
            settings.get("fullCalcOnLoad") in ("1", "true")
            for settings in book.iterfind("{*}calcPr")
        )
        parts = _xlsx_parts(archive, book)
        return {title: _XlsxScan(archive, parts[title], recalculates).facts for title in titles}


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return f"{letters}{row + 1}"


@cache
def _column_index(letters: str) -> int:
    codes = letters.upper().encode()[::-1]
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(codes)) - 1


def _column_at(place: Place) -> int:
    return _column_index(place[0].rstrip("0123456789")) + place[1]


def _summarises(formula: str, cell: Cell) -> bool:
    row, column = cell
    formula = formula.replace("$", "")
    named = CELL_NAME.findall(formula)
    rows = {int(number) for letters, number in named if _column_index(letters) == column}
    if len(rows) > 1 or formula.startswith("SUBTOTAL(") or OVER_TABLE_COLUMN.fullmatch(formula):
        return True
    return any(
        _column_index(letters) == column
        and first != last
        and not int(first) <= row + 1 <= int(last)
        for letters, first, last in COLUMN_RANGE.findall(formula)
    )


def _xlsx_parts(archive: zipfile.ZipFile, book: ElementTree.Element) -> dict[str | None, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    return {
        sheet.get("name"): "xl/" + targets[value].lstrip("/").removeprefix("xl/")
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in targets
    }


class _XlsxScan:
    """Streams a sheet. For speed, text and closing tags are heard only inside a formula's cell."""

    def __init__(self, archive: zipfile.ZipFile, part: str, recalculates: bool) -> None:
        self.facts = SheetFacts()
        self.row = -1
        self.place: Place = ("", 0)
        self.last_filled: Place | None = None  # in this row
        self.last_row = self.last_column = 0
        self.cell: Attributes = {}
        self.texts: dict[str, list[str]] = {}
        self.shared: dict[str | None, bool] = {}  # whether each shared formula is a summary
        self.formula: Attributes = {}
        self.zeros: dict[Cell, str] = {}
        self.has_results = False
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._root
        with archive.open(part) as xml:
            self.parser.ParseFile(xml)
        # Libraries that cannot calculate store 0 for every formula, and ask for a recalculation.
        if recalculates and not self.has_results:
            self.facts.unsaved |= self.zeros
        self._close_row()
        self.facts.corner = (self.last_row, self.last_column)

    def _root(self, tag: str, attributes: Attributes) -> None:
        prefix = tag.removesuffix("worksheet")
        self.tags = {prefix + name: name for name in ("row", "c", "f", "v", "is")}
        self.cell_tag, self.value_tag = prefix + "c", prefix + "v"
        self.parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: Attributes) -> None:
        if tag == self.cell_tag:
            self.cell = attributes
            self.place = (
                (attributes["r"], 0) if "r" in attributes else (self.place[0], self.place[1] + 1)
            )
        elif tag == self.value_tag and not self.texts:
            self.last_filled = self.place
        elif (name := self.tags.get(tag)) == "row":
            self._close_row()
            self.row, self.place = int(attributes.get("r", self.row + 2)) - 1, ("", 0)
            if attributes.get("hidden") in ("1", "true"):
                self.facts.hidden_rows.add(self.row)
        elif name:
            self.last_filled = self.place
            if name == "f":
                self.formula = attributes
                self.parser.EndElementHandler = self._end
            if name == "f" or self.texts:
                self.parser.CharacterDataHandler = self.texts.setdefault(name, []).append

    def _close_row(self) -> None:
        if self.last_filled:
            self.last_row = max(self.last_row, self.row)
            self.last_column = max(self.last_column, _column_at(self.last_filled))
            self.last_filled = None

    def _end(self, tag: str) -> None:
        if self.tags.get(tag) != "c":
            return
        cell = (self.row, _column_at(self.place))
        formula, result = ("".join(self.texts.get(name, [])).strip() for name in "fv")
        is_text = "is" in self.texts or ("v" in self.texts and self.cell.get("t") == "str")
        if not (result or is_text):
            self.facts.unsaved[cell] = "=" + formula
        elif result == "0":
            self.zeros[cell] = "=" + formula
        else:
            self.has_results = True
        if formula:
            self.shared[self.formula.get("si")] = _summarises(formula, cell)
        if self.shared.get(self.formula.get("si")):
            self.facts.summaries.append(cell)
        self.texts = {}
        self.parser.EndElementHandler = self.parser.CharacterDataHandler = None


class _OdsScan:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.sheets: dict[str, SheetFacts] = {}
        self.facts = SheetFacts()
        self.row = self.next_row = self.column = 0
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler = self._start
        with archive.open("content.xml") as xml:
            parser.ParseFile(xml)

    def _start(self, tag: str, attributes: Attributes) -> None:
        name = tag.removeprefix(ODS_TABLE)
        if name in ("table-cell", "covered-table-cell"):
            self._cell(attributes)
        elif name == "table-row":
            self.row, self.column = self.next_row, 0
            self.next_row += int(attributes.get(ODS_TABLE + "number-rows-repeated", 1))
            if attributes.get(ODS_TABLE + "visibility", "visible") != "visible":
                self.facts.hidden_rows.update(range(self.row, min(self.next_row, 2**20)))
        elif name == "table":
            self.facts = self.sheets[attributes[ODS_TABLE + "name"]] = SheetFacts(merges=[])
            self.next_row = 0

    def _cell(self, attributes: Attributes) -> None:
        cell = (self.row, self.column)
        height = int(attributes.get(ODS_TABLE + "number-rows-spanned", 1))
        if height > 1 and self.facts.merges is not None:
            self.facts.merges.append((cell, (self.row + height - 1, self.column)))
        if formula := attributes.get(ODS_TABLE + "formula"):
            # of:=SUM([.B2:.B9]) is SUM(B2:B9).
            formula = re.sub(r"\[\.|(?<=:)\.|]", "", formula.partition("=")[2])
            if _summarises(formula, cell):
                self.facts.summaries.append(cell)
        self.column += int(attributes.get(ODS_TABLE + "number-columns-repeated", 1))
