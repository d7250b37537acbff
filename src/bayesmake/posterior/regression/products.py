"""The design's columns and their slopes, for rows in which some columns are set to one value.

A column that is set has length 1, and so has whatever depends on such columns alone. So setting a
category costs little, however many rows and categories there are.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample, label_column
from bayesmake.maths.derivative import derivative, scaled
from bayesmake.models.regression.design import Column, Part
from bayesmake.models.regression.variables import Variable, evaluated, labels_as_text

ZERO, ONE = np.zeros(1), np.ones(1)


def condition_column(variable: Variable) -> str:
    """Setting this makes a term such as I(age > 65) true or false, whatever the age."""
    return f"{variable.name} (condition)"


class Products:
    def __init__(self, rows: Sample, setting: Values) -> None:
        self.rows = replace(rows, columns=rows.columns | setting)
        self._numbers: dict[Variable, list[Array]] = {}

    def value(self, column: Column) -> Array:
        factors = sorted(map(self._factor, column), key=len)
        if any(len(it) == 1 and it[0] == 0 for it in factors):
            return ZERO
        return np.asarray(reduce(np.multiply, factors or [ONE]), float)

    def slope(self, column: Column, name: str) -> Array:
        """Per unit of a raw column, by the product rule."""
        found = ZERO
        for at, part in enumerate(column):
            if name in part.variable.expression.numbers and not part.is_category:
                others = self.value(column[:at] + column[at + 1 :])
                found = found + scaled(others, self._own_slope(part, name))
        return found

    def values(self, columns: Iterable[Column], slope_in: str | None = None) -> Iterator[Array]:
        return (self.slope(it, slope_in) if slope_in else self.value(it) for it in columns)

    def _factor(self, part: Part) -> Array:
        variable, rows = part.variable, self.rows
        if part.is_category:
            return np.asarray(rows[label_column(variable.name)] == part.position)
        if variable not in self._numbers:
            fixed = rows.columns.get(condition_column(variable))
            self._numbers[variable] = variable.values(rows) if fixed is None else [fixed]
        return self._numbers[variable][part.position]

    def _own_slope(self, part: Part, name: str) -> Array:
        variable, rows = part.variable, self.rows
        expression = variable.expression
        inner = derivative(expression.tree, name, rows.columns | labels_as_text(expression, rows))
        if variable.kind not in ("scale", "poly"):
            return np.asarray(inner)
        # A step along the imaginary axis gives a polynomial's slope with no loss of digits.
        step = 1e-30 * rows.constants[variable.name][-1]
        moved = variable.polynomials(evaluated(expression, rows) + 1j * step, rows)
        return scaled(inner, moved[part.position].imag / step)


def combined(coefficients: Array, columns: Iterable[Array]) -> Array:
    """(draw, row) from (draw, column); with a single row if no column varies."""
    columns = list(columns)
    varies = np.array([len(it) > 1 for it in columns], bool)
    constants = np.array([0 if len(it) > 1 else it[0] for it in columns], float)
    found = (coefficients @ constants)[:, None]
    if varies.any():
        return coefficients[:, varies] @ np.array([it for it in columns if len(it) > 1]) + found
    return found


def collapsed(rows: Sample, weights: Array, kept: Iterable[str]) -> tuple[Sample, Array]:
    """Only these columns, with equal rows as one if that leaves much fewer."""
    rows = replace(rows, columns={name: rows[name] for name in kept})
    codes = np.zeros(rows.size, np.int64)
    for values in rows.columns.values():
        own, distinct = pd.factorize(values)
        codes, combinations = pd.factorize(codes * len(distinct) + own)
        if len(combinations) > 0.8 * rows.size:
            return rows, weights
    # Codes rise in the order of first appearance.
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return rows.take(firsts), np.bincount(codes, weights)
