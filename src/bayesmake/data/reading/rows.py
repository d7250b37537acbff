"""Keep the rows that `where` selects and that have every requested value."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmake.data.reading.arrays import filled, flags, select, strings
from bayesmake.data.reading.header import folded, listed, quoted
from bayesmake.data.reading.numbers import BadCellError, NumberReader
from bayesmake.data.reading.table import Batch, Labels, Request, Source, Table
from bayesmake.errors import UserError, did_you_mean

SUMMARY = re.compile(
    r"((grand|sub|overall|column)[ -]?)?(totals?|sum|mean|average|avg)( ?\(.*\))?[ .:=]*"
    r"|total (of|for|all) .*|summe|gesamt|mittelwert|somme|moyenne|totale|totaal|合計|総計|平均"
)
# These may follow a total, but are too often real labels to be refused on their own.
FOLLOWS_SUMMARY = re.compile(r"(n|count|median|min(imum)?|max(imum)?|s\.?[de]m?|st\.?d.*|var.*)\W*")


def collect_rows(source: Source, request: Request, place: Callable[[int, str], str]) -> Table:
    readers = {column: NumberReader(source, column, request) for column in request.numbers}
    numbers: dict[str, list[NDArray[np.float64]]] = {column: [] for column in request.numbers}
    labels: dict[str, list[pa.Array]] = {column: [] for column in request.labels}
    kept = []
    rows_read = rows_selected = 0
    for batch in source.batches():
        selected = _selected(batch, request)
        values = {}
        for column, reader in readers.items():
            try:
                values[column] = reader.read(select(batch.numbers[column], selected))
            except BadCellError as error:
                row = rows_read + int(np.flatnonzero(selected)[error.index])
                raise UserError(f"{source.place(row, column)}: {error}") from None

        keep = selected.copy()
        for column in numbers:
            keep[selected] &= ~np.isnan(values[column])
        for column in labels:
            keep &= filled(batch.labels[column])
        for column, parts in numbers.items():
            parts.append(values[column][keep[selected]])
        for column, encoded in labels.items():
            encoded.append(select(batch.labels[column], keep).dictionary_encode())
        kept.append(keep)
        rows_read += batch.size
        rows_selected += int(np.count_nonzero(selected))

    if not rows_read:
        raise UserError(f"{source.name} has a header but no rows of data.")
    if not rows_selected:
        raise _nothing_selected(source, request)
    _refuse_summary_row(source, request, batch, selected, rows_read)
    rows_kept = sum(map(np.count_nonzero, kept))
    if not rows_kept:
        raise UserError(
            f"{source.name}: each of the {rows_selected:,} rows lacks a value in "
            f"{listed(list(dict.fromkeys([*numbers, *labels])))}, so there is nothing to analyse."
        )
    return Table(
        # Popping frees each column's parts before the next is joined.
        {column: np.concatenate(numbers.pop(column)) for column in readers},
        {column: _joined_labels(labels.pop(column)) for column in list(labels)},
        rows_read=rows_read,
        rows_excluded=rows_read - rows_selected,
        rows_missing=int(rows_selected - rows_kept),
        _kept=np.concatenate(kept),
        _place=place,
    )


def _spellings(labels: Sequence[str]) -> list[str]:
    """An accent may be stored with its letter or after it."""
    return [unicodedata.normalize(form, it.strip()) for it in labels for form in ("NFC", "NFD")]


def _selected(batch: Batch, request: Request) -> NDArray[np.bool_]:
    selected = np.ones(batch.size, dtype=np.bool_)
    for column, wanted in request.where.items():
        selected &= flags(pc.is_in(batch.labels[column], value_set=strings(_spellings(wanted))))
    return selected


def _joined_labels(parts: list[pa.Array]) -> Labels:
    unified = pa.chunked_array(parts).unify_dictionaries().chunks
    codes: dict[str, int] = {}
    recoded = [
        codes.setdefault(unicodedata.normalize("NFC", name), len(codes))
        for name in unified[0].dictionary.to_pylist()
    ]
    indices = np.concatenate([np.from_dlpack(part.indices) for part in unified], dtype=np.int32)
    if len(codes) < len(recoded):
        indices = np.array(recoded, dtype=np.int32)[indices]
    return Labels(indices, list(codes))


def _nothing_selected(source: Source, request: Request) -> UserError:
    sentences = [f"{source.name}: no row matches `where`."]
    for column, wanted in request.where.items():
        parts = [batch.labels[column].unique() for batch in source.batches()]
        present = [label for label in pa.chunked_array(parts).unique().to_pylist() if label]
        absent = [label for label in wanted if label not in present]
        sentences.append(
            f"Column '{column}' has {listed(present) or 'no labels'}"
            + (f", but not {listed(absent)}.{did_you_mean(absent[0], present)}" if absent else ".")
        )
    return UserError(" ".join(sentences))


def _refuse_summary_row(
    source: Source, request: Request, last: Batch, selected: NDArray[np.bool_], rows_read: int
) -> None:
    asked_for = {label for wanted in request.where.values() for label in _spellings(wanted)}
    for from_end, row in enumerate(reversed(last.closing_rows()), start=1):
        word = next((cell for cell in row if SUMMARY.fullmatch(folded(cell))), None)
        if word and selected[-from_end] and word not in asked_for:
            raise UserError(
                f"{source.place(rows_read - from_end, request.columns[0])}: the row is labelled "
                f"{quoted(word)}, so it seems to summarise the rows above. Remove it, or list the "
                "labels to keep in `where`."
            )
        is_note = sum(map(bool, row)) == 1 < len(row)
        if not (word or is_note or any(FOLLOWS_SUMMARY.fullmatch(folded(cell)) for cell in row)):
            return
