"""Randomised quantile residuals (Dunn and Smyth, 1996), which every family shares."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Values, evenly_spaced
from bayesmake.data.sample import Sample, label_column
from bayesmake.draws import Draws
from bayesmake.maths import pivots
from bayesmake.models.regression.columns import CENSORING, KNOWN_ERROR, RESPONSE
from bayesmake.models.regression.model import Regression

MOST_ROWS, RUN = 5_000, 100
"""Any pattern that matters shows in this many rows. They are taken in runs, to keep neighbours."""
CELLS, FEWEST_DRAWS, MOST_DRAWS = 250_000, 50, 200
FARTHEST_LEVEL = 1e-15


def is_discrete(model: Regression) -> bool:
    return model.measures() == ["probability"]


def mean_of(values: Values) -> Values:
    """The posterior mean, as a single draw."""
    return {name: draws.mean(axis=0, keepdims=True) for name, draws in values.items()}


def examined(rows: Sample) -> Sample:
    if rows.size <= MOST_ROWS:
        return rows
    starts = evenly_spaced(rows.size - RUN + 1, MOST_ROWS // RUN)
    return rows.take((starts[:, None] + np.arange(RUN)).ravel())


def scores_of(
    model: Regression, values: Values, rows: Sample, eta: Array, rng: np.random.Generator | None
) -> Array:
    """(draw, row). A count or a censored value stands for a stretch of its distribution.

    `rng` picks a point in it; without one, the least surprising point is taken.
    """
    y, likelihood = model.likelihood.linearised(rows[RESPONSE])
    arguments, sides = model.arguments(values, rows), rows.columns.get(CENSORING)
    if likelihood.name == "normal" and sides is None:
        return (y - eta) / arguments[1]
    with np.errstate(all="ignore"):
        low = high = likelihood.law(eta, *arguments).cdf(y)
        if is_discrete(model):
            low = high - np.exp(likelihood.log_density(y, eta, *arguments))
    if sides is not None:
        low, high = np.where(sides < 0, 0, low), np.where(sides > 0, 1, high)
    level = low + rng.random(eta.shape) * (high - low) if rng else np.clip(0.5, low, high)
    return scipy.special.ndtri(np.clip(level, FARTHEST_LEVEL, 1 - FARTHEST_LEVEL))


def uncensored(model: Regression, posterior: Draws, rng: np.random.Generator) -> Regression:
    """With each censored response drawn from the fit, beyond its limit."""
    if CENSORING not in model.rows.columns:
        return model
    columns = model.rows.columns | {RESPONSE: model.imputed(posterior.pooled(), model.rows, rng)}
    del columns[CENSORING]
    return model.with_rows(replace(model.rows, columns=columns))


@dataclass(frozen=True)
class Residuals:
    model: Regression
    rows: Sample
    """Those that are examined."""
    values: Values
    eta: Array
    scores: Array
    """Like `eta`, (draw, row)."""

    @classmethod
    def of(cls, model: Regression, posterior: Draws, rng: np.random.Generator) -> Self:
        rows = examined(model.rows)
        values = posterior.pooled(int(np.clip(CELLS // rows.size, FEWEST_DRAWS, MOST_DRAWS)))
        eta = model.linear_predictor(values, rows)
        return cls(model, rows, values, eta, scores_of(model, values, rows, eta, rng))

    @classmethod
    def at_mean(cls, model: Regression, posterior: Draws, rng: np.random.Generator) -> Self:
        """One set, to look at; the tests need those of the draws."""
        return cls.of(model, Draws.independent(mean_of(posterior.pooled())), rng)

    @property
    def response(self) -> str:
        return self.model.spec.responses()[0]

    @cached_property
    def is_binary(self) -> bool:
        """Whether every row has two outcomes, whose mean leaves nothing else to test."""
        if self.model.spec.is_ordinal:
            return len(self.rows.levels[RESPONSE]) <= 2
        trials = self.model.arguments(self.values, self.rows)[0]
        return self.model.likelihood.support == "successes" and bool(np.max(trials) <= 1)

    @cached_property
    def matrix(self) -> Array:
        return self.model.design.matrix(self.rows)

    @cached_property
    def fitted(self) -> Array:
        """The mean linear predictor, without the groups' departures."""
        return self.matrix @ self.model.coefficients(self.values).mean(axis=0)

    @cached_property
    def numeric(self) -> Values:
        design = self.model.design
        return {it: self.rows[it] for it in design.predictors if not design.is_categorical(it)}

    @cached_property
    def categorical(self) -> Values:
        names = filter(self.model.design.is_categorical, self.model.design.predictors)
        return {name: self.rows[label_column(name)] for name in names}

    @cached_property
    def weights(self) -> Array:
        """How far each row's residual moves with its linear predictor, up to a constant."""
        likelihood, rows, step = self.model.likelihood, self.rows, 0.05
        if not is_discrete(self.model):
            return 1 / rows.columns.get(KNOWN_ERROR, np.ones(rows.size))
        arguments, eta = self.model.arguments(mean_of(self.values), rows), self.fitted[None]
        y = np.ravel(likelihood.law(eta, *arguments).ppf(0.5))
        below, at, above = (
            likelihood.log_density(y, eta + it, *arguments) for it in (-step, 0, step)
        )
        return np.sqrt(np.maximum(np.nan_to_num(2 * at - below - above), 0))[0]

    @cached_property
    def basis(self) -> Array:
        return basis_of(self.matrix, self.weights, self.model.design.has_intercept)

    @cached_property
    def unexplained(self) -> pivots.Unexplained:
        return pivots.Unexplained(self.scores, self.basis)


def basis_of(matrix: Array, weights: Array, has_intercept: bool) -> Array:
    # Centring keeps the digits of a column such as a timestamp.
    origin = np.append(0, matrix[0, 1:]) if has_intercept else 0
    return pivots.orthonormal(pivots.of_unit_length((matrix - origin) * weights[:, None]))
