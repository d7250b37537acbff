"""Reads the columns that a model needs, checks their cells, and sorts the rows by group."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import fields, replace

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.origin import Reading
from bayesmake.data.reading import Labels, Request, read_table
from bayesmake.data.sample import Sample, label_column
from bayesmake.data.selection import BadCells, Columns, DataFile
from bayesmake.errors import UserError

MOST_GROUPS = 200_000


def read_sample(
    file: DataFile, wanted: Columns, bad_cells: Callable[[Sample], Iterable[BadCells]]
) -> Sample:
    labels = list(dict.fromkeys([*wanted.labels, *file.by]))
    request = Request(wanted.numbers, labels, file.where, wanted.booleans, **file.options)
    table = read_table(file.path, file.origin.source, request)

    columns: dict[str, Array] = dict(table.numbers)
    levels = {}
    for name in wanted.labels:
        levels[name], columns[label_column(name)] = _sorted(table.labels[name])
    reading = Reading(**{key.name: getattr(table, key.name) for key in fields(Reading)})
    size = table.rows_read - table.rows_excluded - table.rows_missing
    origin = replace(file.origin, reading=reading)
    sample = Sample(columns, [""], np.array([size]), levels, origin, file.program)
    for column, is_bad, rule in bad_cells(sample):
        if is_bad.any():
            row = int(is_bad.argmax())
            value = f"{sample[column][row]:.12g}"
            raise UserError(f"{table.locate(row, column)}: {value} should be {rule}.")
    if not file.by:
        return sample
    codes, names = _joined([table.labels[name] for name in file.by])
    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")
    by_group = {name: values[order] for name, values in columns.items()}
    return replace(sample, columns=by_group, labels=names, counts=np.bincount(codes))


def _sorted(labels: Labels) -> tuple[list[str], Array]:
    """Labels in natural order (2 before 10), so that indices do not depend on the row order."""

    def natural(code: int) -> list[tuple[int, str]]:
        parts = re.split(r"([0-9]+)", labels.names[code])
        digits = [part.lstrip("0") if index % 2 else "" for index, part in enumerate(parts)]
        keys = [(len(d), d) if i % 2 else (0, parts[i]) for i, d in enumerate(digits)]
        return [*keys, (-1, labels.names[code])]

    order = sorted(range(len(labels.names)), key=natural)
    return [labels.names[code] for code in order], np.argsort(order)[labels.codes]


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
