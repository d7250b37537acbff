"""The data, and priors and posteriors as curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayesmake.arrays import Array, evenly_spaced
from bayesmake.data.sample import label_column
from bayesmake.draws import Draws
from bayesmake.models.regression.columns import RESPONSE
from bayesmake.numerals import counted, share
from bayesmake.posterior.tables import matching
from bayesmake.report.figures import style
from bayesmake.report.figures.figure_data import Curve, FigureData, of_group
from bayesmake.report.figures.style import DASHES, DATA, POSTERIOR, PRIOR, Drawn, NothingToDraw

MOST_BARS = 12
WIDEST_PRIOR = 20
"""In posterior widths; beyond this the posterior would be a hairline."""


def histogram(values: Array) -> tuple[Array, Array]:
    low, high = values.min(), values.max()
    if high - low <= 60 and np.all(values[:10_000] == np.round(values[:10_000])):
        low, high, bins = low - 0.5, high + 0.5, int(high - low) + 1
    else:
        high = high if high > low else low + (abs(low) or 1) / 100
        middle_half = np.ptp(np.quantile(values[evenly_spaced(values.size, 10_000)], [0.25, 0.75]))
        bins = int(np.clip((high - low) / middle_half * values.size ** (1 / 3) * 0.8, 5, 60))
    counts = np.zeros(bins, int)
    for block in np.array_split(values, 1 + values.size // 2**15):
        places = ((block - low) * (bins / (high - low))).astype(int)
        counts += np.bincount(np.minimum(places, bins - 1), minlength=bins)
    return counts, np.linspace(low, high, bins + 1)


def data(results: FigureData) -> Drawn:
    case = results.fits[0].case
    sample = case.all_rows
    columns = case.model.with_rows(sample).observed() if case.spec.responses() else sample.columns
    if sample.program and (document := sample.program.values):
        lists = {k: v for k, v in document.items() if isinstance(v, list) and v}
        columns = {k: np.ravel(v) for k, v in lists.items() if isinstance(v[0], int | float)}
    columns = {k: v for k, v in columns.items() if v.dtype != object and np.isfinite(v).all()}
    names = [name for name in columns if not name.endswith(label_column(""))][:6]
    if not names:
        raise NothingToDraw("The data hold no list of numbers.")
    figure, axes = style.panels(len(names), left=0.85, gap=0.7)
    for panel, name in zip(axes, names, strict=True):
        is_binary = RESPONSE in sample.columns and np.isin(columns[name], (0, 1)).all()
        labels = sample.levels.get(RESPONSE, ["0", "1"] * bool(is_binary))
        if 0 < len(labels) <= MOST_BARS:
            # Ordered categories count from 1, and two outcomes from 0.
            codes = columns[name].astype(int) - getattr(case.spec, "is_ordinal", 0)
            shown = [style.shortened(label, 80 // len(labels)) for label in labels]
            heights = np.bincount(codes, minlength=len(labels))
            panel.bar(range(len(labels)), heights, tick_label=shown, color=DATA, alpha=0.55)
        else:
            panel.stairs(*histogram(columns[name]), fill=True, color=DATA, alpha=0.55)
        panel.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        unit = None if case.spec.responses() else ""
        style.label(panel, results.with_unit(name, unit), y="rows" if panel is axes[0] else "")
    return Drawn(figure, f"The data: a histogram of {counted(sample.size, 'row')}.")


def _curve(
    panel: Axes, curve: Curve, window: Array, colour: str, scaled: bool, **line: Any
) -> float:
    """Draws it, and returns the height of its peak."""
    x, y = curve.density(*window)
    if not y.any():
        return 0
    y = y / y.max() if scaled else y
    panel.fill_between(x, y, color=colour, alpha=0.15, linewidth=0)
    panel.plot(x, y, color=colour, **line)
    return float(y.max())


def _window(posteriors: list[Curve], priors: list[Curve]) -> Array:
    ends = np.array([curve.quantiles(0.002, 0.99) for curve in posteriors])
    low, high = ends[:, 0].min(), ends[:, 1].max()
    reach = WIDEST_PRIOR * (high - low)
    for curve in priors:
        start, middle, end = curve.quantiles(0.005, 0.75, 0.99)
        end = min(end, start + 3 * (middle - start))
        low, high = np.fmin(low, max(start, low - reach)), np.fmax(high, min(end, high + reach))
    return np.array([low, high]) + np.array([-0.06, 0.08]) * (high - low)


def posterior(results: FigureData) -> Drawn:
    views, summary = results.views(), matching(results.table("summary"), stage="posterior")
    names = results.parameters(views)
    figure, axes = style.panels(len(names))
    for panel, name in zip(axes, names, strict=True):
        curves = [view.posterior[name] for view in views]
        window = _window(curves, [])
        peak = max(
            _curve(panel, curve, window, POSTERIOR, False, linestyle=dash, label=view.name)
            for curve, view, dash in zip(curves, views, DASHES, strict=False)
        )
        for level, (view, dash) in enumerate(zip(views, DASHES, strict=False), 1):
            ends = matching(view.rows_of(summary), parameter=name)[["eti_low", "eti_high"]].iloc[0]
            heights = [-0.09 * level * peak] * 2
            panel.plot(ends, heights, color=POSTERIOR, linestyle=dash, marker="|")
        style.mark_truth(panel, results.truth.get(name))
        style.without_heights(panel)
        style.label(panel, results.axis_label(name))
    interval = share(summary["interval"].iloc[0])
    return Drawn(
        figure,
        "The posterior: how plausible each value is, given the data. The bar under each curve is "
        f"its {interval} interval.",
    )


def prior_posterior(results: FigureData) -> Drawn:
    views = [view for view in results.one_view_per_prior() if results.priors(view)]
    if not views:
        raise NothingToDraw("The prior is improper or was not sampled, so it has no curve.")
    names = results.parameters(views)
    figure, axes = style.panels(len(views) * len(names))
    cells = iter(axes)
    for view in views:
        priors = results.priors(view)
        for name, panel in zip(names, cells, strict=False):
            after = view.posterior[name]
            window = _window([after], [priors[name]])
            _curve(panel, priors[name], window, PRIOR, True, label="prior")
            _curve(panel, after, window, POSTERIOR, True, label="posterior")
            style.without_heights(panel)
            style.label(panel, results.axis_label(name), view.name)
    return Drawn(
        figure,
        "What the data changed: each parameter before (prior) and after (posterior) seeing them. "
        f"The curves are drawn to the same height.{of_group(views[0])}",
    )


def priors_compared(results: FigureData) -> Drawn:
    views = results.one_view_per_prior()
    name = views[0].fit.headline_parameters[0]
    priors = [results.priors(view).get(name) for view in views]
    posteriors = [view.posterior[name] for view in views]
    window = _window(posteriors, [curve for curve in priors if curve])
    figure, (panel,) = style.panels(1, height=1.7)
    spec = views[0].fit.case.spec
    has_data = name in spec.parameters() and spec.parameters()[name].is_centre
    if has_data:
        counts, edges = histogram(views[0].model.rows.thinned(100_000)[spec.responses()[0]])
        panel.stairs(counts / counts.max(), edges, fill=True, color=DATA, alpha=0.15, label="data")
    for view, before, after, dash in zip(views, priors, posteriors, DASHES, strict=False):
        if before:
            _curve(panel, before, window, PRIOR, True, linestyle=dash)
        _curve(panel, after, window, POSTERIOR, True, linestyle=dash, label=view.name)
    style.without_heights(panel)
    style.label(panel, results.axis_label(name))
    return Drawn(
        figure,
        f"The posterior of {name} (blue) under each prior (orange, where it is proper)"
        f"{', over the data' * has_data}. All are drawn to the same height.",
    )


def joint(results: FigureData) -> Drawn:
    views = results.views()[:3]
    terms, names = views[0].fit.case.spec.parameters(), results.parameters(views)
    names = [name for name in names if name not in terms or not terms[name].nuisance]
    if len(names) < 2:
        raise NothingToDraw("There is only one parameter.")
    has_two_leads = len(views[0].fit.headline_parameters) > 1
    x, y = names[0], names[1 if has_two_leads else -1]
    figure, axes = style.panels(len(views), height=2, left=0.85, gap=0.7)
    for panel, view in zip(axes, views, strict=True):
        draws = Draws({name: view.draws.elements[name] for name in (x, y)}).pooled(3000)
        dots: Any = {"markersize": 2.2, "markeredgewidth": 0, "alpha": 0.3, "rasterized": True}
        panel.plot(draws[x], draws[y], "o", color=POSTERIOR, **dots)
        if x in results.truth and y in results.truth:
            truth = results.truth[x], results.truth[y]
            panel.plot(*truth, "+", color=style.TRUTH, markersize=10, label="truth")
        side = results.axis_label(y) if panel is axes[0] else ""
        style.label(panel, results.axis_label(x), view.name, side)
    return Drawn(figure, f"The joint posterior of {x} and {y}: denser dots are more plausible.")
