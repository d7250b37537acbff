"""Does a single row sway the fit, by its response or by a predictor?"""

from collections.abc import Iterator

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.checks.findings import LEVEL
from bayesmake.checks.regression.finding import Finding
from bayesmake.checks.regression.patterns import CHECK
from bayesmake.checks.regression.residuals import is_discrete, mean_of, scores_of
from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.models.regression.columns import LINE, RESPONSE
from bayesmake.models.regression.least_squares import LeastSquares
from bayesmake.models.regression.model import Regression

SUBJECT = "sway of single rows"
MATERIAL_SHIFT = 0.5
"""Of a coefficient, in posterior standard deviations."""
MATERIAL_SHARE = 0.2
"""Of the residuals' squares, which widens every interval by a tenth."""
LONE_DISTANCE = 20
"""In standard deviations of the other rows, all of which the row must also outweigh."""
CANDIDATES, DRAWS, ROWS_AT_ONCE, FEWEST_ROWS, MOST_NAMED = 100, 1_000, 2**14, 8, 5


def outliers(model: Regression, posterior: Draws, exact: LeastSquares | None) -> Finding:
    """Of all rows, those that are both improbable and of weight."""
    rows, values = model.rows, posterior.pooled(DRAWS)
    centre, df = mean_of(values), rows.size - len(model.slopes) - model.design.has_intercept
    if df < 3:
        return Finding.skipped(CHECK, SUBJECT, "few rows")
    if exact:
        estimate = exact.estimate
        centre |= {"b": estimate[:, model.slopes]}
        centre |= {"intercept": estimate[:, 0]} if model.design.has_intercept else {}
    scores = np.concatenate(
        [
            scores_of(model, centre, block, model.linear_predictor(centre, block), None)[0]
            for block in rows.blocks(ROWS_AT_ONCE)
        ]
    )
    at = np.argpartition(-np.abs(scores), min(CANDIDATES, rows.size) - 1)[:CANDIDATES]
    suspects, share = rows.take(at), np.zeros(len(at))
    chance = 2 * scipy.special.ndtr(-np.abs(scores[at]))
    if model.spec.further and not is_discrete(model):
        # An outlier widens the fitted spread and so hides itself: each is judged by the rest.
        total = scores @ scores
        left = 1 - _leverage(model, values, suspects, exact)
        share = np.where(left > 1e-8, scores[at] ** 2 / total / np.maximum(left, 1e-8), 0)
        df = df if exact else max(min(df, total), 3)
        if model.likelihood.linearised(rows[RESPONSE][:1])[1].name == "normal":
            chance = scipy.special.betainc((df - 1) / 2, 1 / 2, np.clip(1 - share, 0, 1))
    chance = np.minimum(chance * rows.size, 1)
    is_heavy = (share >= MATERIAL_SHARE) | (_shifts(model, values, suspects) >= MATERIAL_SHIFT)
    if model.likelihood.name == "student_t":
        is_heavy = _shifts(model, values, suspects) >= MATERIAL_SHIFT
    order = np.lexsort((-np.abs(scores[at]), chance))
    if not len(swaying := order[((chance < LEVEL) & is_heavy)[order]]):
        return Finding(CHECK, SUBJECT, chance.min(), "outliers", is_material=False)
    facts = _named(suspects, swaying, suspects[RESPONSE])
    return Finding(CHECK, SUBJECT, chance[swaying[0]], "outliers", facts)


def _leverage(model: Regression, values: Values, rows: Sample, exact: LeastSquares | None) -> Array:
    if exact:
        return np.sum((model.design.matrix(rows) @ exact.root[0]) ** 2, axis=1)
    if "sigma" not in values:
        return np.zeros(rows.size)
    eta = model.linear_predictor(values, rows)
    # It errs low, since its Monte Carlo error must not make an outlier.
    return 0.9 * np.minimum(
        np.mean(((eta - eta.mean(axis=0)) / values["sigma"][:, None]) ** 2, 0), 1
    )


def _shifts(model: Regression, values: Values, rows: Sample) -> Array:
    """Leaving a row out moves a mean by about its covariance with the row's log density."""
    fixed = mean_of({name: values[name] for name in model.spec.further})
    terms = np.nan_to_num(model.log_likelihood(values | fixed, rows), neginf=-1e100)
    coefficients = np.column_stack(
        [values[it] for it in ("intercept", "b", "cut") if it in values] or [np.zeros(len(terms))]
    )
    standard = np.nan_to_num(scipy.stats.zscore(coefficients))
    return np.abs(standard.T @ (terms - terms.mean(axis=0))).max(axis=0) / len(terms)


def lone_rows(model: Regression) -> Iterator[Finding]:
    """The line passes through a row that stands far from the rest, so no residual shows it."""
    rows = model.rows
    for variable in model.design.formula.variables if rows.size >= FEWEST_ROWS else ():
        if variable.is_categorical(rows):
            continue
        x = variable.values(rows)[0]
        at = np.abs(x - x.mean()).argmax(keepdims=True)
        rest = np.delete(x, at)
        is_lone = (x[at[0]] - rest.mean()) ** 2 > max(LONE_DISTANCE**2, rows.size) * rest.var()
        # A 0/1 column marks a category, which may well have a single row.
        if is_lone and not np.isin(x, (0, 1)).all():
            name = next(iter(variable.expression.numbers), variable.name)
            facts = _named(rows, at, rows.columns.get(name, x)) | {"column": name}
            yield Finding.flagged(CHECK, f"sway along {variable.name}", "lone row", **facts)


def _named(rows: Sample, at: Array, values: Array) -> dict[str, object]:
    reading, first = rows.origin.reading, at[:MOST_NAMED]
    return {
        "noun": reading.remarks.line_noun if reading else "line",
        "cells": list(zip(rows[LINE][first].tolist(), values[first].tolist(), strict=True)),
        "count": len(at),
    }
