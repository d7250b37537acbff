"""Are the residuals of neighbouring rows alike, or those of rows a fixed distance apart?"""

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.checks.findings import LEVEL
from bayesmake.checks.independence import CHECK, FEWEST_ROWS, MATERIAL
from bayesmake.checks.regression.finding import Finding
from bayesmake.checks.regression.residuals import Residuals
from bayesmake.maths import pivots, serial
from bayesmake.models.regression.columns import RESPONSE

MATERIAL_ECHO = 0.2
NEIGHBOURS_SHARE = 0.8
"""Of the chance of a false alarm; all longer distances share the rest."""


def independence(residuals: Residuals) -> Finding:
    subject, n = f"order of {residuals.response}", residuals.rows.size
    if n < FEWEST_ROWS:
        return Finding.skipped(CHECK, subject, "few rows")
    levels = scipy.special.ndtr(residuals.scores)
    # In a random order the autocorrelation has this mean and variance.
    scores = (np.nan_to_num(serial.autocorrelation(levels)) + 1 / n) * n / np.sqrt(n - 2)
    chance = min(scipy.special.ndtr(-pivots.pooled(scores, n)[0]) / NEIGHBOURS_SHARE, 1)
    widening = float(serial.widening(levels.mean(axis=0)))
    found = Finding(
        CHECK, subject, chance, "dependent", {"widening": widening}, widening >= MATERIAL
    )
    if chance >= LEVEL or not found.is_material:
        found = _echo(subject, levels) or found
    if found.value < LEVEL and found.is_material and _is_sorted_by_response(residuals):
        return found._replace(finding="sorted", status="note")
    return found


def _echo(subject: str, levels: Array) -> Finding | None:
    """A table in order of visit has each subject's rows a fixed distance apart."""
    n = levels.shape[1]
    lags = np.arange(2, n // 2 + 1)
    r = serial.autocorrelations(levels)[:, lags].mean(axis=0) * n / (n - lags)
    at = np.argmax(scores := r * np.sqrt(n - lags))
    chance = scipy.special.ndtr(-scores[at]) * len(lags) / (1 - NEIGHBOURS_SHARE)
    if chance < LEVEL and r[at] >= MATERIAL_ECHO:
        # Multiples of the distance are alike too.
        first = np.argmax((scores > scores[at] / 2) & (lags[at] % lags == 0))
        return Finding(CHECK, subject, chance, "echo", {"distance": int(lags[first])})
    return None


def _is_sorted_by_response(residuals: Residuals) -> bool:
    """As a whole or within categories; but a response that only follows a predictor is not."""
    rows, design = residuals.rows, residuals.model.design
    y = rows[RESPONSE]
    moves = np.sign(np.diff(y))
    blocks = [*residuals.categorical.values(), *(term.keys(rows) for term in design.groups)]
    blocks += residuals.numeric.values()
    inside = (moves[(np.diff(codes) == 0) & (moves != 0)] for codes in blocks)
    is_sorted = serial.looks_sorted(scipy.stats.rankdata(y)) or any(
        len(it) >= FEWEST_ROWS and abs(it.mean()) > 0.9 for it in inside
    )
    # Where the response stays put, as 0/1 rows do, so would a predictor that ordered them.
    onward = moves != (-1 if moves.sum() >= 0 else 1)
    steps = (np.sign(np.diff(x))[onward] for x in residuals.numeric.values())
    return is_sorted and not any(abs(it.mean()) > 0.8 for it in steps)
