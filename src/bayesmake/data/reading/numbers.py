"""Turn a column's cells into numbers, under the decimal mark that the file shows it uses."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmake.data.reading.arrays import (
    among,
    flags,
    floats,
    matching,
    plain,
    strings,
    text_bytes,
)
from bayesmake.data.reading.cells import (
    BOOLEANS,
    MISSING,
    THOUSANDS_MARKS,
    UNIT,
    number_pattern,
    printed_number,
)
from bayesmake.data.reading.decimal_mark import AMBIGUOUS, MarkEvidence, marks_shown
from bayesmake.data.reading.header import folded, quoted
from bayesmake.data.reading.limits import SIGNS
from bayesmake.data.reading.table import Request

UNDETECTED = re.compile(r"n\.?d\.?|b?[dq]l|b?l?lo[dq]|not detected|trace", re.IGNORECASE)
RECALCULATE = (
    "The formula was saved without its result: open the workbook in a spreadsheet and save it."
)


class BadCellError(Exception):
    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


class NumberReader:
    """Reads one column batch by batch, and holds it to one decimal mark and one unit."""

    def __init__(
        self, column: str, request: Request, codes: Sequence[str], evidence: MarkEvidence
    ) -> None:
        self.column, self.evidence = column, evidence
        self.mark = request.decimal
        self.unit: str | None = None
        self.has_bare_numbers = False
        self.takes_limits = column in request.limits
        self.booleans = BOOLEANS if column in request.booleans else {}
        self.missing_texts = pc.ascii_lower(plain(strings([*MISSING, *codes])))
        self.missing_numbers = [
            float(number) for code in codes if (number := printed_number(code)) is not None
        ]

    def read(self, cells: pa.Array) -> NDArray[np.float64]:
        """The numbers, with NaN for a missing value."""
        values = self._parse(cells) if pa.types.is_string(cells.type) else floats(cells)
        if self.missing_numbers:
            values = np.where(np.isin(values, self.missing_numbers), np.nan, values)
        if (infinite := np.isinf(values)).any():
            index = int(infinite.argmax())
            shown = quoted(str(cells[index].as_py()))
            raise BadCellError(index, f"{shown} is not a finite number. Correct or empty the cell.")
        return values

    def _parse(self, cells: pa.Array) -> NDArray[np.float64]:
        content = text_bytes(cells)
        has_points, has_commas = b"." in content, b"," in content
        if self.mark is None and has_points and not has_commas and self.evidence.points_are_usual:
            self.mark = None if self.evidence.is_doubtful(self.column) else "."
        if not has_commas and (self.mark == "." or not has_points) and self.unit is None:
            with suppress(pa.ArrowInvalid):
                values = floats(cells)
                if not (self.missing_numbers or np.isinf(values).any()):
                    self.has_bare_numbers |= bool(values.any())
                    return values

        text = self._tidy(cells)
        if (self.mark == "." or not has_points) and self.unit is None:
            with suppress(pa.ArrowInvalid):
                values = floats(text)
                self.has_bare_numbers |= bool(np.nan_to_num(values).any())
                return values
        text = self._without_unit(text, cells)
        mark = self._decimal_mark(text)
        with suppress(pa.ArrowInvalid):
            return _convert(text, mark)
        index = int(_misspelt(text, mark).argmax())
        cell = cells[index].as_py()
        raise BadCellError(index, _why_not(cell, self.column, mark, takes_limits=self.takes_limits))

    def _tidy(self, cells: pa.Array) -> pa.Array:
        """Plain characters, digits for yes and no, and null for a missing value."""
        text = pc.ascii_lower(plain(cells))
        missing = pc.is_in(text, value_set=self.missing_texts)
        for word, digit in self.booleans.items():
            text = pc.if_else(pc.equal(text, strings([word])[0]), strings([digit])[0], text)
        return pc.if_else(missing, pa.nulls(1, pa.string())[0], text)

    def _without_unit(self, text: pa.Array, cells: pa.Array) -> pa.Array:
        """45% is 45, and $4.50 is 4.5. Accountants put a negative amount in brackets."""
        if self.unit is None and not text_bytes(text).translate(None, b"0123456789.,+-e "):
            return text
        with_unit = matching(text, rf"^[-+(]?{UNIT}.*\d|\d *{UNIT}\)?$")
        if self.unit is None and with_unit.any():
            self.unit = re.findall(UNIT, text[int(with_unit.argmax())].as_py())[0].upper()
        if self.unit is None:
            return text
        unit = re.escape(self.unit.lower())
        unlike = with_unit & ~matching(text, f"(^|[^a-z]){unit}")
        if self.unit in "%‰":  # a bare 0.45 could be 45%
            is_code = among(text, [f"{code:g}" for code in self.missing_numbers])
            bare = matching(text, r"^[-+0.,]*[1-9][-+\d.,e]*$") & ~is_code
            unlike |= with_unit if self.has_bare_numbers else bare
        if unlike.any():
            index = int(unlike.argmax())
            raise BadCellError(
                index,
                f"{quoted(cells[index].as_py())} may be in another unit: only some of the column's "
                f"numbers are marked {self.unit}. Write them all alike.",
            )
        text = pc.replace_substring_regex(text, rf"^\((.*{unit}.*)\)$", r"-\1")
        text = pc.replace_substring_regex(text, rf"^{unit} *\((.*)\)$", r"-\1")
        return pc.replace_substring_regex(text, rf"^([-+]?){unit} *| *{unit}$", r"\1")

    def _decimal_mark(self, text: pa.Array) -> str:
        if self.mark is None and (marked := matching(text, "[.,]")).any():
            written = "," if "," in text[int(marked.argmax())].as_py() else "."
            self.mark = self.evidence.mark(self.column, written)
        if self.mark is None and (ambiguous := matching(text, AMBIGUOUS)).any():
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


def _why_not(cell: str, column: str, mark: str, *, takes_limits: bool) -> str:
    advice = (
        "Correct the cell. If it means 'no value', list it in data.missing; if the row is no part "
        "of the data, set data.lines."
    )
    if cell.startswith("="):
        advice = RECALCULATE
    elif folded(cell) == folded(column):
        advice = "It repeats the header. Remove the row, or set data.lines to those of one table."
    elif re.match(rf"[{SIGNS}].*\d", cell) and not takes_limits:
        advice = (
            "It is a limit, and only the plain response of a formula can be censored, with the "
            "family normal, student_t, lognormal or weibull: 'formula: y ~ 1' with 'family: "
            "lognormal', say, and not log(y). A predictor needs exact values, or categories."
        )
    elif re.match(f"[{SIGNS}]", cell) or (takes_limits and UNDETECTED.fullmatch(cell)):
        advice = (
            "Write the limit as a number, such as <0.05, so that a formula can count it as "
            "censored."
        )
    elif marks_shown(strings([cell])):
        advice = f"The decimal mark here is '{mark}': use it throughout, or set data.decimal."
    return f"{quoted(cell)} is not a number. {advice}"


def _convert(text: pa.Array, mark: str) -> NDArray[np.float64]:
    content = text_bytes(text)
    grouping = [other for other in THOUSANDS_MARKS[mark] if other.encode() in content]
    if grouping and _misspelt(text, mark).any():
        raise pa.ArrowInvalid("thousands marks out of place")
    for other in grouping:
        text = pc.replace_substring(text, other, "")
    return floats(text if mark == "." else pc.replace_substring(text, mark, "."))


def _misspelt(text: pa.Array, mark: str) -> NDArray[np.bool_]:
    return flags(pc.invert(pc.match_substring_regex(text, number_pattern(mark))))
