"""Do the prior, and the fitted model, produce data like the real data?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesmake.checks.findings import findings, skipped
from bayesmake.data.sample import Sample
from bayesmake.families.base import Posterior, Unavailable
from bayesmake.families.conjugate import ConjugateFamily
from bayesmake.fitting.archive import Archive
from bayesmake.fitting.fit import Fit
from bayesmake.maths.tails import Tails
from bayesmake.numerals import measured

LEVEL = 0.005
"""A statistic is flagged when data as extreme, on either side, have less than this chance."""
NO_INFORMATION = "The reference prior claims nothing that the data could contradict."
ADVICE = {
    "centre": "Check the prior's centre and its unit, or widen it.",
    "spread": "Check what the prior says about the spread, or weaken it.",
    "total": "Check the prior's values, or weaken it.",
}
REMEDIES = {
    "spread": "Its intervals may be too wide or too narrow; look at the prior on the spread.",
    "skew": "Consider transforming the values, say to logarithms.",
    "dispersion": "If it is larger, rows differ by more than chance and the interval is too "
    "narrow: model the differences, with 'by' or your own Stan program.",
}
OUTLIERS = "Look for a typing error or an outlier, or use a model with heavier tails."


def closed_form_checks(fit: Fit, family: ConjugateFamily) -> Iterator[pd.DataFrame]:
    sample, column = fit.sample, family.outcomes()[0]
    if fit.case.prior is None:
        yield skipped(fit, sample, "prior_predictive", NO_INFORMATION)
    else:
        for statistic, tails in family.prior_tails(fit.closed_prior, sample).items():
            yield _judged(fit, sample, "prior", statistic, column, tails)
    posterior = fit.closed_form or family.posterior(fit.case.prior, sample)
    for statistic, tails in family.posterior_tails(posterior, sample).items():
        yield _judged(fit, sample, "posterior", statistic, column, tails)


def simulated_checks(
    fit: Fit, rows: Sample, fitted: Posterior, priors: Archive
) -> Iterator[pd.DataFrame]:
    case, label = fit.case, rows.labels[0]
    prior = priors[label]
    for stage, source in (("prior", Posterior(prior.draws, prior.extras)), ("posterior", fitted)):
        try:
            if not source.draws:
                raise Unavailable(prior.note["reason"])
            rng = case.stream(f"{stage} predictive", label).rng()
            found = case.family.simulated_tails(case.prior, rows, source, rng, stage)
        except Unavailable as why:
            yield skipped(fit, rows, f"{stage}_predictive", why)
            continue
        for (statistic, column), tails in found.items():
            yield _judged(fit, rows, stage, statistic, column, tails)


def _judged(
    fit: Fit, groups: Sample, stage: str, statistic: str, column: str, tails: Tails
) -> pd.DataFrame:
    below, above = (np.broadcast_to(side, len(groups.labels)) for side in tails[:2])
    chance = np.minimum(2 * np.minimum(below, above), 1)
    # Among many groups some will look odd by chance; those get a note.
    level = LEVEL / len(fit.sample.labels)
    status = np.select(
        [np.isnan(chance), chance < level, chance < LEVEL], ["skipped", "flagged", "note"], "ok"
    )
    subject = f"{statistic} of {column}"
    message = np.where(
        np.isnan(chance), "These rows are too few to test this.", f"As the {stage} predicts."
    ).astype(object)
    for index in np.flatnonzero(chance < LEVEL):
        is_low = below[index] < above[index]
        message[index] = _sentence(stage, statistic, column, is_low, chance[index] / 2, tails)
        if status[index] == "note":
            message[index] += f" Among {len(fit.sample.labels):,} groups this may be chance."
    return findings(fit, groups, f"{stage}_predictive", subject, chance, status, message)


def _sentence(
    stage: str, statistic: str, column: str, is_low: bool, tail: float, tails: Tails
) -> str:
    if tails.simulations:
        rarity = f"{round(tail * tails.simulations)} of {tails.simulations:,} simulations"
    else:
        rarity = (
            f"probability {measured(tail, tail, 1)}" if tail > 1e-99 else "probability below 1e-99"
        )
    side = "lower" if is_low else "higher"
    if statistic == "most extreme value":
        side = "further out"
    finding = f"the {statistic} of {column} is {side} than it predicts ({rarity})"
    if stage == "prior":
        return f"The prior conflicts with the data: {finding}. {ADVICE[statistic]}"
    return f"The model does not fit the data: {finding}. {REMEDIES.get(statistic, OUTLIERS)}"
