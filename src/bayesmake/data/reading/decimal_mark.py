"""Whether 1,704 and 1.704 have three decimals or a thousands mark."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesmake.data.reading.arrays import among, floats, matching, plain, select, strings
from bayesmake.data.reading.cells import UNIT, number_pattern
from bayesmake.data.reading.header import missing_codes
from bayesmake.data.reading.table import Request, Source

AMBIGUOUS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


class MarkEvidence:
    """Columns that are not read as numbers may hold codes (1.1), times (9.30) or lists (1,3), so
    they can raise a doubt or confirm a convention, but cannot overrule one."""

    def __init__(self, source: Source, request: Request) -> None:
        self.source, self.request = source, request

    @property
    def points_are_usual(self) -> bool:
        return not self.source.has_semicolons and "," not in self._sample_marks

    def is_doubtful(self, column: str) -> bool:
        """Beside 827 and 526, 1.704 may have a thousands mark even where points are usual."""
        at = self.source.positions[column]
        cells = strings(row[at] for row in self.source.sample if at < len(row))
        return not marks_shown(cells) and _mark_by_size(_bare(cells)) == ","

    def mark(self, column: str, written: str) -> str | None:
        """The column's decimal mark, if it can be told. Its doubtful cells hold `written`."""
        if own := self._shown_by(column):
            return own
        others = {self._shown_by(name) for name in self.request.numbers if name != column}
        if len(marks := others - {None}) == 1:
            return marks.pop()
        if written == "," and self.source.has_semicolons:
            return "," if self._sample_marks == {","} else None
        if written == "," and "," not in self._sample_marks:
            return "." if any(map(_groups_with_commas, self._sample_columns)) else None
        return None

    def _shown_by(self, column: str) -> str | None:
        by_size = None
        codes = missing_codes(self.source.header, self.source.positions[column], self.request) or ()
        for batch in self.source.batches():
            if pa.types.is_string((cells := batch.numbers[column]).type):
                cells = select(cells, ~among(cells, codes))
                if marks := marks_shown(cells):
                    return marks[0]
                by_size = by_size or _mark_by_size(_bare(cells))
        return None if by_size == "," and self.points_are_usual else by_size

    @cached_property
    def _sample_columns(self) -> list[pa.Array]:
        labels = {self.source.positions[column] for column in self.request.text_columns}
        rows = self.source.sample
        columns: Iterable[list[str]] = (
            [row[at] for row in rows if at < len(row)]
            for at in range(len(self.source.header))
            if at not in labels
        )
        return [strings(cells) for cells in columns if any("," in c or "." in c for c in cells)]

    @cached_property
    def _sample_marks(self) -> set[str]:
        columns = self._sample_columns
        return set(marks_shown(pa.concat_arrays(columns))) if columns else set()


def marks_shown(cells: pa.Array) -> list[str]:
    """The marks under which alone some cell is a number, the commoner first."""
    text = _bare(cells)
    point, comma = (matching(text, number_pattern(mark)) for mark in ".,")
    counts = {".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}
    return sorted((mark for mark in counts if counts[mark]), key=lambda mark: -counts[mark])


def _bare(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(plain(cells), f" *{UNIT} *", "")


def _mark_by_size(text: pa.Array) -> str | None:
    """Beside 827 and 526, with no 1704 or 2 among them, 1,704 has a thousands mark."""
    doubtful = select(text, matching(text, AMBIGUOUS))
    # One number that recurs, or is made of nines, may be a code for no value.
    whole = np.abs(
        floats(select(text, matching(text, r"^-?[1-9]\d*$") & ~matching(text, "^-?9+$")))
    )
    if not len(doubtful) or not len(whole) or whole.max() >= 1000:
        return None
    if len(whole) > 1 and np.ptp(whole) == 0:
        return None
    as_decimals = np.abs(floats(pc.replace_substring(doubtful, ",", ".")))
    if np.median(whole) < max(100, 30 * as_decimals.min()):
        return None
    return "." if "," in doubtful[0].as_py() else ","


def _groups_with_commas(cells: pa.Array) -> bool:
    """Only as 12,000.5 does: 101,102,103 could be a list."""
    text = _bare(cells)
    return bool((matching(text, number_pattern(".")) & matching(text, r",.*\.")).any())
