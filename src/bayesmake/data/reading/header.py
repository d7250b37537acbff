"""Find the header: the row that holds the requested column names."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from bayesmake.data.reading.table import Request, Row
from bayesmake.errors import UserError, did_you_mean

HEAD_ROWS = 1000
LISTED_NAMES = 20
VALUE = re.compile(r"[-+−]?[\d.,' ]+(e[-+]?\d+)?|true|false|yes|no", re.IGNORECASE)


class MissingColumnError(UserError):
    def __init__(self, column: str, message: str) -> None:
        super().__init__(message)
        self.column = column


def find_header(rows: Sequence[Row], request: Request) -> int | None:
    """A title can hold the names too, so this is the last such row before the first value.

    With data.lines, `rows` are those above the data, and the nearest such row is the header.
    """
    header = None
    for index, row in enumerate(rows):
        if all(_matches(row, column) for column in request.columns):
            header = index
            if not (request.possible_numbers or request.lines):
                break
        elif header is not None and not request.lines and any(map(VALUE.fullmatch, row)):
            break
    return header


def column_positions(header: Row, request: Request, place: str) -> dict[str, int]:
    positions: dict[str, int] = {}
    for column in request.columns:
        at, *others = _matches(header, column)
        if others and header[at] != header[others[0]]:
            raise UserError(
                f"{place}: '{column}' could be the column {quoted(header[at])} or "
                f"{quoted(header[others[0]])}. Type the name exactly as it stands in the file."
            )
        if others:
            raise UserError(
                f"{place}: columns {at + 1} and {others[0] + 1} are both named "
                f"'{column}'. Rename one of them."
            )
        positions[column] = at
    for column in request.missing if isinstance(request.missing, Mapping) else ():
        if not _matches(header, column):
            raise UserError(
                f"{place} has no column '{column}' (data.missing).{nearest(column, header)}"
            )
    return positions


def missing_codes(header: Row, at: int, request: Request) -> Sequence[str] | None:
    """What data.missing lists for the column at this position, or None if it says nothing."""
    if not isinstance(request.missing, Mapping):
        return request.missing
    listings = (codes for name, codes in request.missing.items() if at in _matches(header, name))
    return next(listings, None)


def missing_column(rows: Sequence[Row], request: Request, place: str) -> UserError:
    """The error for rows with no header, told from the one that looks most like it."""

    def likeness(row: Row) -> tuple[int, int, int]:
        return (
            sum(bool(_matches(row, column)) for column in request.columns),
            sum(bool(did_you_mean(column, row)) for column in request.columns),
            sum(bool(cell) and not VALUE.fullmatch(cell) for cell in row),
        )

    if request.lines:
        place += f", above line {request.lines[0]} (data.lines),"
    if not rows:
        return UserError(f"{place} {'has no header' if request.lines else 'is empty'}.")
    header = max(rows[:50], key=likeness)
    column = next(column for column in request.columns if not _matches(header, column))
    names = [cell for cell in header if cell]
    advice = nearest(column, names)
    if not any(likeness(header)[:2]) and all(any(map(VALUE.fullmatch, row)) for row in rows[:50]):
        return UserError(
            f"{place} has no column '{column}', and seems to have no header: it starts with "
            f"{listed(rows[0])}. Add a row of column names above the data."
        )
    if not "".join([column, *names]).isascii():
        advice += " If these names look garbled, set data.encoding."
    return MissingColumnError(
        column, f"{place} has no column '{column}'. Its columns are {listed(names)}.{advice}"
    )


def nearest(typed: str, names: Sequence[str]) -> str:
    """As `did_you_mean`, but of two names that differ in case alone it picks the nearer."""
    if cut := next((name for name in names if name.startswith(f"{typed} #")), None):
        return f' YAML takes # for the start of a comment: write "{cut}", in quotes.'
    by_likeness = get_close_matches(typed, names, n=max(len(names), 1), cutoff=0)
    return did_you_mean(typed, reversed(by_likeness))


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED_NAMES:,} more" if len(names) > LISTED_NAMES else ""
    return ", ".join(map(quoted, names[:LISTED_NAMES])) + more


def quoted(cell: str) -> str:
    """A cell as messages show it: short, and with control characters spelt out."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _matches(row: Row, column: str) -> list[int]:
    """Positions of the name as typed or, failing that, in another case or spacing."""
    if column in row:
        return [at for at, cell in enumerate(row) if cell == column]
    name = folded(column)
    return [
        at
        for at, cell in enumerate(row)
        if folded(cell) == name or (at == 0 and folded(cell.lstrip("#")) == name)
    ]
