"""Do the prior, and the fitted model, produce data like the real data?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, evenly_spaced
from bayesmake.checks.findings import LEVEL, findings, skipped, verdicts
from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.maths import tails
from bayesmake.maths.tails import Tails, trimmed_skew, untestable
from bayesmake.models.abilities import Replicable, Replicates, Simulates, SimulatesExtremes
from bayesmake.models.base import Model
from bayesmake.models.conjugate import Conjugate
from bayesmake.posterior.distributions import Distribution
from bayesmake.posterior.fit import Fit
from bayesmake.remarks import Remark, remark

FEWEST_ROWS = 3
"""A built-in model fits a centre and a spread to any two values."""
REPLICATES = 1_000
STATISTICS = {"prior": tails.PRIOR_STATISTICS, "posterior": tails.POSTERIOR_STATISTICS}


def closed_form_checks(fit: Fit, model: Conjugate[Any]) -> Iterator[pd.DataFrame]:
    (column,) = model.spec.responses()
    if model.prior is None:
        yield skipped(fit, model.rows, "prior_predictive", "reference prior")
    else:
        yield from _judged(fit, model.rows, "prior", column, model.prior_tails())
    yield from _judged(fit, model.rows, "posterior", column, model.posterior_tails())


def replicates_of(
    model: Model[Any], draws: Draws, rng: np.random.Generator, size: int
) -> dict[str, Replicates] | list[Remark]:
    """Or why there are none."""
    if not isinstance(model, Replicable):
        return [remark("program lacks", name="y_rep")]
    return model.replicates(draws, rng, size) or [remark("y_rep unmatched")]


def simulated_checks(
    fit: Fit, model: Model[Any], posterior: Draws, prior: Distribution
) -> Iterator[pd.DataFrame]:
    rows, label = model.rows, model.label
    for stage, draws in (("prior", prior.draws(label)), ("posterior", posterior)):
        if stage == "posterior" and isinstance(model, Simulates) and rows.size < FEWEST_ROWS:
            yield skipped(fit, rows, "posterior_predictive", "few rows")
            continue
        rng = fit.case.stream(f"{stage} predictive", label).rng()
        found = replicates_of(model, draws, rng, REPLICATES) if draws else prior.why_absent(label)
        if isinstance(found, list):
            yield skipped(fit, rows, f"{stage}_predictive", found)
            continue
        extremes = {}
        if stage == "posterior" and isinstance(model, SimulatesExtremes):
            extremes = model.extremes(posterior, rng)
        for column, replicates in found.items():
            by_statistic = tails.of_replicates(*replicates, STATISTICS[stage])
            for statistic, excess in extremes.get(column, {}).items():
                by_statistic[statistic] = tails.of_simulations(0, excess)
            yield from _judged(fit, rows, stage, column, by_statistic)


def _judged(
    fit: Fit, groups: Sample, stage: str, column: str, found: dict[str, Tails]
) -> Iterator[pd.DataFrame]:
    long_tail = _long_tail(groups, column, found.get("skew", untestable("")))
    for statistic, parts in found.items():
        below, above, simulations, least, obstacle = (
            np.broadcast_to(part, len(groups.labels)) for part in parts
        )
        chance = np.where(obstacle == "", np.minimum(2 * np.minimum(below, above), 1), np.nan)
        status = verdicts(fit, chance, 2 * least)
        is_skipped = status == "skipped"
        cases = [obstacle != "", is_skipped, below < above]
        yield findings(
            fit,
            groups,
            f"{stage}_predictive",
            f"{statistic} of {column}",
            chance,
            status,
            finding=np.select(cases, [obstacle, "few events", "lower"], "higher"),
            statistic=statistic,
            simulations=simulations,
            long_tail=long_tail,
        )


def _long_tail(groups: Sample, column: str, skew: Tails) -> Array:
    """On which side the bulk of the values is skewed, if it is; or that logarithms cure it."""
    sides = np.full(len(groups.labels), "", object)
    # Heavy-tailed replicates are often skewed, so there the minimum fails before the skew does.
    level = 0.2 if skew.simulations else LEVEL
    is_skewed = (2 * np.minimum(skew.below, skew.above) < level) & np.equal(skew.obstacle, "")
    for index in np.flatnonzero(is_skewed) if column in groups.columns else ():
        values = groups.group(int(index))[column]
        some = values[evenly_spaced(len(values), 10_000)]
        # Outliers alone skew a sample too, and no transformation is the cure for those.
        bulk = trimmed_skew(some[None])[0]
        if abs(bulk) > 2 * np.sqrt(6 / len(some)):
            logs_help = values.min() > 0 and trimmed_skew(np.log(some)[None])[0] < 0.7 * bulk
            sides[index] = "left" if bulk < 0 else "logarithmic" if logs_help else "right"
    return sides
