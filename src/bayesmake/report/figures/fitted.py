"""A regression's mean against each predictor, over the data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayesmake.arrays import Array, Values
from bayesmake.models.regression.columns import CENSORING, RESPONSE, SIZE
from bayesmake.numerals import share
from bayesmake.posterior.monte_carlo import equal_tails
from bayesmake.posterior.regression.effects import Levels
from bayesmake.posterior.regression.means import Means
from bayesmake.posterior.tables import matching
from bayesmake.report.figures import style
from bayesmake.report.figures.figure_data import FigureData, of_group
from bayesmake.report.figures.style import DATA, POSTERIOR, Drawn, NothingToDraw
from bayesmake.report.naming import distinguish
from bayesmake.report.regression.answers_scale import Scale

MOST_PANELS, MOST_LEVELS, MOST_POINTS, MOST_ROWS, DRAWS = 6, 24, 600, 2_000, 600
GRID, BINS = 20, 12
COLOURS = (POSTERIOR, "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")


class Fitted:
    def __init__(self, results: FigureData) -> None:
        self.view = view = results.views()[0]
        self.model = model = view.regression
        self.scale = Scale(model.with_rows(view.fit.case.all_rows), results.unit)
        self.levels = Levels(model.design, view.fit.case.all_rows)
        self.interval = matching(results.table("summary"), stage="posterior")["interval"].iloc[0]
        rows = model.rows
        some = rows.take(np.random.default_rng(0).permutation(rows.size)[:MOST_ROWS])
        self.means = Means(model, view.draws.pooled(DRAWS), some_rows=some)
        self.weights = rows.columns.get(SIZE, np.ones(rows.size))
        self.observed = rows[RESPONSE] / self.weights * self.scale.factor
        self.categories = rows.levels[RESPONSE] if model.spec.is_ordinal else []
        self.shows_each = 0 < len(self.categories) <= len(COLOURS)
        """Each category's chance, rather than the mean category number."""
        self.observed = rows[RESPONSE] if self.categories else self.observed
        is_coarse = self.categories or (self.scale.is_chance and not model.spec.trials)
        self.is_binned = bool(is_coarse) or (
            rows.size > MOST_POINTS and CENSORING not in rows.columns
        )

    def curves(self, settings: list[Values]) -> Array:
        """(quantile, setting, output)."""
        draws = np.stack([self.means.mean(it) for it in settings], axis=1)
        if self.categories and not self.shows_each:
            draws = draws @ np.arange(1, len(self.categories) + 1)[:, None] / self.scale.factor
        return np.quantile(draws * self.scale.factor, [0.5, *equal_tails(self.interval)], axis=0)

    def members(self, setting: Values) -> Array:
        found = np.ones(self.model.rows.size, bool)
        for column, value in setting.items():
            found &= self.model.rows[column] == value
        return found

    def draw(self, panel: Axes, name: str, splits: dict[str, Values]) -> None:
        rows, own = self.model.rows, self.levels.of(name, self.model.rows)
        labels = list(own)[:MOST_LEVELS]
        if own:
            settings, grid = [own[it] for it in labels], np.arange(len(labels), dtype=float)
            x = np.select([self.members(it) for it in settings], list(grid), np.nan)
        else:
            x = rows[name]
            # Quantiles follow a bend where the rows crowd, as under log(x).
            crowded = np.quantile(rows.thinned(MOST_ROWS)[name], np.linspace(0, 1, GRID // 2)[1:-1])
            grid = np.union1d(np.linspace(x.min(), x.max(), GRID), crowded)
            settings = [{name: np.array([value])} for value in grid]
        series = []
        for label, held in splits.items():
            found, members = self.curves([held | it for it in settings]), self.members(held)
            if not self.shows_each:
                series.append((label or "mean", found[..., 0], members, self.observed))
            for k, category in enumerate(self.categories if self.shows_each else ()):
                text = f"{self.scale.response}={category}"
                series.append((text, found[..., k], members, 100.0 * (self.observed == k + 1)))
        for index, (label, (middle, low, high), members, y) in enumerate(series):
            colour, shift = COLOURS[index], bool(own) * 0.6 * ((index + 0.5) / len(series) - 0.5)
            kept = np.flatnonzero(members & ~np.isnan(x))
            self._data(panel, x + shift, y, kept, colour if len(series) > 1 else DATA, bool(own))
            if own:
                panel.vlines(grid + shift, low, high, color=colour, linewidth=2, zorder=3)
                panel.plot(grid + shift, middle, "D", color=colour, markersize=4, label=label)
            else:
                panel.fill_between(grid, low, high, color=colour, alpha=0.2, linewidth=0)
                panel.plot(grid, middle, color=colour, label=label)
        if own:
            _name_levels(panel, labels)

    def _data(
        self, panel: Axes, x: Array, y: Array, kept: Array, colour: str, are_levels: bool
    ) -> None:
        look: dict[str, Any] = {"color": colour, "linestyle": "", "markeredgewidth": 0.7}
        if self.is_binned:
            x, y, weights = x[kept], y[kept], self.weights[kept]
            edges = np.unique(x[:: 1 + len(x) // 100_000])
            if len(edges) > BINS and not are_levels:
                count = int(np.clip(len(x) // 15, 4, BINS))
                edges = np.quantile(x, np.arange(count) / count)
            bins = np.searchsorted(edges[1:], x, side="right")
            total = np.bincount(bins, weights)
            centres = (np.bincount(bins, weights * it) / total for it in (x, y))
            panel.plot(*centres, marker="o", markersize=4.5, markerfacecolor="none", **look)
            return
        rng, rows = np.random.default_rng(0), self.model.rows
        kept = rng.permutation(kept)[:MOST_POINTS]
        across = x[kept] + are_levels * rng.uniform(-0.1, 0.1, len(kept))
        sides = rows[CENSORING][kept] if CENSORING in rows.columns else np.zeros(len(kept))
        for side, marker in ((0, "o"), (1, "^"), (-1, "v")):
            at, size = sides == side, 3.5 if side else 2.2
            face = "none" if side else colour
            panel.plot(across[at], y[kept][at], marker=marker, ms=size, mfc=face, alpha=0.4, **look)


def _name_levels(panel: Axes, labels: list[str]) -> None:
    letters = panel.get_position().width * style.WIDTH / style.INCHES_PER_LETTER
    every = int(np.ceil(len(labels) * (min(max(map(len, labels)), 6) + 1) / letters))
    room = max(int(letters * every / len(labels)) - 1, 6)
    shown = [style.shortened(it, room) * (k % every == 0) for k, it in enumerate(labels)]
    panel.set_xticks(range(len(labels)), shown)
    panel.set_xlim(-0.6, len(labels) - 0.4)


def fitted(results: FigureData) -> Drawn:
    drawing = Fitted(results)
    model, scale, levels = drawing.model, drawing.scale, drawing.levels
    if not (every := model.design.predictors):
        raise NothingToDraw("The formula has no predictors.")
    names = every[:MOST_PANELS]
    height = 2.6 if len(names) == 1 else 1.8
    figure, panels = style.panels(len(names), height=height, left=0.75, gap=0.5)
    # One column splits every panel that it interacts with, so a colour means one thing.
    partners = (it for name in names for it in levels.partners(name, model.rows))
    splitters = [it for it in every if 1 < len(levels.of(it, model.rows)) <= 4]
    labels = set(partners) if not drawing.shows_each else set()
    splitter = next((it for it in splitters if any(k.startswith(f"{it}=") for k in labels)), None)
    for panel, name in zip(panels, names, strict=True):
        splits = levels.partners(name, model.rows) if splitter else {}
        splits = {label: it for label, it in splits.items() if label.startswith(f"{splitter}=")}
        drawing.draw(panel, name, splits or {"": {}})
        style.label(panel, name)
        if panel.get_position().x0 == panels[0].get_position().x0:
            panel.set_ylabel(style.shortened(_axis(drawing), int(15 * height)))
    data = "Circles are the data's means, in bins." if drawing.is_binned else "Dots are the data."
    if CENSORING in model.rows.columns:
        data += " Triangles are censored rows, and point towards the true value."
    is_thinned = not drawing.is_binned and model.rows.size > MOST_POINTS
    fit = distinguish(drawing.view.fit, results.fits)
    subject = "The chance of each category" if drawing.shows_each else "The fitted mean"
    return Drawn(
        figure,
        f"{subject} of {scale.response} against each predictor, with {share(drawing.interval)} "
        f"intervals. {data}"
        + " The other predictors are averaged over all rows, so the data need not lie on the fit."
        * (len(every) > 1)
        + f" At most {MOST_POINTS} rows are drawn." * is_thinned
        + f" These are the first {len(names)} of {len(every):,} predictors." * (every != names)
        + f" Shown for the fit '{fit}'." * bool(fit)
        + of_group(drawing.view),
    )


def _axis(drawing: Fitted) -> str:
    scale, model = drawing.scale, drawing.model
    if drawing.categories:
        return "chance (%)" if drawing.shows_each else f"{scale.response} (number, from 1)"
    if scale.is_chance:
        return f"{scale.subject().removeprefix('the chance that ')} (%)"
    name = scale.subject() if model.spec.exposure else scale.response
    return f"{name} ({scale.unit})" if scale.unit else name
