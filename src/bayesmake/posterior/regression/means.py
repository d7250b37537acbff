"""The mean of the response under a setting of some columns, for each draw.

eta and the variance that group terms add to it are both linear in products of the data's columns.
A group term is integrated over its Normal distribution, unless a scenario names its group.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample, label_column
from bayesmake.maths.cubature import Integrand, Rule, cubature
from bayesmake.maths.logit_normal import mean_probability
from bayesmake.models.regression.columns import SIZE
from bayesmake.models.regression.design import Column, GroupTerm
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.regression.products import Products, collapsed, combined

STEP = 1e-4
"""In eta and its variance, which have no unit under a log or logit link."""
MOST_SHIFT = 300
AtRows = Callable[[Any, Sample], Array]
"""From positions of draws and some rows to (draw, row, output)."""


def row_weights(rows: Sample) -> Array:
    sizes = rows.columns.get(SIZE, np.ones(rows.size))
    return np.asarray(sizes / sizes.sum())


def mean_columns(model: Regression, setting: Values, slope_in: str | None = None) -> Array:
    """Each of the design's columns, or its slope, averaged over the rows."""
    return _averages(model.rows, model.design.products, setting, slope_in)


def _averages(rows: Sample, columns: list[Column], setting: Values, name: str | None) -> Array:
    weights, each = rows.columns.get(SIZE), Products(rows, setting).values(columns, name)
    return np.array([np.average(it, weights=weights) if len(it) > 1 else it[0] for it in each])


def mean_changes(model: Regression, name: str, first: Values, second: Values) -> Array:
    """`mean_columns` of the first setting less that of the second, which differ in one column."""
    design, found = model.design, np.zeros(len(model.design.names))
    moved = [k for k, uses in enumerate(design.uses) if name in uses]
    columns = [design.products[k] for k in moved]
    high, low = (_averages(model.rows, columns, it, None) for it in (first, second))
    found[moved] = high - low
    return found


@dataclass(frozen=True)
class Means:
    """Results are (draw, output): an ordinal model has an output for each category."""

    model: Regression
    values: Values
    departures: Values = field(default_factory=dict)
    """By the name of each term whose groups are set: (draw, scenario, effect)."""
    some_rows: Sample | None = None
    """Under a log or logit link, the rows to average over in place of the model's."""

    @property
    def size(self) -> int:
        return len(next(iter(self.values.values())))

    @cached_property
    def _coefficients(self) -> Array:
        return self.model.coefficients(self.values)

    @cached_property
    def _mean_columns(self) -> Array:
        return mean_columns(self.model, {})

    @cached_property
    def _variance_terms(self) -> tuple[Array, list[Column]]:
        """z' covariance z, as coefficients and their columns."""
        coefficients, columns = [np.empty((self.size, 0))], []
        for term in (it for it in self.model.design.groups if it.name not in self.departures):
            covariance = self.model.covariance(self.values, term)
            for i, j in (it for run in term.blocks for it in combinations_with_replacement(run, 2)):
                coefficients.append(covariance[:, i, j, None] * (1 if i == j else 2))
                columns.append(term.products[i] + term.products[j])
        return np.hstack(coefficients), columns

    @property
    def _set_terms(self) -> list[GroupTerm]:
        return [term for term in self.model.design.groups if term.name in self.departures]

    def eta(self, draws: Any, at: Products, slope_in: str | None = None) -> Array:
        found = combined(self._coefficients[draws], at.values(self.model.design.products, slope_in))
        for term in self._set_terms:
            for effect, column in enumerate(at.values(term.products, slope_in)):
                found = found + self.departures[term.name][draws, :, effect] * column
        return found

    def variance(self, draws: Any, at: Products, slope_in: str | None = None) -> Array:
        coefficients, columns = self._variance_terms
        return combined(coefficients[draws], at.values(columns, slope_in))

    def paired(self, at: Products) -> tuple[Array, Array]:
        """eta and its variance, of each draw at the row in the same position."""

        def total(coefficients: Array, columns: list[Column]) -> Array:
            terms = map(np.multiply, coefficients.T, at.values(columns))
            return sum(terms, np.zeros(self.size))

        eta = total(self._coefficients, self.model.design.products)
        for term in self._set_terms:
            eta += total(self.departures[term.name][:, 0], term.products)
        return eta, total(*self._variance_terms)

    def of_eta(self, draws: Any, eta: Array, variance: Array) -> Array:
        """(draw, row, output)."""
        likelihood = self.model.likelihood
        if likelihood.link != "logit":
            further = (self.values[name][draws, None] for name in self.model.spec.further)
            # One draw of a vast spread must not overflow, and so empty a sound median.
            shift = np.minimum(variance / 2, MOST_SHIFT) if likelihood.link == "log" else 0
            return likelihood.mean(eta + shift, *further)[..., None]
        cuts = [self.values["cut"][draws, None]] if self.model.spec.is_ordinal else []
        if not self._variance_terms[1]:
            return np.atleast_3d(likelihood.mean(eta, *cuts))
        if not cuts:
            return mean_probability(eta, variance)[..., None]
        at_most = mean_probability(cuts[0] - eta[..., None], variance[..., None])
        return np.diff(at_most, prepend=0, append=1)

    def at(self, draws: Any, at: Products) -> Array:
        return self.of_eta(draws, self.eta(draws, at), self.variance(draws, at))

    def mean(self, setting: Values) -> Array:
        if self.model.likelihood.link != "identity":
            return self._average(setting, lambda d, rows: self.at(d, Products(rows, setting)))
        design, columns = self.model.design, self._mean_columns.copy()
        is_set = {it for it in design.predictors if it in setting or label_column(it) in setting}
        moved = [k for k, uses in enumerate(design.uses) if is_set.intersection(uses)]
        columns[moved] = _averages(
            self.model.rows, [design.products[k] for k in moved], setting, None
        )
        found = self._coefficients @ columns
        for term in self._set_terms:
            columns = _averages(self.model.rows, term.products, setting, None)
            found += self.departures[term.name][:, 0] @ columns
        return found[:, None]

    def change(self, first: Values, second: Values) -> Array:
        def difference(draws: Any, rows: Sample) -> Array:
            return self.at(draws, Products(rows, first)) - self.at(draws, Products(rows, second))

        return self._average(first, difference)

    def slope(self, name: str, setting: Values) -> Array:
        def at_rows(draws: Any, rows: Sample) -> Array:
            at = Products(rows, setting)
            eta, variance = self.eta(draws, at), self.variance(draws, at)

            def along(rate: Array, d_eta: float, d_variance: float) -> Array:
                above = self.of_eta(draws, eta + d_eta, variance + d_variance)
                below = self.of_eta(draws, eta - d_eta, variance - d_variance)
                return (above - below) * (rate[..., None] / (2 * STEP))

            found, widening = (
                along(self.eta(draws, at, name), STEP, 0),
                self.variance(draws, at, name),
            )
            return found + along(widening, 0, STEP) if widening.any() else found

        return self._average(setting, at_rows)

    def rule(self, setting: Values, at_rows: AtRows, *further: str) -> tuple[Sample, Rule]:
        """Rows and weights that average this function as all the rows would.

        `further` are the columns that it reads besides the predictors.
        """
        design, rows = self.model.design, self.some_rows or self.model.rows
        used = (it for name in design.predictors for it in (name, label_column(name)))
        free = [it for it in (*used, *further) if it in rows.columns and it not in setting]
        rows, weights = collapsed(rows, row_weights(rows), free)
        few = Products(rows.thinned(2), setting)
        dimensions = sum(len(it) > 1 for it in few.values(design.products))
        return rows, cubature(integrand(rows, at_rows), weights, self.size, dimensions)

    def _average(self, setting: Values, at_rows: AtRows) -> Array:
        rows, rule = self.rule(setting, at_rows)
        return rule.sums(integrand(rows, at_rows), np.arange(self.size))


def integrand(rows: Sample, at_rows: AtRows) -> Integrand:
    def at_positions(draws: Array, positions: Array) -> Array:
        found = at_rows(draws, rows.take(positions))
        return np.broadcast_to(found, (len(draws), len(positions), found.shape[2]))

    return at_positions
