"""Do the prior, and the fitted model, produce data like the real data?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, evenly_spaced
from bayesmake.checks.findings import LEVEL, findings, skipped, verdicts
from bayesmake.data.sample import Sample
from bayesmake.maths.tails import Tails, trimmed_skew, untestable
from bayesmake.models.base import Posterior, Unavailable
from bayesmake.models.conjugate import ConjugateFamily
from bayesmake.posterior.archive import Archive
from bayesmake.posterior.fit import Fit

FEWEST_ROWS = 3
"""A built-in model fits a centre and a spread to any two values."""


def closed_form_checks(fit: Fit, family: ConjugateFamily) -> Iterator[pd.DataFrame]:
    sample, column = fit.sample, family.outcomes()[0]
    if fit.case.prior is None:
        yield skipped(fit, sample, "prior_predictive", "reference prior")
    else:
        found = family.prior_tails(fit.closed_prior, sample)
        yield from _judged(fit, sample, "prior", column, found)
    posterior = fit.closed_form or family.posterior(fit.case.prior, sample)
    found = family.posterior_tails(posterior, sample)
    if fit.case.prior is None and "sigma" in family.terms():
        found["spread"] = untestable("fitted")
    yield from _judged(fit, sample, "posterior", column, found)


def simulated_checks(
    fit: Fit, rows: Sample, fitted: Posterior, priors: Archive
) -> Iterator[pd.DataFrame]:
    case, label = fit.case, rows.labels[0]
    prior = priors[label]
    for stage, source in (("prior", Posterior(prior.draws, prior.extras)), ("posterior", fitted)):
        if stage == "posterior" and case.family.simulates and rows.size < FEWEST_ROWS:
            yield skipped(fit, rows, "posterior_predictive", "few rows")
            continue
        try:
            if not source.draws:
                raise Unavailable(prior.note["reason"])
            rng = case.stream(f"{stage} predictive", label).rng()
            found = case.family.simulated_tails(case.prior, rows, source, rng, stage)
        except Unavailable as why:
            yield skipped(fit, rows, f"{stage}_predictive", why)
            continue
        for column in dict.fromkeys(column for _, column in found):
            of_column = {name: tails for (name, of), tails in found.items() if of == column}
            yield from _judged(fit, rows, stage, column, of_column)


def _judged(
    fit: Fit, groups: Sample, stage: str, column: str, found: dict[str, Tails]
) -> Iterator[pd.DataFrame]:
    long_tail = _long_tail(groups, column, found.get("skew", untestable("")))
    for statistic, tails in found.items():
        below, above, simulations, least, obstacle = (
            np.broadcast_to(part, len(groups.labels)) for part in tails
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
    is_skewed = (2 * np.minimum(skew.below, skew.above) < LEVEL) & np.equal(skew.obstacle, "")
    for index in np.flatnonzero(is_skewed) if column in groups.columns else ():
        values = groups.group(int(index))[column]
        some = values[evenly_spaced(len(values), 10_000)]
        # Outliers alone skew a sample too, and no transformation is the cure for those.
        bulk = trimmed_skew(some[None])[0]
        if abs(bulk) > 2 * np.sqrt(6 / len(some)):
            logs_help = values.min() > 0 and trimmed_skew(np.log(some)[None])[0] < 0.7 * bulk
            sides[index] = "left" if bulk < 0 else "logarithmic" if logs_help else "right"
    return sides
