"""Reads the columns that a model needs, checks their cells, and sorts the rows by group."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.origin import Reading
from bayesmake.data.reading import Labels, Request, Table, read_table
from bayesmake.data.sample import Sample, label_column
from bayesmake.data.selection import BadCells, Columns, DataFile
from bayesmake.errors import UserError

MOST_GROUPS = 200_000


def read_sample(
    file: DataFile, wanted: Columns, bad_cells: Callable[[Sample], Iterable[BadCells]]
) -> Sample:
    table = read_columns(file, wanted)
    sample = ungrouped(
        file, table, {it: in_natural_order(table.labels[it]) for it in wanted.labels}
    )
    for column, is_bad, rule in bad_cells(sample):
        refuse_cells(table, column, sample[column], is_bad, rule)
    return grouped(sample, [table.labels[name] for name in file.by])


def read_columns(file: DataFile, wanted: Columns) -> Table:
    labels = list(dict.fromkeys([*wanted.labels, *file.by]))
    request = Request(**wanted._replace(labels=labels)._asdict(), where=file.where, **file.options)
    return read_table(file.path, file.origin.source, request)


def ungrouped(file: DataFile, table: Table, labels: dict[str, Labels]) -> Sample:
    columns: dict[str, Array] = dict(table.numbers)
    columns |= {label_column(name): it.codes.astype(np.int64) for name, it in labels.items()}
    levels = {name: it.names for name, it in labels.items()}
    reading = Reading(**{key.name: getattr(table, key.name) for key in fields(Reading)})
    size = table.rows_read - table.rows_excluded - table.rows_missing
    origin = replace(file.origin, reading=reading)
    return Sample(columns, [""], np.array([size]), levels, origin, file.program)


def refuse_cells(table: Table, column: str, values: Array, is_bad: Array, rule: str) -> None:
    if is_bad.any():
        row = int(is_bad.argmax())
        raise UserError(f"{table.locate(row, column)}: {values[row]:.12g} should be {rule}.")


def grouped(sample: Sample, by: list[Labels], ranked: Sequence[Labels] = ()) -> Sample:
    """Groups follow the order of the `ranked` columns' labels, and then their first appearance."""
    if not by:
        return sample
    codes, names = _joined(by)
    if ranked:
        firsts = np.unique(codes, return_index=True)[1]
        ranks = np.lexsort([column.codes[firsts] for column in reversed(ranked)])
        codes, names = reordered(Labels(codes, names), ranks.tolist())
    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")
    by_group = {name: values[order] for name, values in sample.columns.items()}
    return replace(sample, columns=by_group, labels=names, counts=np.bincount(codes))


def reordered(labels: Labels, order: list[int]) -> Labels:
    codes = np.argsort(order).astype(np.int32)[labels.codes]
    return Labels(codes, [labels.names[code] for code in order])


def in_natural_order(labels: Labels) -> Labels:
    """Labels in natural order (2 before 10), so that indices do not depend on the row order."""

    def natural(code: int) -> list[tuple[int, str]]:
        parts = re.split(r"([0-9]+)", labels.names[code])
        digits = [part.lstrip("0") if index % 2 else "" for index, part in enumerate(parts)]
        keys = [(len(d), d) if i % 2 else (0, parts[i]) for i, d in enumerate(digits)]
        return [*keys, (-1, labels.names[code])]

    return reordered(labels, sorted(range(len(labels.names)), key=natural))


def _joined(columns: list[Labels]) -> tuple[Array, list[str]]:
    """One label for each combination, in order of first appearance."""
    codes: Array = columns[0].codes
    names = columns[0].names
    for column in columns[1:]:
        pairs = codes.astype(np.int64) * len(column.names) + column.codes
        _, firsts, which = np.unique(pairs, return_index=True, return_inverse=True)
        names = [f"{names[codes[r]]}/{column.names[column.codes[r]]}" for r in np.sort(firsts)]
        codes = np.argsort(np.argsort(firsts))[which]
    if len(names) > MOST_GROUPS:
        raise UserError(f"by: that makes {len(names):,} groups, and the limit is {MOST_GROUPS:,}.")
    label, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise UserError(
            f"by: two different groups would both be called '{label}'. Remove the '/' from "
            "their labels."
        )
    return codes, names
