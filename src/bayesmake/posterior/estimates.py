"""summary.csv: each parameter's prior and posterior in a few numbers."""

from functools import partial

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Values, in_blocks
from bayesmake.draws import Draws
from bayesmake.maths.marginals import Marginal
from bayesmake.maths.peaks import DEEP_VALLEY, moves_in_steps, valley_depth
from bayesmake.models.regression.model import Regression
from bayesmake.posterior import derived
from bayesmake.posterior.distributions import Absent, Distribution, Exact
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.monte_carlo import equal_tails, errors_of_means, shortest_intervals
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
                table = keyed(fit, fit.sample, parameter=name, **about, **figures)
                parts.append(table[~np.isnan(marginal.scale)])  # Of a category that a group lacks.
            continue
        for rows in fit.sample.groups() if not isinstance(source, Absent) else ():
            if draws := source.draws(rows.labels[0]):
                figures = in_blocks(partial(_of_draws, interval=interval), draws.elements)
                _drop_missing_moments(fit, stage, draws, figures, interval)
                figures |= source.convergence(rows.labels[0])
                parts.append(keyed(fit, rows, parameter=list(draws.elements), **about, **figures))
    return by_group(stacked(parts, COLUMNS), fit.sample)


def _drop_missing_moments(
    fit: Fit, stage: str, draws: Draws, figures: Values, interval: float
) -> None:
    """A regression's priors may have no mean, and a shape's posterior keeps its prior's tail."""
    for at, (name, values) in enumerate(draws.elements.items()):
        if isinstance(fit.model, Regression) and (stage == "prior" or name == "shape"):
            found = derived.of_draws(values.reshape(1, -1), interval)
            for figure, moment in (("mean", "mean"), ("mcse_mean", "sd"), ("sd", "sd")):
                if np.isnan(found[moment][0]):
                    figures[figure][at] = np.nan


def _of_marginal(marginal: Marginal, interval: float) -> Values:
    with np.errstate(all="ignore"):
        quantiles = marginal.quantiles([0.5, *equal_tails(interval)])
        values = [marginal.mean, marginal.sd, *quantiles, *marginal.hdi(interval)]
    return dict(zip(FIGURES, values, strict=True))


def _of_draws(chains: Array, interval: float) -> Values:
    # Sorting once makes the quantiles and the HDI cheap.
    draws = np.sort(chains.reshape(len(chains), -1), axis=1)
    origin = draws[:, draws.shape[1] // 2]
    with np.errstate(all="ignore"):
        centred = draws - origin[:, None]
        hdi = shortest_intervals(draws, interval)
        # One shortest interval is arbitrary for a quantity in steps, and wrong for two peaks.
        hdi[:, moves_in_steps(draws) | (valley_depth(draws) > DEEP_VALLEY)] = np.nan
        quantiles = np.quantile(draws, [0.5, *equal_tails(interval)], axis=1)
        values = [origin + centred.mean(axis=1), centred.std(axis=1, ddof=1), *quantiles, *hdi]
    return dict(zip(FIGURES, values, strict=True)) | {"mcse_mean": errors_of_means(chains)}
