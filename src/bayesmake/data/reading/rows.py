"""Keep the rows that `where` selects and that have every requested value."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bayesmake.data.reading.arrays import blanked, select
from bayesmake.data.reading.blank_labels import refuse_labels_written_once
from bayesmake.data.reading.codes import likely_codes
from bayesmake.data.reading.decimal_mark import MarkEvidence
from bayesmake.data.reading.excerpt import Ends
from bayesmake.data.reading.header import listed
from bayesmake.data.reading.kinds import (
    Codes,
    as_categories,
    codes_by_column,
    complete_rows,
    has_label,
)
from bayesmake.data.reading.limits import split_limits
from bayesmake.data.reading.numbers import BadCellError, NumberReader
from bayesmake.data.reading.summary_rows import refuse_summary_rows
from bayesmake.data.reading.table import Labels, Request, Source, Table, picked
from bayesmake.data.reading.where import Selection
from bayesmake.errors import UserError

NAMED_LINES = 5


def collect_rows(source: Source, request: Request, guessed: Sequence[str] = ()) -> Table:
    """`guessed` are the columns that were taken for numbers or labels by their first cells."""
    codes = codes_by_column(source, request)
    evidence, selection, ends = MarkEvidence(source, request), Selection(request), Ends()
    readers = {
        column: NumberReader(column, request, codes[column] or (), evidence)
        for column in request.numbers
    }
    numbers: dict[str, list[NDArray[np.float64]]] = {column: [] for column in request.numbers}
    labels: dict[str, list[pa.Array]] = {column: [] for column in request.labels}
    sides: dict[str, list[NDArray[np.int8]]] = {it: [] for it in request.limits if it in numbers}
    kept = []
    with_values: set[str] = set()
    missing_lines: list[int] = []
    for batch in source.batches():
        selected = selection.of(batch)
        values, batch_sides = {}, {}
        for column, reader in readers.items():
            cells = select(batch.numbers[column], selected)
            if column in sides:
                cells, batch_sides[column] = split_limits(cells, codes[column] or ())
            try:
                try:
                    values[column] = reader.read(cells)
                except BadCellError:
                    if column not in guessed or not pa.types.is_string(cells.type):
                        raise
                    # Only rows that are used make a column a mixture.
                    unused = ~complete_rows(batch, request, codes)[selected]
                    values[column] = reader.read(blanked(cells, unused))
            except BadCellError as error:
                line = int(picked(batch.lines, selected)[error.index])
                advice = f" {as_categories(column)}" * (column in guessed and column not in sides)
                raise UserError(f"{source.place(line, column)}: {error}{advice}") from None

        keep = selected.copy()
        for column in numbers:
            keep[selected] &= (has_value := ~np.isnan(values[column]))
            with_values.update([column] * bool(has_value.any()))
        if request.counts:
            keep[selected] &= np.any([values[column] != 0 for column in request.counts], axis=0)
        for column in labels:
            keep &= (has_value := has_label(batch.labels[column], codes[column]))
            with_values.update([column] * bool(has_value.any()))
        for column, signs in sides.items():
            signs.append(batch_sides[column][keep[selected]])
        for column, parts in numbers.items():
            parts.append(values[column][keep[selected]])
        for column, encoded in labels.items():
            encoded.append(select(batch.labels[column], keep).dictionary_encode())
        if len(missing_lines) < NAMED_LINES:
            missing_lines += picked(batch.lines, selected & ~keep)[:NAMED_LINES].tolist()
        kept.append((batch.lines, keep))
        ends.add(batch, keep)

    if not kept:
        within = " within data.lines" if request.lines else ""
        raise UserError(f"{source.name} has a header but no rows of data{within}.")
    selection.refuse_unmatched(source)
    rows_read = sum(len(keep) for _, keep in kept)
    rows_kept = sum(int(np.count_nonzero(keep)) for _, keep in kept)
    if not rows_kept:
        lacking = [name for name in [*numbers, *labels] if name not in with_values]
        raise UserError(
            f"{source.name}: each of the {selection.count:,} rows lacks a value in "
            f"{listed(list(dict.fromkeys(lacking or [*numbers, *labels])))}, so there is nothing "
            "to analyse."
        )
    source.remarks.units = {name: it.unit for name, it in readers.items() if it.unit}
    table = Table(
        # Popping frees each column's parts before the next is joined.
        {column: np.concatenate(numbers.pop(column)) for column in readers},
        {column: _joined_labels(labels.pop(column)) for column in list(labels)},
        {column: np.concatenate(signs) for column, signs in sides.items()},
        [column for column, listing in codes.items() if listing is not None and not listing],
        rows_read=rows_read,
        rows_excluded=rows_read - selection.count,
        rows_missing=selection.count - rows_kept,
        first_missing_lines=missing_lines[:NAMED_LINES],
        remarks=source.remarks,
        _kept=kept,
        _place=source.place,
    )
    if not (request.lines or request.is_all_data):
        excerpt = ends.excerpt(source, table, readers)
        refuse_summary_rows(excerpt, source, request)
        refuse_labels_written_once(excerpt.records, source, request)
    _question_codes(table, request, codes)
    return table


def _question_codes(table: Table, request: Request, codes: Codes) -> None:
    for column, values in table.numbers.items():
        exact = values[table.sides[column] == 0] if column in table.sides else values
        if column in table.vouched_for or not (found := likely_codes(exact)):
            continue
        code = found[0]
        if codes[column] is None:
            listing = "[" + ", ".join(f"{each:.15g}" for each in found) + "]"
            advice = f"set data.missing to {listing}; if it is real, set data.missing to []"
            if request.missing is not None:
                advice = (
                    f"add {{{column}: {listing}}} to data.missing; if it is real, add "
                    f"{{{column}: []}}"
                )
            raise UserError(
                f"{table.locate(int((values == code).argmax()), column)}: {code:.15g} lies far "
                "from the other values, and looks like a code for 'no value'. If it is one, "
                f"{advice}."
            )
        table.remarks.likely_codes[column] = code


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
