"""Do neighbouring rows resemble each other, so that they say less than their number suggests?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy

from bayesmake.arrays import Array, evenly_spaced
from bayesmake.checks.findings import LEVEL, findings, skipped, verdicts
from bayesmake.checks.predictive import replicates_of
from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.maths import serial, tails
from bayesmake.models.abilities import HasResiduals
from bayesmake.models.base import Model
from bayesmake.posterior.fit import Fit

CHECK = "independence"
MATERIAL = 1.2
"""An interval this many times too narrow covers 90% of the time, where it claims 95%."""
FEWEST_ROWS = 10
MOST_ROWS, MOST_ROWS_IN_ALL, MOST_REPLICATED_ROWS = 100_000, 1_000_000, 1_000
MOST_EXAMINED_GROUPS = 50


def in_built_in_model(fit: Fit) -> Iterator[pd.DataFrame]:
    """Judges the first rows of each group, which are plenty to show material dependence."""
    groups = len(fit.sample.labels)
    sample = fit.sample.first(int(np.clip(MOST_ROWS_IN_ALL // groups, 100, MOST_ROWS)))
    model = fit.model.with_rows(sample)
    for column in model.spec.responses():
        scores = model.quantile_residuals() if isinstance(model, HasResiduals) else None
        scores = _ranks(sample, column) if scores is None else scores
        chance, least, widening = np.full((3, groups), np.nan)
        for members, rows in _by_length(sample):
            series = scores[rows]
            is_varied = np.ptp(series, axis=1) > 0
            members, series = members[is_varied], series[is_varied]
            chance[members] = serial.upper_tail(series)
            least[members] = serial.upper_tail(np.sort(series))
            is_odd = chance[members] < LEVEL
            widening[members[is_odd]] = serial.widening(series[is_odd])
        yield _judged(fit, fit.sample, column, (scores, sample), chance, least, widening)


def in_own_program(fit: Fit, model: Model[Any], draws: Draws) -> pd.DataFrame:
    """Against `y_rep`, so that whatever dependence the program models is allowed for."""
    rows, rng = model.rows, fit.case.stream(CHECK, model.label).rng()
    if isinstance(replicates := replicates_of(model, draws, rng, 0), list):
        return skipped(fit, rows, CHECK, replicates)
    ((column, found),) = replicates.items()
    observed = found.observed[:MOST_REPLICATED_ROWS]
    if len(observed) < FEWEST_ROWS:
        return skipped(fit, rows, CHECK, "few rows")
    drawn = found.simulated[:, : len(observed)][evenly_spaced(len(found.simulated), 1_000)]
    simulated = tails.finite_rows(drawn)
    if len(simulated) < tails.FINITE_SHARE * len(drawn) or not np.isfinite(observed).all():
        return skipped(fit, rows, CHECK, "not finite")
    scores = scipy.stats.rankdata(np.vstack([observed, simulated]), axis=0)
    if np.ptp(scores[0]) == 0:
        return skipped(fit, rows, CHECK, "equal values")
    r = np.nan_to_num(serial.autocorrelation(scores))
    chance = np.array([tails.of_simulations(r[0], r[1:]).above])
    widths = serial.widening(scores[:101])
    widening = widths[:1] / np.nanmedian(widths[1:])
    return _judged(fit, rows, column, (scores[0], Sample.of(y=observed)), chance, 0, widening)


def _by_length(sample: Sample) -> Iterator[tuple[Array, Array]]:
    """The groups of each length, and a matrix of their rows' positions."""
    for length in np.unique(sample.counts[sample.counts >= FEWEST_ROWS]):
        members = np.flatnonzero(sample.counts == length)
        yield members, sample.starts[members, None] + np.arange(length)


def _ranks(sample: Sample, column: str) -> Array:
    ranks = np.zeros(sample.size)
    for _, rows in _by_length(sample):
        ranks[rows] = scipy.stats.rankdata(sample[column][rows], axis=1)
    return ranks


def _are_sorted(scores: Array, sample: Sample, groups: Array) -> Array:
    """One file is ordered in one way, so among very many groups the first speak for the rest."""
    first = groups[:MOST_EXAMINED_GROUPS]
    spans = zip(sample.starts[first], sample.counts[first], strict=True)
    found = [serial.looks_sorted(scores[start : start + n]) for start, n in spans]
    return np.array(found + [2 * sum(found) > len(found)] * (len(groups) - len(found)), bool)


def _judged(
    fit: Fit,
    groups: Sample,
    column: str,
    scored: tuple[Array, Sample],
    chance: Array,
    least: Any,
    widening: Array,
) -> pd.DataFrame:
    status = verdicts(fit, chance, least)
    is_skipped, is_odd = status == "skipped", chance < LEVEL
    is_material, is_sorted = is_odd & (widening >= MATERIAL), np.zeros(len(chance), bool)
    is_sorted[is_material] = _are_sorted(*scored, np.flatnonzero(is_material))
    cases = {
        "equal values": np.isnan(chance) & (scored[1].counts >= FEWEST_ROWS),
        "few changes": is_skipped & (scored[1].counts >= 3 * FEWEST_ROWS),
        "few rows": is_skipped,
        "sorted": is_sorted,
        "dependent": is_material,
        "slight": is_odd,
    }
    return findings(
        fit,
        groups,
        CHECK,
        f"order of {column}",
        np.where(is_skipped, np.nan, chance),
        np.select([is_sorted, is_odd & ~is_material], ["note", "ok"], status),
        finding=np.select(list(cases.values()), list(cases), "independent"),
        widening=widening,
    )
