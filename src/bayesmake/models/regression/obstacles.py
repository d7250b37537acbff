"""Why a regression cannot be fitted to one group of rows, found before any sampling."""

import math
from collections.abc import Iterator
from itertools import combinations, product
from typing import TYPE_CHECKING

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample, label_column
from bayesmake.errors import UserError
from bayesmake.maths.tokens import as_typed
from bayesmake.models.regression.basis import Triangle, triangle
from bayesmake.models.regression.columns import CENSORING, RESPONSE, SIZE
from bayesmake.models.regression.design import INTERCEPT, Design, level_counts
from bayesmake.models.regression.variables import evaluated
from bayesmake.remarks import Remark, remark

if TYPE_CHECKING:
    from bayesmake.models.regression.spec import RegressionSpec

MAX_LEVELS = 200_000
MAX_OTHER_GROUP_COEFFICIENTS = 5_000
NEGLIGIBLE = 1e-9  # of a column's spread
ROUNDING = 1e-14  # of its size
LARGEST = 1e150  # whose square is still a number
SCREENED_ROWS = 5_000


def refuse_too_many_groups(design: Design, rows: Sample) -> None:
    sizes = {}
    for group in design.groups:
        levels = len(np.unique(group.keys(rows)))
        if levels > MAX_LEVELS:
            raise UserError(
                f"formula: {group.name} has {levels:,} levels, and the limit is {MAX_LEVELS:,}."
            )
        sizes[group.name] = levels * len(group.effects)
    others = sorted(sizes, key=sizes.__getitem__, reverse=True)[1:]
    if (total := sum(sizes[name] for name in others)) > MAX_OTHER_GROUP_COEFFICIENTS:
        raise UserError(
            f"formula: besides the largest group term, the others ({', '.join(others)}) have "
            f"{total:,} coefficients (levels times effects), and the limit is "
            f"{MAX_OTHER_GROUP_COEFFICIENTS:,}."
        )


def obstacle(spec: "RegressionSpec", design: Design, rows: Sample) -> Remark | None:
    def found() -> Iterator[Remark]:
        yield from _in_response(spec, rows)
        yield from _in_predictors(spec, design, rows)
        yield from _in_groups(spec, design, rows)
        yield from _in_matrix(spec, design, rows)

    with np.errstate(over="ignore", invalid="ignore"):
        return next(found(), None)


def _has_spread(spec: "RegressionSpec") -> bool:
    """Whether a parameter is the rows' scatter, which an exact fit would drive to nothing."""
    return bool(spec.further) and spec.likelihood.support in ("numbers", "positive")


def _absorbs_row_effects(spec: "RegressionSpec", rows: Sample) -> bool:
    """Whether an effect for each row cannot be told from the rows' own variation."""
    is_binary = spec.likelihood.support == "successes" and (
        SIZE not in rows.columns or rows[SIZE].max() <= 1
    )
    return bool(spec.further) or spec.is_ordinal or bool(is_binary)


def _in_response(spec: "RegressionSpec", rows: Sample) -> Iterator[Remark]:
    y, name = rows[RESPONSE], spec.parsed.response_name
    sides = rows.columns.get(CENSORING)
    if sides is not None and sides[0] and not np.ptp(sides):
        yield remark("all censored", response=name)
    if np.ptp(y):
        return
    if spec.is_ordinal:
        yield remark("one category", response=name, label=rows.levels[RESPONSE][int(y[0]) - 1])
    elif _has_spread(spec) and rows.size > 1:
        yield remark("constant response", response=name, value=float(y[0]))
    elif _has_spread(spec):
        yield remark("too few rows", rows=1, coefficients=1)


def _in_predictors(spec: "RegressionSpec", design: Design, rows: Sample) -> Iterator[Remark]:
    for variable in design.formula.variables:
        name = variable.name
        if not variable.is_categorical(rows):
            values = evaluated(variable.expression, rows)
            if np.ptp(values) <= ROUNDING * abs(values[0]):
                yield remark("constant predictor", term=name, value=f"{values[0]:.12g}")
            continue
        counts, labels = level_counts(rows, name), rows.levels[name]
        if counts.max() == rows.size:
            yield remark("constant predictor", term=name, value=f"'{labels[counts.argmax()]}'")
        if not counts[0]:
            yield remark("lacks the reference", column=name, label=labels[0])
        if counts.max() == 1 and rows.size > 5 and _absorbs_row_effects(spec, rows):
            yield remark("label per row", column=name, typed=as_typed(name))


def _in_groups(spec: "RegressionSpec", design: Design, rows: Sample) -> Iterator[Remark]:
    partitions = {}
    fixed = [
        {it.name for it in term}
        for term in design.formula.fixed.terms
        if all(it.is_categorical(rows) for it in term)
    ]
    for group in design.groups:
        keys, partitions[group.name] = np.unique(group.keys(rows), return_inverse=True)
        if len(keys) == 1:
            yield remark("one level", group=group.name, label=group.labels(keys)[0])
        if INTERCEPT not in group.effects:
            continue
        if len(keys) == rows.size and _absorbs_row_effects(spec, rows):
            yield remark("group per row", group=group.name)
        if set(group.columns) in fixed:
            yield remark("predictor and group", group=group.name)
    for first, second in combinations(design.groups, 2):
        a, b = partitions[first.name], partitions[second.name]
        is_alike = a.max() == b.max() and not set(first.effects).isdisjoint(second.effects)
        if is_alike and len(np.unique(a * rows.size + b)) == a.max() + 1:
            yield remark("same groups", first=first.name, second=second.name)


def _in_matrix(spec: "RegressionSpec", design: Design, rows: Sample) -> Iterator[Remark]:
    present = design.present(rows)
    width = int(present.sum())
    needs_scatter = _has_spread(spec)
    if rows.size < width + needs_scatter:
        yield remark("too few rows", rows=rows.size, coefficients=width)
    # Columns that differ in some of the rows differ in all, which spares a large table.
    if rows.size > 4 * (few := max(SCREENED_ROWS, 5 * width)):
        some = rows.thinned(few)
        is_alike = np.array_equal(design.present(some), present)
        if is_alike and _first_repeat(_triangle(spec, design, some), some.size) is None:
            return
    found = _triangle(spec, design, rows)
    if (repeat := _first_repeat(found, rows.size)) is None:
        return
    if not _spreads(found.root)[repeat] < LARGEST:
        terms = [*(design.terms[column] for column in found.kept), spec.parsed.response_name]
        yield remark("too large", term=terms[repeat])
    if repeat == len(found.kept):
        yield remark("perfect fit", response=spec.parsed.response_name)
    yield from _empty_cells(design, rows, int(found.kept[repeat]))
    yield _repeating(design, found, repeat)


def _triangle(spec: "RegressionSpec", design: Design, rows: Sample) -> Triangle:
    if not _has_spread(spec):
        return triangle(design, rows)
    y = rows[RESPONSE]
    return triangle(design, rows, response=y if spec.likelihood.support == "numbers" else np.log(y))


def _first_repeat(found: Triangle, size: int) -> int | None:
    """The first column that those before it give exactly, or that is too large to tell."""
    spreads = _spreads(found.root)
    sizes = np.hypot(spreads, found.means * math.sqrt(size))
    shares = np.full(len(spreads), NEGLIGIBLE)
    shares[len(found.kept) :] = 0  # A response may lie very near its line, as a calibration does.
    is_repeat = np.abs(np.diag(found.root)) <= np.maximum(shares * spreads, ROUNDING * sizes)
    is_repeat |= ~(spreads < LARGEST)
    return int(is_repeat.argmax()) if is_repeat.any() else None


def _spreads(root: Array) -> Array:
    return np.hypot.reduce(root, axis=0, initial=0)


def _empty_cells(design: Design, rows: Sample, column: int) -> Iterator[Remark]:
    names = [part.variable.name for part in design.products[column] if part.is_category]
    if len(names) < 2:
        return
    codes = np.column_stack([rows[label_column(name)] for name in names])
    seen = set(map(tuple, np.unique(codes, axis=0).tolist()))
    for cell in product(*(np.unique(each).tolist() for each in codes.T)):
        if cell not in seen:
            labels = {name: rows.levels[name][code] for name, code in zip(names, cell, strict=True)}
            yield remark("empty cell", term=design.terms[column], labels=labels)


def _repeating(design: Design, found: Triangle, at: int) -> Remark:
    root, spreads = found.root, _spreads(found.root)
    weights = np.linalg.solve(root[:at, :at] / spreads[:at], root[:at, at])
    others = found.kept[:at][np.abs(weights) > 1e-6 * spreads[at]]
    column = found.kept[at]
    term = design.terms[column]
    terms = [it for it in dict.fromkeys(design.terms[other] for other in others) if it != term]
    return remark("repeating columns", term=term, column=design.names[column], others=terms)
