"""Tell whether a column holds numbers or labels, and refuse one that holds both."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmake.data.reading.arrays import among, filled, floats, plain, select
from bayesmake.data.reading.cells import BOOLEANS, MISSING, printed_number
from bayesmake.data.reading.header import missing_codes, quoted
from bayesmake.data.reading.limits import SIGNS
from bayesmake.data.reading.table import Batch, Request, Source, Table
from bayesmake.data.reading.where import Selection, spellings
from bayesmake.errors import UserError

VOTERS = 200
Codes = Mapping[str, Sequence[str] | None]


def codes_by_column(source: Source, request: Request) -> Codes:
    return {
        name: missing_codes(source.header, at, request) for name, at in source.positions.items()
    }


def with_kinds(source: Source, request: Request) -> Request:
    """Each column of `either` as what most of its first cells are.

    Reading it so then fails on any cell of the other kind, so a wrong guess cannot go unnoticed.
    """
    codes, selection = codes_by_column(source, request), Selection(request)
    is_numeric: dict[str, bool] = {}
    for batch in source.batches():
        usable = selection.of(batch) & complete_rows(batch, request, codes)
        known = {it: usable & ~_is_missing(batch.labels[it], codes[it]) for it in request.either}
        # NA may yet prove to be a label, but rows without it are the surer guide.
        surest = np.all(list(known.values()), axis=0)
        for column in (column for column in request.either if column not in is_numeric):
            rows = surest if surest.any() else known[column]
            if voters := select(batch.labels[column], rows)[:VOTERS].to_pylist():
                is_numeric[column] = _are_numbers(voters, column, request)
        if len(is_numeric) == len(request.either):
            break
    labels = [column for column in request.either if not is_numeric.get(column, bool(is_numeric))]
    return replace(
        request,
        numbers=[*request.numbers, *(it for it in request.either if it not in labels)],
        labels=list(dict.fromkeys([*request.labels, *labels])),
        either=(),
    )


def _are_numbers(cells: list[str], column: str, request: Request) -> bool:
    # Beside 'maybe', yes and no are labels; and so is <18 among age bands.
    if column in request.booleans and all(it.lower() in BOOLEANS or _is_number(it) for it in cells):
        return True
    if column in request.limits or any(map(_is_number, cells)):
        cells = [cell.lstrip(f"{SIGNS}= ") for cell in cells]
    return 2 * sum(map(_is_number, cells)) >= len(cells)


def complete_rows(batch: Batch, request: Request, codes: Codes) -> NDArray[np.bool_]:
    """The rows that no missing value rules out, whatever their other cells hold."""
    complete = np.ones(len(batch.lines), np.bool_)
    for column in request.numbers:
        complete &= ~_is_missing(batch.numbers[column], codes[column])
    for column in [*request.labels, *request.either]:
        complete &= has_label(batch.labels[column], codes[column])
    return complete


def has_label(cells: pa.Array, codes: Sequence[str] | None) -> NDArray[np.bool_]:
    return filled(cells) & ~among(cells, spellings(codes)) if codes else filled(cells)


def refuse_numbers_among_labels(table: Table, columns: Iterable[str]) -> None:
    for column in columns:
        codes, names = table.labels[column]
        if (odd := next((at for at, it in enumerate(names) if _is_number(it)), None)) is not None:
            label = next((name for name in names if not _is_number(name)), "")
            raise UserError(
                f"{table.locate(int((codes == odd).argmax()), column)}: {quoted(names[odd])} is a "
                f"number among labels such as {quoted(label)}. Correct the cells, or list those "
                f"that mean 'no value' in data.missing. {as_categories(column)}"
            )


def as_categories(column: str) -> str:
    return f"If '{column}' holds categories, say so with factor() or 'categories'."


def _is_number(cell: str) -> bool:
    return printed_number(cell) is not None


def _is_missing(cells: pa.Array, codes: Sequence[str] | None) -> NDArray[np.bool_]:
    if not pa.types.is_string(cells.type):
        return np.isnan(floats(cells))
    return among(pc.ascii_lower(plain(cells)), MISSING) | among(cells, spellings(codes or ()))
