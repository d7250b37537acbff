"""A regression's mean against each predictor, over the data."""

import textwrap
from functools import cached_property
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
GRID, BINS, MOST_SPLITS = 20, 12, 4
COLOURS = ("#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", POSTERIOR)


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
        self.categories = rows.levels[RESPONSE] if model.spec.is_ordinal else []
        self.shows_each = 0 < len(self.categories) <= len(COLOURS)
        """Each category's chance, rather than the mean category number."""
        self.observed = (
            rows[RESPONSE] / self.weights * (1 if self.categories else self.scale.factor)
        )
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

    @cached_property
    def _splitter(self) -> str | None:
        """One column splits every panel that it interacts with, so a colour means one thing."""
        shared = (name for uses in self.model.design.uses if len(uses) > 1 for name in uses)
        few = (it for it in shared if 1 < len(self.levels.of(it, self.model.rows)) <= MOST_SPLITS)
        return None if self.shows_each else next(few, None)

    def _splits(self, name: str) -> dict[str, Values]:
        other, uses = self._splitter, self.model.design.uses
        if not other or other == name or not any(name in it and other in it for it in uses):
            return {"fitted mean": {}}
        return {f"{other}={k}": it for k, it in self.levels.of(other, self.model.rows).items()}

    def draw(self, panel: Axes, name: str) -> None:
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
        for label, held in self._splits(name).items():
            found, members = self.curves([held | it for it in settings]), self.members(held)
            if not self.shows_each:
                series.append((label, found[..., 0], members, self.observed))
            for k, category in enumerate(self.categories if self.shows_each else ()):
                text = f"{self.scale.response}={category}"
                series.append((text, found[..., k], members, 100.0 * (self.observed == k + 1)))
        for index, (label, (middle, low, high), members, y) in enumerate(series):
            colour = COLOURS[index] if len(series) > 1 else POSTERIOR
            shift = bool(own) * 0.6 * ((index + 0.5) / len(series) - 0.5)
            kept = np.flatnonzero(members & ~np.isnan(x))
            beside = x + shift + bool(own) * (0.04 if self.is_binned else 0.18) / len(series) ** 0.5
            self._data(panel, beside, y, kept, colour if len(series) > 1 else DATA, bool(own))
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
                edges = np.quantile(x[:: 1 + len(x) // 100_000], np.arange(count) / count)
            bins = np.searchsorted(edges[1:], x, side="right")
            total = np.bincount(bins, weights)
            centres = (np.bincount(bins, weights * it) / total for it in (x, y))
            panel.plot(*centres, marker="o", markersize=4.5, markerfacecolor="none", **look)
            return
        rng, rows = np.random.default_rng(0), self.model.rows
        kept = rng.permutation(kept)[:MOST_POINTS]
        across = x[kept] + are_levels * rng.uniform(-0.07, 0.07, len(kept))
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
    model, scale = drawing.model, drawing.scale
    if not (every := model.design.predictors):
        raise NothingToDraw("The formula has no predictors.")
    names = every[:MOST_PANELS]
    height = 2.6 if len(names) == 1 else 1.8
    across = 3 if len(names) > 4 else 2
    figure, panels = style.panels(len(names), across=across, height=height, left=0.85, gap=0.55)
    for index, (panel, name) in enumerate(zip(panels, names, strict=True)):
        drawing.draw(panel, name)
        style.label(panel, name)
        if index % across == 0:
            letters = int(15 * height)
            panel.set_ylabel(
                textwrap.fill(style.shortened(_axis(drawing), 2 * letters - 8), letters)
            )
    data = "Circles are the data's means, in bins." if drawing.is_binned else "Dots are the data."
    if CENSORING in model.rows.columns:
        data += " Triangles are censored rows, and point towards the true value."
    is_thinned = not drawing.is_binned and model.rows.size > MOST_POINTS
    is_cut = any(len(drawing.levels.of(name, model.rows)) > MOST_LEVELS for name in names)
    fit = distinguish(drawing.view.fit, results.fits)
    subject = "The chance of each category" if drawing.shows_each else "The fitted mean"
    return Drawn(
        figure,
        f"{subject} of {scale.response} against each predictor, with {share(drawing.interval)} "
        f"intervals. {data}"
        + " The other predictors are averaged over all rows, so the data need not lie on the fit."
        * (len(every) > 1)
        + f" At most {MOST_POINTS} rows are drawn." * is_thinned
        + f" Only a column's first {MOST_LEVELS} levels are drawn." * is_cut
        + f" These are the first {len(names)} of {len(every):,} predictors." * (every != names)
        + f" Shown for the fit '{fit}'." * bool(fit)
        + of_group(drawing.view),
    )


def _axis(drawing: Fitted) -> str:
    scale, model = drawing.scale, drawing.model
    if drawing.categories:
        return "chance (%)" if drawing.shows_each else f"{scale.response} (number, from 1)"
    if scale.is_chance:
        return f"{scale.subject().removeprefix('the ')} (%)"
    name = scale.subject() if model.spec.exposure else scale.response
    return f"{name} ({scale.unit})" if scale.unit else name
