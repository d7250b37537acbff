"""A figure for each check."""

import numpy as np
import pandas as pd

from bayesmake.arrays import evenly_spaced
from bayesmake.checks import calibration as sbc
from bayesmake.checks.predictive import replicates_of
from bayesmake.checks.regression.residuals import uncensored
from bayesmake.checks.sensitivity import CHECK, THRESHOLD
from bayesmake.maths.tails import finite_rows
from bayesmake.models.abilities import HasClosedForm
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.tables import matching
from bayesmake.report.figures import style
from bayesmake.report.figures.distributions import histogram
from bayesmake.report.figures.figure_data import MOST_PARAMETERS, FigureData, of_group
from bayesmake.report.figures.style import DATA, POSTERIOR, PRIOR, WARNING, Drawn, NothingToDraw
from bayesmake.report.remarks import describe

REPLICATES = 200
MOST_BARS = 20


def first_flagged_group(checks: pd.DataFrame, check: str) -> str | None:
    return next(iter(matching(checks, check=check, status="flagged")["group"]), None)


def _predictive(results: FigureData, stage: str, colour: str) -> Drawn:
    group = first_flagged_group(results.table("checks"), f"{stage}_predictive")
    cells, why = [], "The prior is improper or was not sampled, so it predicts no data."
    for view in results.one_view_per_prior(group):
        label = view.model.label
        draws = results.prior(view).with_size(500).draws(label) if stage == "prior" else view.draws
        rng = view.fit.case.stream("figure", label).rng()
        model = view.model
        model = uncensored(model, view.draws, rng) if isinstance(model, Regression) else model
        found = replicates_of(model, draws, rng, REPLICATES) if draws else {}
        if isinstance(found, list):
            why = describe(found)
            continue
        for column, (observed, simulated) in found.items():
            kept = finite_rows(simulated[evenly_spaced(len(simulated), REPLICATES)])
            if len(kept):
                cells.append((view, column, (observed, kept)))
            else:
                why = "No simulated data set is finite."
    if not cells:
        raise NothingToDraw(why)
    figure, axes = style.panels(len(cells[:6]), across=2, left=0.7, gap=0.55)
    for panel, (view, column, (observed, simulated)) in zip(axes, cells, strict=False):
        ranks = evenly_spaced(len(observed), 80)
        levels = (ranks + 0.5) / len(observed)
        ordered = np.sort(simulated)[:, ranks]
        low, high = np.quantile(ordered, [0.025, 0.975], axis=0, method="nearest")
        panel.fill_betweenx(
            levels, low, high, color=colour, alpha=0.3, lw=0, label=f"{stage} predicts"
        )
        panel.plot(np.sort(observed)[ranks], levels, ".-", color=DATA, markersize=3, label="data")
        side = "share of rows below" if axes.index(panel) % 2 == 0 else ""
        style.label(panel, results.with_unit(column), view.name, side)
    subject = "the prior alone" if stage == "prior" else "the fitted model"
    return Drawn(
        figure,
        f"{stage.capitalize()} predictive check: the sorted data should run inside the band, "
        f"which holds 95% of data sets simulated from {subject}.{of_group(cells[0][0])}",
    )


def prior_predictive(results: FigureData) -> Drawn:
    return _predictive(results, "prior", PRIOR)


def posterior_predictive(results: FigureData) -> Drawn:
    return _predictive(results, "posterior", POSTERIOR)


def prior_sensitivity(results: FigureData) -> Drawn:
    checks = results.table("checks")
    views = results.views(group=first_flagged_group(checks, CHECK))
    table = pd.concat(view.rows_of(checks).assign(fit=view.name) for view in views)
    table = matching(table, check=CHECK).dropna(subset="value")
    if table.empty:
        raise NothingToDraw("The prior's weight was not measured; checks.csv says why.")
    table = table[table["value"].rank(ascending=False, method="first") <= MOST_BARS]
    pairs = zip(table["subject"], table["fit"], strict=True)
    labels = [style.shortened(f"{name} ({fit})" if fit else name, 36) for name, fit in pairs]
    height = 0.25 + 0.19 * len(labels)
    figure, (panel,) = style.panels(1, height=height, left=style.margin_for(labels))
    for status, colour in (("ok", POSTERIOR), ("note", DATA), ("flagged", WARNING)):
        if (rows := np.flatnonzero(table["status"] == status)).size:
            panel.barh(rows, table["value"].iloc[rows], 0.6, color=colour, label=status)
    panel.axvline(THRESHOLD, color=style.TRUTH, linestyle="--", linewidth=1, label="threshold")
    panel.set_yticks(range(len(labels)), labels)
    panel.set_ylim(len(labels) - 0.4, -0.6)
    style.label(panel, "sensitivity to the prior")
    return Drawn(
        figure,
        "How far each posterior moves when the prior is made slightly stronger or weaker. Past "
        f"the line, the estimate leans on the prior.{of_group(views[0])}",
    )


def engine_agreement(results: FigureData) -> Drawn:
    sampled = [fit for fit in results.fits if fit.engine == "stan" and fit.sample.labels]
    sampled = [fit for fit in sampled if isinstance(fit.model, HasClosedForm)]
    if not sampled:
        raise NothingToDraw("No Stan fit that has a closed form passed its gate.")
    view = results.views(sampled[:1], sampled[0].sample.labels[0])[0]
    assert isinstance(view.model, HasClosedForm)
    marginals = list(view.model.closed_posterior().marginals().items())[:MOST_PARAMETERS]
    figure, axes = style.panels(len(marginals))
    for panel, (name, marginal) in zip(axes, marginals, strict=True):
        draws, (low, high) = view.draws.elements[name], marginal.quantiles([0.001, 0.995])[:, 0]
        counts, edges = histogram(draws[(draws > low) & (draws < high)])
        heights = counts / draws.size / np.diff(edges)
        panel.stairs(heights, edges, fill=True, color=POSTERIOR, alpha=0.3, label="Stan")
        x = np.linspace(low, high, 120)
        panel.plot(x, np.exp(marginal.logpdf(x)), color=POSTERIOR, label="closed form")
        style.without_heights(panel)
        style.label(panel, results.axis_label(name), view.name)
    return Drawn(figure, f"Stan's draws should fill the closed form's curve.{of_group(view)}")


def calibration(results: FigureData) -> Drawn:
    ranks = matching(results.table("ranks"), status="ok")
    keys = ["prior", "sample_size", "engine", "parameter"]
    cells = list(ranks.groupby(keys, sort=False))[:12]
    if not cells:
        raise NothingToDraw("No replicate was fitted; calibration.csv says why.")
    levels = np.arange(1, sbc.RANKS + 1) / sbc.RANKS
    figure, axes = style.panels(len(cells), height=1.1, left=0.75, gap=0.55)
    for panel, ((prior, size, engine, name), rows) in zip(axes, cells, strict=True):
        low, high = sbc.band(len(rows), ranks["parameter"].nunique())
        counts = np.bincount(rows["rank"].astype(int), minlength=sbc.RANKS)
        panel.fill_between(levels, low - levels, high - levels, color=DATA, alpha=0.15, lw=0)
        panel.plot(levels, np.cumsum(counts) / len(rows) - levels, color=POSTERIOR)
        side = "excess share" if panel.get_position().x0 < 0.15 else ""
        style.label(panel, f"rank of {name}", f"{prior}, n {size}, {engine}", side)
    return Drawn(
        figure,
        "Calibration: the distribution of the truth's rank among the posterior draws, less a "
        "uniform one. A calibrated model stays inside the band.",
    )
