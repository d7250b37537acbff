"""Find the header: the row that holds the requested column names."""

import re
import unicodedata
from collections.abc import Sequence

from bayesmake.data.reading.table import Request
from bayesmake.errors import UserError, did_you_mean

HEAD_ROWS = 1000
LISTED_NAMES = 20
VALUE = re.compile(r"[-+−]?[\d.,' ]+(e[-+]?\d+)?|true|false|yes|no", re.IGNORECASE)

Row = list[str]


def find_header(rows: Sequence[Row], request: Request) -> int | None:
    """A title can hold the names too, so this is the last such row before the first value."""
    header = None
    for index, row in enumerate(rows):
        if all(_matches(row, column) for column in request.columns):
            header = index
            if not request.numbers:
                break
        elif header is not None and any(VALUE.fullmatch(cell) for cell in row):
            break
    return header


def column_positions(header: Row, request: Request, place: str) -> dict[str, int]:
    positions = {}
    for column in request.columns:
        positions[column], *others = _matches(header, column)
        if others:
            raise UserError(
                f"{place}: columns {positions[column] + 1} and {others[0] + 1} are both named "
                f"'{column}'. Rename one of them."
            )
    return positions


def sample_cells(rows: Sequence[Row], positions: dict[str, int], request: Request) -> list[str]:
    """Cells that may show the decimal mark. A label such as 1.2 says nothing about it."""
    labels = {positions[column] for column in request.text_columns}
    return [cell for row in rows for at, cell in enumerate(row) if at not in labels]


def missing_column(rows: Sequence[Row], request: Request, place: str) -> UserError:
    """The error for rows with no header, told from the one that looks most like it."""

    def likeness(row: Row) -> tuple[int, int, int]:
        return (
            sum(bool(_matches(row, column)) for column in request.columns),
            sum(bool(did_you_mean(column, row)) for column in request.columns),
            sum(bool(cell) and not VALUE.fullmatch(cell) for cell in row),
        )

    if not rows:
        return UserError(f"{place} is empty.")
    header = max(rows[:50], key=likeness)
    column = next(column for column in request.columns if not _matches(header, column))
    names = [cell for cell in header if cell]
    advice = did_you_mean(column, names)
    if all(VALUE.fullmatch(name) for name in names):
        advice = " Add a row of column names above the data."
    elif not "".join(names).isascii():
        advice += " If these names look garbled, set data.encoding."
    return UserError(f"{place} has no column '{column}'. Its columns are {listed(names)}.{advice}")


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
