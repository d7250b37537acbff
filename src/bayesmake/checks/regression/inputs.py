"""Mistakes in what a regression was given, which no residual would show."""

from collections.abc import Callable, Iterator

import numpy as np

from bayesmake.arrays import Array
from bayesmake.checks.regression.finding import Finding
from bayesmake.checks.regression.residuals import Residuals
from bayesmake.maths.tokens import as_typed
from bayesmake.models.regression.model import Regression

TRANSFORMS: dict[str, Callable[[Array], Array]] = {
    "I({}^2)": np.square,
    "I({}^3)": lambda x: x**3,
    "log({})": np.log,
    "log({} + 1)": np.log1p,
    "sqrt({})": np.sqrt,
    "I(1 / {})": lambda x: 1 / x,
    "exp({})": np.exp,
}
MOST_ROWS, FEWEST_VALUES = 500, 6
ROUNDING = 1e-3
"""The share of a derived column's variance that may be left over."""


def unmatched_conditions(model: Regression) -> Iterator[Finding]:
    reading = model.rows.origin.reading
    for side, text in reading.remarks.unmatched_conditions.items() if reading else ():
        yield Finding.flagged("censoring", f"censored.{side}", "unmatched", condition=text)


def derived_predictors(residuals: Residuals) -> Iterator[Finding]:
    """An effect or a scenario would change one of the two, and hold the other still."""
    rows = residuals.rows.thinned(MOST_ROWS)
    names = [name for name in residuals.numeric if len(np.unique(rows[name])) > 2]
    if len(names) < 2:
        return
    columns = np.array([rows[name] for name in names], float)
    standard, seen = _standardised(columns), set()
    for source, x in zip(names, columns, strict=True):
        with np.errstate(all="ignore"):
            made = np.array([x, *(transform(x) for transform in TRANSFORMS.values())])
            line, *curves = np.nan_to_num(1 - (_standardised(made) @ standard.T) ** 2, nan=1)
        left, which = np.min(curves, axis=0), np.argmin(curves, axis=0)
        forms = np.array(list(TRANSFORMS))[which]
        # Two columns that merely rise together lie near a line, and hardly nearer a curve.
        is_derived = (left < ROUNDING) & (left < line / 50)
        if len(np.unique(x)) < FEWEST_VALUES:
            is_derived = (made[1:][which] == columns).all(axis=1)
        else:
            # The square of the column less a constant, such as its mean.
            powers = np.linalg.qr(np.vander(_standardised(x[None])[0], 3))[0]
            is_square = 1 - np.sum((standard @ powers) ** 2, axis=1) < line * 1e-5
            is_derived, forms = is_derived | is_square, np.where(is_derived, forms, "I({}^2)")
        for at in np.flatnonzero(is_derived & (line > 1e-10)):
            if (pair := frozenset([source, names[at]])) not in seen:
                seen.add(pair)
                facts = {"source": source, "term": forms[at].format(as_typed(source))}
                yield Finding.flagged("predictors", names[at], "derived", **facts)


def _standardised(columns: Array) -> Array:
    centred = columns - columns.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)
