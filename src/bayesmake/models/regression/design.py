"""The columns that a formula makes of some rows, coded as R's model.matrix codes them."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample, label_column
from bayesmake.errors import UserError
from bayesmake.maths.tokens import as_typed
from bayesmake.models.regression.formula import MAX_COEFFICIENTS, Formula, Terms, Varying
from bayesmake.models.regression.variables import Term, Variable, written

INTERCEPT = "intercept"
MAX_VARYING_EFFECTS = 50


class Part(NamedTuple):
    """One of a variable's columns: a category's indicator, or a degree of poly()."""

    variable: Variable
    position: int
    is_category: bool


Column = tuple[Part, ...]
"""The product of its parts. The intercept has none."""


@dataclass(frozen=True)
class GroupTerm:
    """All that varies by one grouping factor."""

    name: str
    columns: tuple[str, ...]
    effects: list[str]
    blocks: list[list[int]]
    """Runs of effects that may be correlated with each other."""
    products: list[Column]
    levels: list[list[str]]

    def matrix(self, rows: Sample) -> Array:
        return _matrix(self.products, rows)

    def keys(self, rows: Sample) -> Array:
        """Each row's group, as a number that means the same in any part of the rows."""
        codes = [rows[label_column(name)] for name in self.columns]
        return np.asarray(np.ravel_multi_index(codes, self._shape), np.int64)

    def labels(self, keys: Array) -> list[str]:
        codes = np.unravel_index(np.asarray(keys, np.int64), self._shape)
        parts = ([names[i] for i in it] for names, it in zip(self.levels, codes, strict=True))
        return [":".join(labels) for labels in zip(*parts, strict=True)]

    @property
    def _shape(self) -> list[int]:
        return [len(names) for names in self.levels]


class Design:
    """Any part of an analysis's rows gives the same design."""

    def __init__(self, formula: Formula, rows: Sample) -> None:
        self.formula, self.has_intercept = formula, formula.has_intercept
        self.products = _columns(formula.fixed, rows, MAX_COEFFICIENTS, "coefficients")
        self.names = _names(self.products, rows)
        terms = [tuple(part.variable for part in column) for column in self.products]
        self.terms = [written(term) or INTERCEPT for term in terms]
        self.uses = [tuple(_used(term)) for term in terms]
        variables = tuple(formula.variables)
        self.predictors = _used(variables)
        self._categorical = {it.name for it in variables if it.is_categorical(rows)}
        self._categorical |= {name for it in variables for name in it.expression.labels}
        merged: dict[frozenset[str], list[Varying]] = {}
        for varying in formula.group_terms:
            merged.setdefault(frozenset(varying.columns), []).append(varying)
        self.groups = [_group_term(parts, rows) for parts in merged.values()]

    def is_categorical(self, name: str) -> bool:
        return name in self._categorical

    def matrix(self, rows: Sample) -> Array:
        return _matrix(self.products, rows)

    def present(self, rows: Sample) -> Array:
        """For each column, False if it involves a category that none of these rows has."""
        counts = {name: level_counts(rows, name) for name in self._categorical}
        return np.array(
            [
                all(counts[it.variable.name][it.position] for it in column if it.is_category)
                for column in self.products
            ],
            bool,
        )


def level_counts(rows: Sample, name: str) -> Array:
    return np.bincount(rows[label_column(name)], minlength=len(rows.levels[name]))


def _used(variables: Term) -> list[str]:
    return list(dict.fromkeys(name for it in variables for name in it.expression.names))


def _codings(terms: Terms, rows: Sample) -> Iterator[dict[Variable, range]]:
    """For each term, which columns of each variable it takes.

    A categorical variable drops its reference if an earlier term holds the rest of this one.
    Without an intercept, the first one keeps it in any case.
    """
    earlier: list[frozenset[Variable]] = [frozenset()]
    lacks_constant = not terms.has_intercept
    for term in terms.terms:
        coding = {variable: range(variable.degree) for variable in term}
        for variable in (it for it in term if it.is_categorical(rows)):
            rest = frozenset(term) - {variable}
            drops = not lacks_constant and any(rest <= other for other in earlier)
            coding[variable] = range(drops, len(rows.levels[variable.name]))
            lacks_constant = False
        earlier.append(frozenset(term))
        yield coding


def _columns(terms: Terms, rows: Sample, most: int, noun: str) -> list[Column]:
    codings = list(_codings(terms, rows))
    widths = [math.prod(map(len, coding.values())) for coding in codings]
    if sum(widths) > most:
        widest = tuple(codings[widths.index(max(widths))])
        raise UserError(
            f"formula: that makes {sum(widths):,} {noun}, and the limit is {most:,}."
            + _pooling_advice(widest, rows)
        )
    columns: list[Column] = [()] * terms.has_intercept
    for coding in codings:
        choices = [[Part(it, i, it.is_categorical(rows)) for i in coding[it]] for it in coding]
        # The first variable changes fastest.
        columns += [parts[::-1] for parts in product(*choices[::-1])]
    return columns


def _pooling_advice(term: Term, rows: Sample) -> str:
    sizes = {it.name: len(rows.levels[it.name]) for it in term if it.is_categorical(rows)}
    if not sizes:
        return ""
    name = max(sizes, key=sizes.__getitem__)
    return (
        f" '{name}' has {sizes[name]:,} labels. If it names subjects or other groups, write "
        f"(1 | {as_typed(name)}) in its place."
    )


def _names(columns: list[Column], rows: Sample) -> list[str]:
    def named(part: Part) -> str:
        name = part.variable.name
        if part.is_category:
            return f"{name}={rows.levels[name][part.position]}"
        return f"{name}={part.position + 1}" if part.variable.kind == "poly" else name

    names = [":".join(map(named, column)) or INTERCEPT for column in columns]
    taken = Counter(names + [INTERCEPT] * (() not in columns))
    for name in (name for name, uses in taken.items() if uses > 1):
        raise UserError(f"formula: two coefficients would be called '{name}'. Rename a column.")
    return names


def _group_term(parts: list[Varying], rows: Sample) -> GroupTerm:
    columns = parts[0].columns
    name, levels = ":".join(columns), [rows.levels[column] for column in columns]
    if math.prod(map(len, levels)) >= 2**63:
        raise UserError(f"formula: {name} joins too many columns. Give the groups one column.")
    products: list[Column] = []
    blocks = []
    for part in sorted(parts, key=lambda part: not part.effects.has_intercept):
        added = _columns(part.effects, rows, MAX_VARYING_EFFECTS, f"slopes that vary by {name}")
        run = list(range(len(products), len(products) + len(added)))
        blocks += [run] if part.is_correlated else [[index] for index in run]
        products += added
    return GroupTerm(name, columns, _names(products, rows), blocks, products, levels)


def _matrix(columns: list[Column], rows: Sample) -> Array:
    numbers: dict[Variable, list[Array]] = {}

    def values(part: Part) -> Array:
        variable = part.variable
        if part.is_category:
            return np.asarray(rows[label_column(variable.name)] == part.position)
        if variable not in numbers:
            numbers[variable] = variable.values(rows)
        return numbers[variable][part.position]

    # Column by column is how it is filled, and how LAPACK wants it.
    matrix = np.empty((rows.size, len(columns)), order="F")
    for index, column in enumerate(columns):
        matrix[:, index] = reduce(np.multiply, map(values, column)) if column else 1
    return matrix
