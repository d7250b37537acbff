"""A regression's coefficients, its groups' departures and its residuals."""

import numpy as np
import pandas as pd

from bayesmake.numerals import measured, share
from bayesmake.posterior.tables import matching
from bayesmake.report.figures import style
from bayesmake.report.figures.figure_data import FigureData, of_group
from bayesmake.report.figures.intervals import band
from bayesmake.report.figures.style import DATA, POSTERIOR, Drawn, NothingToDraw
from bayesmake.report.naming import distinguish

MOST_COEFFICIENTS, MOST_NAMED_GROUPS, MOST_DRAWN_GROUPS, MOST_PANELS = 30, 25, 400, 6


def _estimates(results: FigureData, start: str | tuple[str, ...]) -> pd.DataFrame:
    table = matching(results.views()[0].rows_of(results.table("summary")), stage="posterior")
    return table[table["parameter"].str.startswith(start)]


def _which(results: FigureData) -> str:
    view = results.views()[0]
    name = distinguish(view.fit, results.fits)
    return f" Shown for the fit '{name}'." * bool(name) + of_group(view)


def coefficients(results: FigureData) -> Drawn:
    every = _estimates(results, "b[")
    if every.empty:
        raise NothingToDraw("The formula has no predictors.")
    table = every[:MOST_COEFFICIENTS]
    labels = [style.shortened(name, 36) for name in table["parameter"]]
    figure, (panel,) = style.panels(
        1, height=0.1 + 0.19 * len(labels), left=style.margin_for(labels)
    )
    points = table[["median", "eti_low", "eti_high"]].to_numpy()
    middle, low, high = (points / np.abs(points).max(axis=1, keepdims=True)).T
    panel.axvline(0, color=DATA, linewidth=0.8)
    panel.hlines(range(len(labels)), low, high, color=POSTERIOR)
    panel.plot(middle, range(len(labels)), "o", color=POSTERIOR, markersize=4)
    for row, values in enumerate(points):
        texts = [measured(value, (values[2] - values[1]) / 4) for value in values]
        panel.text(1.1, row, "{} ({} to {})".format(*texts), va="center")
    panel.set(xlim=(-1.05, 2.3), ylim=(len(labels) - 0.4, -0.6), xticks=[0])
    panel.set_yticks(range(len(labels)), labels)
    panel.spines["bottom"].set_bounds(-1.05, 1.05)
    some = f"The first {len(table)} of {len(every):,}" if len(every) > len(table) else "The"
    return Drawn(
        figure,
        f"{some} coefficients, with {share(table['interval'].iloc[0])} intervals. Each has its own "
        f"unit and is drawn to its own scale, so compare it only with 0.{_which(results)}",
    )


def departures(results: FigureData) -> Drawn:
    table, model = _estimates(results, "r["), results.views()[0].regression
    by_name, cells = table.set_index("parameter"), []
    for term in model.design.groups:
        levels = term.labels(model.levels[term.name])
        for effect in term.effects:
            rows = by_name.loc[[f"r[{term.name}={level},{effect}]" for level in levels]]
            cells.append((term.name, effect, rows.assign(level=levels).sort_values("median")))
    cells = cells[:MOST_PANELS]
    named = [rows["level"] for *_, rows in cells if len(rows) <= MOST_NAMED_GROUPS]
    margin = max(style.margin_for([style.shortened(it, 12) for each in named for it in each]), 0.7)
    height = max([1.6, *(0.125 * len(each) for each in named)])
    figure, axes = style.panels(len(cells), height=height, left=margin, gap=margin)
    for panel, (name, effect, rows) in zip(axes, cells, strict=True):
        ranks = np.linspace(0, len(rows) - 1, min(len(rows), MOST_DRAWN_GROUPS)).astype(int)
        panel.axvline(0, color=DATA, linewidth=0.8)
        if is_named := len(rows) <= MOST_NAMED_GROUPS:
            panel.hlines(ranks, rows["eti_low"], rows["eti_high"], color=POSTERIOR)
            panel.plot(rows["median"], ranks, "o", color=POSTERIOR, markersize=3)
            panel.set_yticks(ranks, [style.shortened(it, 12) for it in rows["level"]])
        else:
            band(panel, ranks + 1, rows.iloc[ranks], "median")
        style.label(panel, f"departure in {effect}", name, "" if is_named else "rank")
    is_thinned = any(len(rows) > MOST_DRAWN_GROUPS for *_, rows in cells)
    return Drawn(
        figure,
        "How far each group departs from the typical one, sorted, with "
        f"{share(table['interval'].iloc[0])} intervals."
        + f" At most {MOST_DRAWN_GROUPS} evenly spaced groups are drawn." * is_thinned
        + _which(results),
    )
