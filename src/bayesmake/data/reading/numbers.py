"""Turn a column's cells into numbers, under the decimal mark that the file shows it uses."""

import re
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmake.data.reading.arrays import flags, floats, strings, text_bytes
from bayesmake.data.reading.header import quoted
from bayesmake.data.reading.table import Request, Source

MISSING = ["", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"]
BOOLEANS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
# Not NFKC, which would turn 10² into 102.
PLAIN_FORMS = dict(
    zip("−－＋．，’\xa0\u2009\u202f０１２３４５６７８９", "--+.,'   0123456789", strict=True)
)
THOUSANDS_MARKS = {".": ", '", ",": ". '"}
AMBIGUOUS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
RECALCULATE = (
    "The formula was saved without its result: open the workbook in a spreadsheet and save it."
)


class BadCellError(Exception):
    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


class NumberReader:
    """Reads one column batch by batch, and holds it to one decimal mark."""

    def __init__(self, source: Source, column: str, request: Request) -> None:
        self.source, self.column = source, column
        self.mark = request.decimal
        self.booleans = BOOLEANS if column in request.booleans else {}

    def read(self, cells: pa.Array) -> NDArray[np.float64]:
        """The numbers, with NaN for a missing value."""
        values = self._parse(cells) if pa.types.is_string(cells.type) else floats(cells)
        if (infinite := np.isinf(values)).any():
            index = int(infinite.argmax())
            shown = quoted(str(cells[index].as_py()))
            raise BadCellError(index, f"{shown} is not a finite number. Correct or empty the cell.")
        return values

    def _parse(self, cells: pa.Array) -> NDArray[np.float64]:
        content = text_bytes(cells)
        if self.mark is None and b"." in content and b"," not in content and self._points_are_usual:
            self.mark = "."
        if b"," not in content and (self.mark == "." or b"." not in content):
            with suppress(pa.ArrowInvalid):
                return floats(cells)

        text = self._tidy(cells)
        mark = self._decimal_mark(text)
        with suppress(pa.ArrowInvalid):
            return _convert(text, mark)
        index = int(flags(pc.invert(_spells_number(text, mark))).argmax())
        raise BadCellError(index, self._why_not(cells[index].as_py(), mark))

    def _tidy(self, cells: pa.Array) -> pa.Array:
        """Plain characters, digits for yes and no, and null for a missing value."""
        text = pc.ascii_lower(_plain(cells))
        for word, digit in self.booleans.items():
            text = pc.if_else(pc.equal(text, strings([word])[0]), strings([digit])[0], text)
        missing = pc.is_in(text, value_set=strings(MISSING))
        return pc.if_else(missing, pa.nulls(1, pa.string())[0], text)

    def _decimal_mark(self, text: pa.Array) -> str:
        if self.mark is None and _matching(text, "[.,]").any():
            self.mark = self._evident_mark
        if self.mark is None and (ambiguous := _matching(text, AMBIGUOUS)).any():
            index = int(ambiguous.argmax())
            cell = text[index].as_py()
            whole, fraction = re.split("[.,]", cell)
            mark, other = (",", ".") if "," in cell else (".", ",")
            raise BadCellError(
                index,
                f"'{cell}' could be {whole}{fraction} or a number with three decimals. Set "
                f"data.decimal to '{other}' for the first, or to '{mark}' for the second.",
            )
        return self.mark or "."

    @cached_property
    def _sample_marks(self) -> list[str]:
        return _marks_shown(
            strings(cell for cell in self.source.sample if "." in cell or "," in cell)
        )

    @property
    def _points_are_usual(self) -> bool:
        return not self.source.points_may_group and "," not in self._sample_marks

    @cached_property
    def _evident_mark(self) -> str | None:
        """The mark that this column shows anywhere or, failing that, that the others agree on."""
        for batch in self.source.batches():
            if marks := _marks_shown(batch.numbers[self.column]):
                return marks[0]
        return self._sample_marks[0] if len(self._sample_marks) == 1 else None

    def _why_not(self, cell: str, mark: str) -> str:
        advice = "Correct the cell, or empty it if the value is missing."
        if cell.startswith("="):
            advice = RECALCULATE
        elif _marks_shown(strings([cell])):
            advice = f"The decimal mark here is '{mark}': use it throughout, or set data.decimal."
        return f"{quoted(cell)} is not a number. {advice}"


def _convert(text: pa.Array, mark: str) -> NDArray[np.float64]:
    content = text_bytes(text)
    grouping = [other for other in THOUSANDS_MARKS[mark] if other.encode() in content]
    if grouping and flags(pc.invert(_spells_number(text, mark))).any():
        raise pa.ArrowInvalid("thousands marks out of place")
    for other in grouping:
        text = pc.replace_substring(text, other, "")
    return floats(text if mark == "." else pc.replace_substring(text, mark, "."))


def _spells_number(text: pa.Array, mark: str) -> pa.Array:
    grouped = [rf"[1-9]\d{{0,2}}([{other}]\d{{3}})+" for other in THOUSANDS_MARKS[mark]]
    if mark == ".":
        grouped.append(r"[1-9]\d?(,\d\d)+,\d{3}")  # lakhs and crores
    pattern = rf"^[-+]?((\d+|{'|'.join(grouped)})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    return pc.match_substring_regex(text, pattern)


def _marks_shown(cells: pa.Array) -> list[str]:
    """The marks under which alone some cell is a number, the commoner first."""
    text = _plain(cells)
    point, comma = (flags(_spells_number(text, mark)) for mark in ".,")
    counts = {".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}
    return sorted((mark for mark in counts if counts[mark]), key=lambda mark: -counts[mark])


def _plain(text: pa.Array) -> pa.Array:
    content = text_bytes(text)
    if not content.isascii():
        for form, plain in PLAIN_FORMS.items():
            if form.encode() in content:
                text = pc.replace_substring(text, form, plain)
    return text


def _matching(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(text, pattern))
