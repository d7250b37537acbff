"""Simulation-based calibration: are fits to data drawn from the prior right as often as they say?

If so, the truth's rank among the posterior draws is uniform. The test is Säilynoja, Bürkner and
Vehtari's (2022): the ranks' distribution function must stay inside a simultaneous band.
"""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy

from bayesmake.arrays import Array, evenly_spaced
from bayesmake.draws import Draws
from bayesmake.engines.base import Engine
from bayesmake.errors import UserError
from bayesmake.models.abilities import Simulates
from bayesmake.models.base import Model
from bayesmake.models.regression.columns import CENSORING
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.monte_carlo import equal_tails
from bayesmake.posterior.tables import KEYS, keyed, stacked
from bayesmake.streams import Stream

RANKS = 100
MOST_ROWS = 1_000
FALSE_ALARMS = 0.005
"""For a fit, over all its parameters."""
TOLERATED_FAILURES = 0.02
RANK_COLUMNS = ["replicate", "parameter", "interval", "rank", "covered", "status"]
COLUMNS = ["parameter", "interval", "replicates", "failed", "coverage", "coverage_mcse", "p_value"]
COLUMNS += ["status", "message"]


def rank_replicates(
    fit: Fit, replicates: Iterable[int], engine: Engine, interval: float
) -> pd.DataFrame:
    """The first group lends its number of rows, and whatever the prior takes from the data."""
    if not fit.case.possible.rows.labels:
        return stacked([], RANK_COLUMNS)
    model = fit.case.possible.group(0)
    if CENSORING in model.rows.columns:
        raise UserError("calibration: new rows cannot be simulated when some are censored.")
    fewer = model.with_rows(model.rows.first(MOST_ROWS))
    is_alike = not fewer.obstacles()[0] and fewer.parameters() == model.parameters()
    design = (fewer if is_alike else model).rows
    found = list(_replicates(fit, model.with_rows(design), replicates, engine, interval))
    table = pd.DataFrame(found).reindex(columns=RANK_COLUMNS).assign(interval=interval)
    rows = keyed(fit, design, **{name: table[name].to_numpy() for name in RANK_COLUMNS})
    return stacked([rows], RANK_COLUMNS).astype(
        dict.fromkeys(["replicate", "rank", "covered"], "Int64")
    )


def _replicates(
    fit: Fit, model: Model[Any], replicates: Iterable[int], engine: Engine, interval: float
) -> Iterator[dict[str, Any]]:
    assert isinstance(model, Simulates)
    model = model.frozen()
    for replicate in replicates:
        stream = fit.case.stream("calibration", model.label) / replicate
        rng = stream.rng()
        if not (truth := model.draw_prior(rng, 1)):
            yield {"parameter": "", "status": "skipped"}
            return
        is_finite = all(np.isfinite(values).all() for values in truth.values())
        simulated = {k: y[0] for k, y in model.simulate(truth, rng).items()} if is_finite else {}
        replica = model.with_responses(simulated)
        is_finite &= all(np.isfinite(values).all() for values in simulated.values())
        can_fit = is_finite and not replica.obstacles()[0]
        found = engine.refit(replica, stream / "fit") if can_fit else None
        draws = found and Draws.independent({k: found[k] for k in truth}, model.labels()).elements
        for name, ((value,),) in Draws.independent(truth, model.labels()).elements.items():
            row = {"replicate": replicate, "parameter": name, "status": "ok" if draws else "failed"}
            if draws:
                # Spacing the draws out makes them nearly independent, as the ranks require.
                spaced = draws[name][0, evenly_spaced(draws[name].size, RANKS - 1)]
                low, high = np.quantile(draws[name], equal_tails(interval))
                rank = np.sum(spaced < value) + rng.integers(1 + np.sum(spaced == value))
                row |= {"rank": rank, "covered": int(low <= value <= high)}
            yield row


def _least_tail(counts: Array) -> Array:
    """The most surprising point of the ranks' distribution function, as a tail probability."""
    below = np.cumsum(counts, axis=-1)
    total, points = below.max(), np.arange(RANKS - 1)
    law, possible = scipy.stats.binom(total, (points + 1) / RANKS), np.arange(total + 1)[:, None]
    tails = np.minimum(law.cdf(possible), law.sf(possible - 1))
    return tails[below[..., :-1], points].min(axis=-1)


@functools.cache
def _least_tails_if_uniform(replicates: int) -> Array:
    rng = Stream((0, "uniform ranks")).rng()
    return _least_tail(rng.multinomial(replicates, np.full(RANKS, 1 / RANKS), 20_000))


def band(replicates: int, parameters: int) -> tuple[Array, Array]:
    """The limits that the distribution function of uniform ranks stays within."""
    tail = np.quantile(_least_tails_if_uniform(replicates), FALSE_ALARMS / parameters)
    law = scipy.stats.binom(replicates, np.arange(1, RANKS + 1) / RANKS)
    return law.ppf(tail) / replicates, law.isf(tail) / replicates


def judge_ranks(ranks: pd.DataFrame) -> pd.DataFrame:
    verdicts = []
    for keys, of_fit in ranks.groupby(KEYS, sort=False):
        level = FALSE_ALARMS / of_fit["parameter"].nunique()
        for name, rows in of_fit.groupby("parameter", sort=False):
            about = dict(zip(KEYS, keys, strict=True)) | {"interval": rows["interval"].iloc[0]}
            verdicts.append(about | {"parameter": name} | _verdict(rows, level))
    table = stacked([pd.DataFrame(verdicts)], [*COLUMNS[:-1], "finding"])
    return table.astype({"replicates": "Int64", "failed": "Int64"})


def _p_value(ranks: Array) -> float:
    null = _least_tails_if_uniform(len(ranks))
    observed = _least_tail(np.bincount(ranks, minlength=RANKS))
    return float((1 + np.sum(null <= observed * (1 + 1e-9))) / (1 + len(null)))


def _verdict(rows: pd.DataFrame, level: float) -> dict[str, Any]:
    if (rows["status"] == "skipped").any():
        return {"status": "skipped", "finding": "improper prior"}
    passed = rows[rows["status"] == "ok"]
    found: dict[str, Any] = {"replicates": len(rows), "failed": len(rows) - len(passed)}
    if len(passed):
        coverage = passed["covered"].mean()
        found["p_value"] = _p_value(passed["rank"].to_numpy(int))
        found["coverage"] = coverage
        found["coverage_mcse"] = np.sqrt(coverage * (1 - coverage) / len(passed))
    if found.get("p_value", 1) < level:
        return found | {"status": "flagged", "finding": "ranks"}
    if found["failed"] > TOLERATED_FAILURES * len(rows):
        return found | {"status": "flagged", "finding": "failures"}
    if _p_value(np.zeros(len(passed), int)) >= level:
        return found | {"status": "skipped", "finding": "few replicates"}
    return found | {"status": "ok"}
