"""A regression's coefficients, its groups' departures and its residuals."""

from typing import Any

import numpy as np
import pandas as pd
import scipy
from matplotlib.axes import Axes

from bayesmake.arrays import Array, evenly_spaced
from bayesmake.checks.regression.patterns import CHECK
from bayesmake.checks.regression.residuals import Residuals, is_discrete
from bayesmake.models.regression.columns import CENSORING
from bayesmake.numerals import measured, share
from bayesmake.posterior.tables import matching
from bayesmake.report.figures import style
from bayesmake.report.figures.checks import first_flagged_group
from bayesmake.report.figures.figure_data import FigureData, of_group
from bayesmake.report.figures.intervals import band
from bayesmake.report.figures.style import DATA, POSTERIOR, WARNING, Drawn, NothingToDraw
from bayesmake.report.naming import distinguish

MOST_COEFFICIENTS, MOST_NAMED_GROUPS, MOST_DRAWN_GROUPS, MOST_PANELS = 30, 25, 400, 6
MOST_BINS, MOST_DOTS = 12, 1_500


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


def residuals(results: FigureData) -> Drawn:
    checks = results.table("checks")
    # The flag may be of a fit that does not lead, or of a group that the leading ones lack.
    views = results.views(group=first_flagged_group(checks, CHECK)) or results.views()
    view, model = views[0], views[0].regression
    found = Residuals.at_mean(model, view.draws, view.fit.case.stream("figure", model.label).rng())
    flagged = set(matching(view.rows_of(checks), check=CHECK, status="flagged")["subject"])
    names = sorted(
        (name for name, values in found.numeric.items() if len(np.unique(values)) > 2),
        key=lambda name: not any(it.endswith(f" along {name}") for it in flagged),
    )
    cells = [(name, found.numeric[name]) for name in names[:2]]
    if not cells or len(model.design.predictors) > 1 or model.design.groups:
        scale = {"identity": "value", "log": "logarithm", "logit": "log odds"}
        cells.insert(0, (f"fitted {scale[model.likelihood.link]}", found.eta[0]))
    figure, axes = style.panels(len(cells), height=1.6, left=0.6, gap=0.4)
    for panel, (name, x) in zip(axes, cells, strict=True):
        _scatter(panel, x, found.scores[0])
        style.label(panel, name, y="residual (sd)" if panel is axes[0] else "")
    is_random = is_discrete(model) or CENSORING in model.rows.columns
    return Drawn(
        figure,
        "Quantile residuals: how far each row lies from the fit, on a Normal scale. They should "
        "form an even band about 0, mostly between -2 and 2, and their running mean should be flat."
        + " Each count, category or censored value is placed at random in its range." * is_random
        + f" A part of the {model.rows.size:,} rows is drawn." * (model.rows.size > MOST_DOTS)
        + of_group(view),
    )


def _scatter(panel: Axes, x: Array, scores: Array) -> None:
    shown = evenly_spaced(len(x), MOST_DOTS)
    size, alpha = (4, 0.6) if len(x) < 300 else (2.2, 0.35)
    dots: Any = {"markersize": size, "markeredgewidth": 0, "rasterized": len(x) > 300}
    panel.axhline(0, color=DATA, linewidth=0.8)
    panel.plot(x[shown], scores[shown], "o", color=DATA, alpha=alpha, **dots)
    if (is_far := np.abs(scores) > -scipy.special.ndtri(0.01 / len(x))).any():
        panel.plot(x[is_far], scores[is_far], "o", color=WARNING, label="far out", **dots)
    edges = np.quantile(x, np.linspace(0, 1, int(np.clip(len(x) // 15, 3, MOST_BINS)) + 1)[1:-1])
    means = pd.DataFrame({"x": x, "z": scores}).groupby(np.searchsorted(edges, x)).mean()
    panel.plot(means["x"], means["z"], color=POSTERIOR, label="running mean")
