"""Is the response of a kind that the family cannot produce, and which family would suit it?"""

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.checks.regression.finding import Finding
from bayesmake.checks.regression.predictive import CHECK
from bayesmake.checks.regression.residuals import Residuals, basis_of, is_discrete, mean_of
from bayesmake.models.likelihood import likelihood_of
from bayesmake.models.regression.columns import CENSORING, RESPONSE, SIZE

FEWEST_FOR_TWO_VALUES, FEWEST_FOR_RATINGS = 8, 20
TOP_RATING, SMALL_COUNT = 10, 20
IMPOSSIBLE_SHARE = 0.02
CLUMPED = 1.5
"""Counts whose variance is this many times their mean."""
CLEAR_GAIN = 4
"""In log likelihood, as between compared models."""


def kind_of_response(residuals: Residuals) -> str:
    """Empty for measurements; "whole numbers" may be those or counts."""
    model = residuals.model
    y = model.rows[RESPONSE]
    if model.spec.se or model.rows.columns.keys() & {CENSORING, SIZE}:
        return ""
    low, high = y.min(), y.max()
    if len(y) >= FEWEST_FOR_TWO_VALUES and high - low == 1 and ((y == low) | (y == high)).all():
        return "two values"
    if (y != np.round(y)).any():
        return ""
    # Counts start at 0 and thin out; a scale has a top, which some rows reach.
    has_top = np.mean(y == high) >= 0.05
    is_scale = high <= TOP_RATING and (low > 0 or (low in (0, -high) and has_top and high > 2))
    if is_scale and len(y) >= FEWEST_FOR_RATINGS:
        return "ratings"
    if low < 0:
        return ""
    return "counts" if low == 0 or np.median(y) <= SMALL_COUNT else "whole numbers"


def impossible_values(residuals: Residuals, kind: str) -> list[Finding]:
    """Whether a family for measurements was given something else."""
    model, rows = residuals.model, residuals.rows
    if is_discrete(model) or kind in ("", "whole numbers"):
        return []
    if kind == "counts":
        centre = mean_of(residuals.values)
        law = model.likelihood.law(residuals.eta.mean(axis=0), *model.arguments(centre, rows))
        is_near_zero = rows[RESPONSE].min() <= 1 and rows.size >= FEWEST_FOR_RATINGS
        if not is_near_zero or law.cdf(0).mean() < IMPOSSIBLE_SHARE:
            return []
    ends = {"low": model.rows[RESPONSE].min(), "high": model.rows[RESPONSE].max()}
    return [Finding.flagged(CHECK, f"values of {residuals.response}", kind, **ends)]


def better_family(residuals: Residuals, kind: str, is_overdispersed: bool) -> str:
    """Or "", if nothing points to one."""
    model, y = residuals.model, residuals.rows[RESPONSE]
    family = model.likelihood.name
    if family == "poisson" and is_overdispersed:
        return "negative_binomial"
    if family in ("binomial", "ordinal"):
        return ""
    if kind in ("two values", "ratings"):
        return "binomial" if kind == "two values" else "ordinal"
    if is_discrete(model):
        return ""
    if kind == "counts":
        spread = np.mean(
            (
                y
                - model.likelihood.mean(
                    residuals.eta, *model.arguments(residuals.values, residuals.rows)[1:]
                )
            )
            ** 2
        )
        return "negative_binomial" if spread > CLUMPED * y.mean() else "poisson"
    if model.likelihood.support != "numbers" or model.spec.se:
        return ""
    scores = _rough_fits(residuals)
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > scores[family] + CLEAR_GAIN else ""


def _rough_fits(residuals: Residuals) -> dict[str, float]:
    """The log likelihood of the same predictors under other families."""
    y, normal = residuals.rows[RESPONSE], likelihood_of("normal")
    departures = residuals.eta.mean(axis=0) - residuals.fitted
    columns = np.c_[np.ones(len(y)), residuals.matrix]
    columns = np.c_[columns, departures] if residuals.model.design.groups else columns
    basis = basis_of(columns, np.ones(len(y)), has_intercept=True)

    def least_squares(values: Array) -> float:
        left = values - basis @ (basis.T @ values)
        return float(normal.log_density(left, np.zeros(1), 1, left.std()).sum())

    found = {"normal": least_squares(y - y.mean())}
    found["student_t"] = max(
        found["normal"] - 1, *(_robust(y - np.median(y), basis, nu) for nu in (2, 6))
    )
    if y.min() > 0:
        found["lognormal"] = least_squares(np.log(y)) - np.log(y).sum()
    return found


def _robust(y: Array, basis: Array, nu: float) -> float:
    """By a few steps of expectation-maximisation."""
    weights = np.ones(len(y))
    for _ in range(15):
        weighted = basis.T * weights
        left = y - basis @ np.linalg.lstsq(weighted @ basis, weighted @ y)[0]
        scale = np.sqrt(np.average(left**2, weights=weights))
        weights = (nu + 1) / (nu + (left / scale) ** 2)
    return float(scipy.stats.t.logpdf(left, nu, 0, scale).sum())
