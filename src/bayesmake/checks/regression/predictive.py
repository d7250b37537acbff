"""Do a regression's prior, and its fit, produce data like the real data?"""

from collections.abc import Iterator

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.checks.regression import patterns
from bayesmake.checks.regression.finding import Finding
from bayesmake.checks.regression.residuals import Residuals, is_discrete
from bayesmake.draws import Draws
from bayesmake.maths import pivots, tails
from bayesmake.models.regression.columns import RESPONSE
from bayesmake.models.regression.model import Regression

CHECK = "posterior_predictive"
PRIOR_ROWS, PRIOR_DRAWS = 200, 1_000
FEWEST_FOR_TAILS = 20
MATERIAL_SKEW, MATERIAL_VARIANCE, MATERIAL_ZEROS = 0.5, 1.25, 0.02
HEAVY_TAILS, LIGHT_TAILS = 1, -1.25
"""Of excess kurtosis: that of a Student-t with 10 degrees of freedom, and less than a uniform's."""


def of_prior(model: Regression, prior: Draws, rng: np.random.Generator) -> Iterator[Finding]:
    rows = model.rows.take(np.sort(rng.permutation(model.rows.size)[:PRIOR_ROWS]))
    simulated = model.simulate_rows(prior.pooled(PRIOR_DRAWS), rows, rng)
    statistics = tails.PRIOR_STATISTICS
    if model.spec.se:
        statistics = {"centre": statistics["centre"]}
    elif is_discrete(model):
        statistics = {"total": lambda sets: sets.sum(axis=1)}
    for name, found in tails.of_replicates(rows[RESPONSE], simulated, statistics).items():
        subject = f"{name} of {model.spec.responses()[0]}"
        if found.obstacle:
            yield Finding.skipped("prior_predictive", subject, found.obstacle)
            continue
        facts = {"statistic": name, "is_high": found.above < found.below}
        chance = min(2 * min(found.below, found.above), 1)
        yield Finding("prior_predictive", subject, chance, "conflict", facts)


def of_posterior(residuals: Residuals) -> Iterator[Finding]:
    model = residuals.model
    if residuals.is_binary or model.spec.is_ordinal:
        yield _calibration(residuals)
        return
    if is_discrete(model) or model.spec.se:
        yield _dispersion(residuals)
    yield _zeros(residuals) if is_discrete(model) else _skew(residuals)
    yield _tails(residuals)


def _calibration(residuals: Residuals) -> Finding:
    subject = f"calibration of {residuals.response}"
    if not (pattern := patterns.bend_in_rows(residuals, residuals.fitted)):
        return Finding.skipped(CHECK, subject, "shares are fitted")
    is_material = pattern.share >= patterns.MATERIAL_BEND
    return Finding(CHECK, subject, pattern.chance, "calibration", {}, is_material)


def _dispersion(residuals: Residuals) -> Finding:
    subject, n = f"dispersion of {residuals.response}", residuals.rows.size
    if n <= residuals.basis.shape[1]:
        return Finding.skipped(CHECK, subject, "few rows")
    squares = np.sum(residuals.scores**2, axis=1)
    scores = pivots.normal_score(scipy.special.chdtr(n, squares), scipy.special.chdtrc(n, squares))
    ratio = squares.mean() / n
    kind = "overdispersed" if ratio > 1 else "underdispersed"
    is_material = max(ratio, 1 / ratio) >= MATERIAL_VARIANCE
    return Finding(CHECK, subject, pivots.two_sided(scores, n), kind, {}, is_material)


def _zeros(residuals: Residuals) -> Finding:
    model, rows, subject = residuals.model, residuals.rows, f"zeros of {residuals.response}"
    arguments = model.arguments(residuals.values, rows)
    each = np.exp(model.likelihood.log_density(np.zeros(rows.size), residuals.eta, *arguments))
    seen, expected = int(np.sum(rows[RESPONSE] == 0)), each.sum(axis=1)
    if not seen and expected.mean() < 1:
        return Finding.skipped(CHECK, subject, "no zeros")
    # The binomial law with the same mean and variance, whose trials need not be whole.
    share = np.clip(np.sum(each**2, axis=1) / np.maximum(expected, 1e-100), 1e-100, 1 - 1e-12)
    others = np.maximum(expected / share - seen, 0) + 0.5
    above = scipy.special.betainc(seen + 0.5, others, share)
    scores = pivots.normal_score(scipy.special.betaincc(seen + 0.5, others, share), above)
    gap = seen - expected.mean()
    is_material = abs(gap) >= max(MATERIAL_ZEROS * rows.size, 0.1 * expected.mean())
    facts = {"seen": seen / rows.size, "expected": expected.mean() / rows.size}
    kind = "many zeros" if gap > 0 else "few zeros"
    return Finding(CHECK, subject, pivots.two_sided(scores, rows.size), kind, facts, is_material)


def _moment(scores: Array, order: int) -> float:
    centred = scores - scores.mean(axis=1, keepdims=True)
    squared = centred * centred
    top = np.mean(squared * (centred if order == 3 else squared), axis=1)
    return float(np.mean(top / squared.mean(axis=1) ** (order / 2)))


def _skew(residuals: Residuals) -> Finding:
    subject, scores = f"skew of {residuals.response}", residuals.scores
    if (n := residuals.rows.size) < tails.FEWEST_FOR_SKEW:
        return Finding.skipped(CHECK, subject, "few rows")
    chance, skew = pivots.two_sided(scipy.stats.skewtest(scores, axis=1)[0], n), _moment(scores, 3)
    # Outliers alone skew the residuals too, and no transformation is the cure for those.
    bulk = tails.trimmed_skew(scores[:20]).mean() * np.sign(skew)
    facts = {"is_high": skew > 0, "is_in_bulk": bulk > max(1.5 * np.sqrt(6 / n), 0.2)}
    is_allowed = residuals.model.likelihood.name == "student_t" and not facts["is_in_bulk"]
    is_material = abs(skew) >= MATERIAL_SKEW and not is_allowed
    return Finding(CHECK, subject, chance, "skewed", facts, is_material)


def _tails(residuals: Residuals) -> Finding:
    subject, scores = f"tails of {residuals.response}", residuals.scores
    if residuals.rows.size < FEWEST_FOR_TAILS:
        return Finding.skipped(CHECK, subject, "few rows")
    chance = pivots.two_sided(scipy.stats.kurtosistest(scores, axis=1)[0], residuals.rows.size)
    excess = _moment(scores, 4) - 3
    kind = "heavy tails" if excess > 0 else "light tails"
    return Finding(CHECK, subject, chance, kind, {}, not LIGHT_TAILS < excess < HEAVY_TAILS)
