"""summary.csv: each parameter's prior and posterior in a few numbers."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from bayesmake.arrays import Values
from bayesmake.maths.marginals import Marginal
from bayesmake.maths.peaks import DEEP_VALLEY, moves_in_steps, valley_depth
from bayesmake.posterior.distributions import Absent, Distribution, Exact
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.monte_carlo import equal_tails, error_of_mean
from bayesmake.posterior.tables import by_group, keyed, stacked

FIGURES = ["mean", "sd", "median", "eti_low", "eti_high", "hdi_low", "hdi_high"]
COLUMNS = ["stage", "parameter", "interval", *FIGURES, "mcse_mean", "ess_bulk", "ess_tail", "rhat"]


def summarise(fit: Fit, prior: Distribution, interval: float) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    for stage, source in (("prior", prior), ("posterior", fit.posterior)) * bool(fit.sample.labels):
        about = {"stage": stage, "interval": interval}
        if isinstance(source, Exact):
            for name, marginal in source.form.marginals().items():
                figures = _of_marginal(marginal, interval)
                parts.append(keyed(fit, fit.sample, parameter=name, **about, **figures))
            continue
        for rows in fit.sample.groups() if not isinstance(source, Absent) else ():
            if draws := source.draws(rows.labels[0], 0):
                figures = _of_draws(draws.elements, interval) | source.convergence(rows.labels[0])
                parts.append(keyed(fit, rows, parameter=list(draws.elements), **about, **figures))
    return by_group(stacked(parts, COLUMNS), fit.sample)


def _of_marginal(marginal: Marginal, interval: float) -> Values:
    with np.errstate(all="ignore"):
        quantiles = marginal.quantiles([0.5, *equal_tails(interval)])
        values = [marginal.mean, marginal.sd, *quantiles, *marginal.hdi(interval)]
    return dict(zip(FIGURES, values, strict=True))


def _of_draws(elements: Values, interval: float) -> Values:
    # Sorting once makes the quantiles and the HDI cheap.
    draws = np.sort([values.ravel() for values in elements.values()], axis=1)
    origin = draws[:, draws.shape[1] // 2]
    with np.errstate(all="ignore"):
        centred = draws - origin[:, None]
        hdi = array_stats.hdi(draws, interval).T
        # One shortest interval is arbitrary for a quantity in steps, and wrong for two peaks.
        hdi[:, moves_in_steps(draws) | (valley_depth(draws) > DEEP_VALLEY)] = np.nan
        quantiles = np.quantile(draws, [0.5, *equal_tails(interval)], axis=1)
        values = [origin + centred.mean(axis=1), centred.std(axis=1, ddof=1), *quantiles, *hdi]
    errors = np.array([error_of_mean(values) for values in elements.values()])
    return dict(zip(FIGURES, values, strict=True)) | {"mcse_mean": errors}
