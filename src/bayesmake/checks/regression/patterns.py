"""Do the residuals bend, or change their spread, along a predictor?"""

from collections.abc import Iterator

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.checks.regression.finding import Finding, among_several
from bayesmake.checks.regression.residuals import Residuals, basis_of
from bayesmake.maths import pivots
from bayesmake.models.regression.design import GroupTerm

CHECK, FITTED = "residuals", "the fitted values"
MATERIAL_BEND = 0.01
"""The share of the residuals' variance that a bend must explain."""
MATERIAL_SPREAD = 1.4
FEWEST_ROWS, FEWEST_OF_A_CATEGORY, MOST_CATEGORIES = 10, 5, 50


def _levels(values: Array) -> Array:
    """Ranks from -1 to 1, so that a long tail does not decide a test."""
    return (2 * scipy.stats.rankdata(values, axis=-1) - 1) / values.shape[-1] - 1


def _curves(values: Array) -> Array:
    return np.polynomial.legendre.legvander(_levels(values), 3)[:, 1:]


def bend_in_rows(residuals: Residuals, values: Array) -> pivots.Pattern | None:
    if len(np.unique(values)) < 3:
        return None
    return residuals.unexplained.along(_curves(values) * residuals.weights[:, None])


def _bend_in_groups(residuals: Residuals, term: GroupTerm, values: Array) -> pivots.Pattern | None:
    """The groups' departures take up a bend along what is constant within each group."""
    model, rows, draws = residuals.model, residuals.rows, residuals.values
    keys, firsts, which = np.unique(term.keys(rows), return_index=True, return_inverse=True)
    if (values != values[firsts][which]).any() or len(np.unique(values)) < 3:
        return None
    typical = term.matrix(rows).mean(axis=0)
    spread = np.sqrt(typical @ model.covariance(draws, term) @ typical)
    if not spread.all():
        return None
    departures = model.departures(draws, term)[:, np.searchsorted(model.levels[term.name], keys)]
    between = residuals.matrix[firsts]
    between = between[:, (residuals.matrix == between[which]).all(axis=0)]
    basis = basis_of(between, np.ones(len(keys)), model.design.has_intercept)
    scores = departures @ typical / spread[:, None]
    return pivots.Unexplained(scores, basis).along(_curves(values[firsts]))


def bends(residuals: Residuals) -> list[Finding]:
    design, found = residuals.model.design, []
    along = list(residuals.numeric.items())
    # With two outcomes, or ordered ones, this is the posterior predictive check of calibration.
    if len(design.predictors) > 1 and not (residuals.is_binary or residuals.model.spec.is_ordinal):
        along.append((FITTED, residuals.fitted))
    for name, values in along:
        tests = [bend_in_rows(residuals, values)]
        tests += [_bend_in_groups(residuals, term, values) for term in design.groups]
        if patterns := [it for it in tests if it]:
            chance, share = min(patterns)
            kind = "bend in fitted" if values is residuals.fitted else "bend"
            result = chance * len(patterns), kind, {"along": name}, share >= MATERIAL_BEND
            found.append(Finding(CHECK, f"bend along {name}", *result))
    return among_several(found) or [Finding.skipped(CHECK, "bend", "no bend to test")]


def spreads(residuals: Residuals) -> list[Finding]:
    if residuals.is_binary:
        return [Finding.skipped(CHECK, "spread", "single trials")]
    if residuals.rows.size < FEWEST_ROWS:
        return [Finding.skipped(CHECK, "spread", "few rows")]
    # The Normal scores of the residuals' sizes, which one outlier cannot sway.
    beyond = np.clip(2 * scipy.special.ndtr(-np.abs(residuals.scores)), 1e-6, 1 - 1e-6)
    sizes, design = -scipy.special.ndtri(beyond), residuals.model.design
    along = list(residuals.numeric.items())
    if len(design.predictors) > 1 or design.groups:
        # Each draw's own fitted values, since only those are independent of its residuals.
        along.append((FITTED, residuals.eta))
    found = [_trend(residuals, sizes, name, values) for name, values in along if np.ptp(values)]
    found += _between_categories(residuals, sizes)
    return among_several(found) or [Finding.skipped(CHECK, "spread", "no predictors")]


def _spread_in(scores: Array, is_inside: Array) -> float:
    return float(np.sqrt(np.mean(scores**2, where=is_inside)))


def _trend(residuals: Residuals, sizes: Array, name: str, values: Array) -> Finding:
    levels = _levels(values)
    chance = pivots.two_sided(pivots.correlation_scores(sizes, levels), residuals.rows.size)
    # With many ties a third can be empty, and then the lowest or highest value stands for it.
    low = _spread_in(residuals.scores, levels <= max(-1 / 3, levels.min()))
    high = _spread_in(residuals.scores, levels >= min(1 / 3, levels.max()))
    ratio = max(high / low, low / high)
    facts = {"along": name, "ratio": ratio, "side": "high" if high > low else "low"}
    return Finding(CHECK, f"spread along {name}", chance, "trend", facts, ratio >= MATERIAL_SPREAD)


def _between_categories(residuals: Residuals, sizes: Array) -> Iterator[Finding]:
    rows, scores = residuals.rows, residuals.scores
    centred = pivots.Unexplained(sizes, np.full((rows.size, 1), rows.size**-0.5))
    for name, codes in residuals.categorical.items():
        counts = np.bincount(codes)
        common = np.argsort(-counts, stable=True)[:MOST_CATEGORIES]
        common = common[counts[common] >= FEWEST_OF_A_CATEGORY]
        if len(common) < 2 or not (pattern := centred.along(1.0 * (codes[:, None] == common))):
            continue
        each = np.sqrt(np.bincount(codes, np.mean(scores**2, axis=0))[common] / counts[common])
        widest, narrowest = (rows.levels[name][common[at]] for at in (each.argmax(), each.argmin()))
        ratio = each.max() / each.min()
        facts = {"along": name, "ratio": ratio, "widest": widest, "narrowest": narrowest}
        result = pattern.chance, "uneven", facts, ratio >= MATERIAL_SPREAD
        yield Finding(CHECK, f"spread by {name}", *result)
