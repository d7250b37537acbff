"""Estimates with their intervals, side by side."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bayesmake.numerals import share
from bayesmake.posterior.tables import matching, of_fit
from bayesmake.report.figures import style
from bayesmake.report.figures.figure_data import FigureData, of_group
from bayesmake.report.figures.style import DATA, POSTERIOR, Drawn, NothingToDraw
from bayesmake.report.naming import distinguish

MOST_LABELS = 50


def _forest(
    results: FigureData, table: pd.DataFrame, parameters: list[str], point: str = "median"
) -> tuple[Figure, str]:
    """A panel for each parameter and a row for each `label`; the caption's end comes with it."""
    labels = list(table["label"].unique())
    is_crowded = len(labels) > MOST_LABELS
    shown = [style.shortened(label) for label in labels[: 0 if is_crowded else None]]
    height = 2.6 if is_crowded else 0.25 + 0.19 * len(labels)
    left = 0.85 if is_crowded else style.margin_for(shown)
    figure, axes = style.panels(
        len(parameters), across=min(len(parameters), 4), height=height, left=left
    )
    for panel, name in zip(axes, parameters, strict=True):
        rows = matching(table, parameter=name)
        if is_crowded:
            rows, y = rows.sort_values(point, kind="stable"), np.arange(1, len(rows) + 1)
            band(panel, y, rows, point)
        else:
            y = pd.Index(labels).get_indexer(rows["label"])
            panel.hlines(y, rows["eti_low"], rows["eti_high"], color=POSTERIOR)
            panel.plot(rows[point], y, "o", color=POSTERIOR, markersize=4)
            panel.set_ylim(len(labels) - 0.4, -0.6)
            panel.set_yticks(
                range(len(shown)) if panel is axes[0] else [], shown * (panel is axes[0])
            )
        panel.tick_params(labelleft=panel is axes[0])
        side = "rank" if is_crowded and panel is axes[0] else ""
        style.label(panel, results.axis_label(name), y=side)
    order = f" All {len(labels):,} are drawn, sorted; the table names them." * is_crowded
    return figure, f"with {share(table['interval'].iloc[0])} intervals.{order}"


def band(panel: Axes, y: np.ndarray, rows: pd.DataFrame, point: str) -> None:
    ends = np.column_stack([rows["eti_low"], rows["eti_high"], np.full(len(y), np.nan)]).ravel()
    alpha = float(np.clip(150 / len(y), 0.25, 0.7))
    panel.plot(ends, np.repeat(y, 3), color=POSTERIOR, alpha=alpha, linewidth=0.5, rasterized=True)
    panel.plot(rows[point], y, color=POSTERIOR)


def _posterior_rows(results: FigureData) -> pd.DataFrame:
    return matching(results.table("summary"), stage="posterior")


def _mark_truths(results: FigureData, figure: Figure, parameters: list[str]) -> None:
    for panel, name in zip(figure.axes, parameters, strict=True):
        style.mark_truth(panel, results.truth.get(name))


def intervals(results: FigureData) -> Drawn:
    summary, fits = _posterior_rows(results), results.fits
    known = [name for name in results.truth if name in results.answering[0].parameters]
    names = list(dict.fromkeys([*known, *results.answering[0].headline_parameters]))[:3]
    table = pd.concat(of_fit(summary, fit).assign(label=distinguish(fit, fits)) for fit in fits)
    figure, ending = _forest(results, table, names)
    _mark_truths(results, figure, names)
    return Drawn(figure, f"The fits side by side: posterior medians {ending}")


def groups(results: FigureData) -> Drawn:
    fit = results.answering[0]
    table, names = of_fit(_posterior_rows(results), fit), fit.headline_parameters[:3]
    figure, ending = _forest(results, table.assign(label=table["group"]), names)
    _mark_truths(results, figure, names)
    which = distinguish(fit, results.fits)
    return Drawn(figure, f"Each group's posterior median{f' ({which})' if which else ''}, {ending}")


def contrasts(results: FigureData) -> Drawn:
    fit = results.answering[0]
    table = of_fit(results.table("contrasts"), fit)
    if table.empty:
        raise NothingToDraw("No pair has two fitted groups.")
    table = table.assign(
        label=table["group"] + " − " + table["minus"],
        # With very few rows a difference has no mean.
        middle=table["mean"].fillna((table["eti_low"] + table["eti_high"]) / 2),
    )
    figure, ending = _forest(results, table, fit.headline_parameters[:3], "middle")
    for panel in figure.axes:
        panel.axvline(0, color=DATA, linewidth=0.8)
    return Drawn(figure, f"Differences between groups, first minus second, {ending}")


def elements(results: FigureData) -> Drawn:
    table = of_fit(_posterior_rows(results), results.answering[0])
    table = table[table["parameter"].str.contains("[", regex=False)]
    if table.empty:
        raise NothingToDraw("The program has no vectors or matrices.")
    variables = list(table.groupby(table["parameter"].str.split("[").str[0], sort=False))[:6]
    figure, axes = style.panels(len(variables), across=2, height=1.6, left=0.85, gap=0.8)
    for panel, (name, rows) in zip(axes, variables, strict=True):
        x, is_crowded = np.arange(1, len(rows) + 1), len(rows) > MOST_LABELS
        look: dict[str, Any] = {"color": POSTERIOR, "rasterized": is_crowded}
        panel.vlines(x, rows["eti_low"], rows["eti_high"], alpha=0.3 if is_crowded else 1, **look)
        panel.plot(x, rows["median"], "o", markersize=1 if is_crowded else 4, **look)
        panel.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        is_matrix = "," in rows["parameter"].iloc[0]
        style.label(panel, "element, column after column" if is_matrix else "index", y=str(name))
    interval = share(table["interval"].iloc[0])
    return Drawn(figure, f"Each element's posterior median and {interval} interval.")


def interval_width(results: FigureData) -> Drawn:
    view, forecasts = results.views()[0], results.table("forecast")
    forecast = view.rows_of(forecasts)
    name = forecast["parameter"].iloc[0] if len(forecast) else view.fit.headline_parameters[0]
    names = {"prior": view.fit.case.prior_name, "engine": view.fit.engine, "parameter": name}
    seen = matching(_posterior_rows(results), group=view.model.label, **names).sort_values("n")
    n, widths = seen["n"].to_numpy(), (seen["eti_high"] - seen["eti_low"]).to_numpy()
    figure, (panel,) = style.panels(1, height=1.8, left=0.85)
    if len(forecast):
        total, target = forecast["total_n"], forecast["target_width"].iloc[0]
        band = forecast["width_low"], forecast["width_high"]
        panel.fill_between(total, *band, color=POSTERIOR, alpha=0.15, label="95% of forecasts")
        panel.plot(total, forecast["width_80"], color=POSTERIOR, label="80% are narrower")
        panel.axhline(target, color=style.TRUTH, linestyle="--", linewidth=1, label="target")
    else:
        guide = np.geomspace(n[0], 2 * n[-1], 40)
        panel.plot(guide, widths[0] * np.sqrt(n[0] / guide), ":", color=DATA, label="1 / √n")
    panel.plot(n, widths, "o", color=POSTERIOR, label="observed")
    if panel.dataLim.x1 > 30 * panel.dataLim.x0:
        panel.set_xscale("log")
        panel.minorticks_off()
        panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    panel.set_ylim(bottom=0)
    style.label(panel, "rows", y=f"width for {results.axis_label(name)}")
    interval = share(seen["interval"].iloc[0])
    return Drawn(
        figure, f"How the {interval} interval of {name} narrows with more rows.{of_group(view)}"
    )
