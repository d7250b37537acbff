"""A map of the probabilities of whole counts."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from bayesmake.report.figures import style
from bayesmake.report.figures.figure_data import FigureData, of_group
from bayesmake.report.figures.style import POSTERIOR, TRUTH, Drawn, NothingToDraw

SHADES = LinearSegmentedColormap.from_list("posterior", ["white", POSTERIOR])
MOST_ANNOTATED = 12


def whole_numbers(results: FigureData) -> Drawn:
    table = results.table("integer_posterior")
    views = [view for view in results.views()[:2] if len(view.rows_of(table))]
    if not views:
        raise NothingToDraw("The counts are too uncertain for whole numbers to matter.")
    views.sort(key=lambda view: view.model.rows.size)
    kinds = [name for name, it in views[0].model.spec.parameters().items() if it.is_discrete]
    shown = kinds[:2]
    chances = [view.rows_of(table).groupby(shown)["probability"].sum() for view in views]
    likely = pd.concat(c[c > c.max() / 200].reset_index() for c in chances)
    axes_values = [np.arange(max(likely[k].min() - 1, 0), likely[k].max() + 2) for k in shown]
    figure, axes = style.panels(len(views), height=2.3, left=0.75, gap=0.6)
    for panel, view, chance in zip(axes, views, chances, strict=True):
        panel.xaxis.set_major_locator(MaxNLocator(8, integer=True))
        if len(shown) == 1:
            panel.bar(axes_values[0], chance.reindex(axes_values[0]).fillna(0), color=POSTERIOR)
            style.mark_truth(panel, results.truth.get(shown[0]))
        else:
            _map(
                panel,
                chance,
                axes_values[0],
                axes_values[1],
                [results.truth.get(kind) for kind in shown],
            )
        side = [*shown, "probability"][1] if panel is axes[0] else ""
        style.label(panel, shown[0], view.name, side)
    others = ", summed over the other kinds" * (len(kinds) > 2)
    return Drawn(
        figure,
        f"The probability of each whole number of {' and '.join(shown)}{others}."
        f"{' Darker is more probable; the figures are per cent.' * (len(shown) > 1)}"
        f"{of_group(views[0])}",
    )


def _map(
    panel: Axes, chance: pd.Series, x: np.ndarray, y: np.ndarray, truth: list[float | None]
) -> None:
    grid = chance.unstack(0).reindex(index=y, columns=x).fillna(0).to_numpy()
    is_small = max(grid.shape) <= MOST_ANNOTATED
    panel.pcolormesh(x, y, grid, cmap=SHADES, vmin=0, shading="nearest", rasterized=not is_small)
    panel.yaxis.set_major_locator(MaxNLocator(8, integer=True))
    for row, column in np.argwhere(grid >= 0.001) if is_small else ():
        value = 100 * grid[row, column]
        text = ">99" if value > 99 else f"{value:.0f}" if value >= 9.95 else f"{value:.1f}"
        colour = "white" if grid[row, column] > 0.65 * grid.max() else "black"
        panel.text(x[column], y[row], text, ha="center", va="center", color=colour, size=7.5)
    if truth[0] is not None and truth[1] is not None:
        corner = truth[0] - 0.5, truth[1] - 0.5
        panel.add_patch(Rectangle(corner, 1, 1, fill=False, color=TRUTH, lw=1.6, label="truth"))
