"""summary.csv: each parameter's prior and posterior in a few numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from bayesmake.arrays import Array
from bayesmake.maths.peaks import DEEP_VALLEY, moves_in_steps, valley_depth
from bayesmake.models.conjugate import Belief
from bayesmake.posterior.archive import Archive, Entry
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.monte_carlo import equal_tails, error_of_mean
from bayesmake.posterior.tables import by_group, keyed, stacked

FIGURES = ["mean", "sd", "median", "eti_low", "eti_high", "hdi_low", "hdi_high"]
COLUMNS = ["stage", "parameter", "interval", *FIGURES, "mcse_mean", "ess_bulk", "ess_tail", "rhat"]


def summarise(fit: Fit, priors: Archive, interval: float) -> pd.DataFrame:
    if not fit.sample.labels:
        return stacked([], COLUMNS)
    parts: list[pd.DataFrame] = []
    if (prior := fit.closed_prior) is None:
        parts.extend(_from_draws(fit, priors, "prior", interval))
    elif prior.is_proper():
        parts.extend(_from_closed_form(fit, prior, "prior", interval))
    if fit.closed_form:
        parts.extend(_from_closed_form(fit, fit.closed_form, "posterior", interval))
    else:
        parts.extend(_from_draws(fit, fit.archive, "posterior", interval))
    return by_group(stacked(parts, COLUMNS), fit.sample)


def _from_closed_form(
    fit: Fit, belief: Belief, stage: str, interval: float
) -> Iterator[pd.DataFrame]:
    for name, marginal in belief.marginals().items():
        with np.errstate(all="ignore"):
            quantiles = marginal.quantiles([0.5, *equal_tails(interval)])
            values = [marginal.mean, marginal.sd, *quantiles, *marginal.hdi(interval)]
        figures = dict(zip(FIGURES, values, strict=True))
        yield keyed(fit, fit.sample, stage=stage, parameter=name, interval=interval, **figures)


def _from_draws(fit: Fit, archive: Archive, stage: str, interval: float) -> Iterator[pd.DataFrame]:
    for rows in fit.sample.groups():
        if (entry := archive[rows.labels[0]]).draws:
            names, figures = list(entry.draws), _figures(entry, interval)
            yield keyed(fit, rows, stage=stage, parameter=names, interval=interval, **figures)


def _figures(entry: Entry, interval: float) -> dict[str, Array]:
    # Sorting once makes the quantiles and the HDI cheap.
    draws = np.sort([values.ravel() for values in entry.draws.values()], axis=1)
    origin = draws[:, draws.shape[1] // 2]
    with np.errstate(all="ignore"):
        centred = draws - origin[:, None]
        hdi = array_stats.hdi(draws, interval).T
        # One shortest interval is arbitrary for a quantity in steps, and wrong for two peaks.
        hdi[:, moves_in_steps(draws) | (valley_depth(draws) > DEEP_VALLEY)] = np.nan
        quantiles = np.quantile(draws, [0.5, *equal_tails(interval)], axis=1)
        values = [origin + centred.mean(axis=1), centred.std(axis=1, ddof=1), *quantiles, *hdi]
    errors = np.array([error_of_mean(values) for values in entry.draws.values()])
    return dict(zip(FIGURES, values, strict=True)) | {"mcse_mean": errors} | entry.convergence
