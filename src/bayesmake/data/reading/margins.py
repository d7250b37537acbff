"""Rows at a table's edges that hold no data: units or questions above, and notes below."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from bayesmake.data.reading.cells import is_missing, is_value, shape, stem
from bayesmake.data.reading.table import Record

MOST_HEADING_ROWS = 4
MOST_NOTES = 50
COMPARED_ROWS = 50
UNIT_NAME = re.compile(
    r"[(\[].*\D.*[)\]]|[%‰$€£¥]|°.?|deg ?[CF]?|pp[mb]|min|sec|hr?s?|in|ft|lbs?|oz|percent|USD|EUR"
    r"|(1|x?10\^?\d|[pnuµμmcdhkMG]?(m|g|s|[lL]|mol|M|Pa|N|J|W|V|A|K|Hz|B|cal|S|Da|eV|bar|I?U))"
    r"\^?[23²³]?([/·].+|( [^\W\d]+[-⁻−]?[1-3¹²³])+)?|mmHg|[br]pm|psi|NTU|Å|(wt|vol|mol)\.? ?%"
    r"|(micro|milli|centi|kilo)?(gram|met(er|re)|lit(er|re)|second)s?"
    r"|(minute|hour|day|week|month|year|degree|dollar|euro|count)s?"
)
DAMAGED_NUMBER = re.compile(r"[<>≤≥~=#]|[-+]?[\d.,]+[^/^]{0,2}$")
NOTE_OPENING = re.compile(r"[*†‡※©]|#\s|//|[^\W\d][\w ]*(: |：|:$)")


def count_heading_rows(rows: Sequence[Record], numbers: Sequence[int]) -> int:
    """How many of the rows under the header describe the columns. `numbers` are positions."""
    top = rows[: MOST_HEADING_ROWS + 1]
    start = next((at for at, row in enumerate(top) if any(map(is_value, row.cells))), 0)
    data = [
        row.cells for row in rows[start : start + COMPARED_ROWS] if any(map(is_value, row.cells))
    ]
    columns = list(zip_longest(*data, fillvalue=""))
    headings = [at for at in range(start) if _is_heading(top[at].cells, columns, numbers)]
    # A survey tool's last header row vouches for the questions above it.
    if any('"ImportId"' in cell for row in top[:start] for cell in row.cells):
        return start
    return next(count for count in range(start + 1) if count not in headings)


def _is_heading(
    row: Sequence[str], columns: Sequence[Sequence[str]], numbers: Sequence[int]
) -> bool:
    """A first row such as `Ann,absent` is data, so there must be a sign that it is not."""
    over_numbers, over_labels, lacks_entry = [], [], False
    for at, (cell, column) in enumerate(zip(row, columns, strict=False)):
        lacks_entry |= at not in numbers and is_missing(cell) and all(column)
        if at in numbers or 2 * sum(map(is_value, column)) > len(column):
            over_numbers += [] if is_missing(cell) else [cell]
        elif any(column):
            over_labels.append((cell, column))
    if not over_numbers or any(map(DAMAGED_NUMBER.match, over_numbers)):
        return False
    if any(cell and stem(cell) in map(stem, column) for cell, column in over_labels):
        return False
    return (
        any(map(UNIT_NAME.fullmatch, over_numbers))
        or len(set(over_numbers)) > 1
        or lacks_entry
        or any(
            all("0" in shape(label) != shape(cell) for label in column)
            for cell, column in over_labels
        )
    )


def count_notes(rows: Sequence[Record], numbers: Sequence[int]) -> int:
    """How many of these closing rows are notes, which open after a gap or as a sentence does."""
    count = 0
    for at in range(len(rows) - 1, max(len(rows) - 1 - MOST_NOTES, 0), -1):
        row, above = rows[at], rows[at - 1]
        cells = [cell for cell in row.cells if cell]
        is_marked = bool(NOTE_OPENING.match(cells[0]))
        is_sentence = len(cells[0].split()) > 2 and len(re.findall(r"[^\W\d]{2,}", cells[0])) > 1
        if not numbers or any(is_value(row.cells[i]) for i in numbers if i < len(row.cells)):
            break
        if not is_marked and (
            any(map(is_value, cells[:1] if is_sentence else cells))
            or DAMAGED_NUMBER.match(cells[0])
            or is_missing(cells[0])
            or (not is_sentence and len(cells) == len(rows[0].cells) > 1)
            or stem(row.cells[0]) == stem(rows[0].cells[0]) != ""
        ):
            break
        is_apart = row.first_line > above.last_line + 1 and not _is_double_spaced(rows[:at])
        stands_alone = is_sentence and len(cells) == 1 < len(rows[0].cells)
        if is_apart or is_marked or stands_alone:
            count = len(rows) - at
    return count


def _is_double_spaced(rows: Sequence[Record]) -> bool:
    return len(rows) > 1 and rows[-1].first_line - rows[0].first_line >= 2 * (len(rows) - 1)


def as_text(row: Record) -> str:
    return ", ".join(cell for cell in row.cells if cell)
