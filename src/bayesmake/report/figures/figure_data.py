"""The results that a figure draws on, loaded when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.ndimage

from bayesmake.arrays import Array
from bayesmake.draws import Draws
from bayesmake.maths.marginals import Marginal
from bayesmake.models.base import Model
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.distributions import Distribution, Exact
from bayesmake.posterior.fit import Fit, load_fits
from bayesmake.posterior.tables import matching, of_fit, read_table
from bayesmake.report.figures.style import NothingToDraw
from bayesmake.report.naming import distinguish, leading

MOST_FITS, MOST_PARAMETERS = 4, 6
EXACT_DRAWS = 3_000
BINS = 256


@dataclass(frozen=True)
class Curve:
    """One parameter's distribution, from a closed form or from draws."""

    source: Marginal | Array

    def quantiles(self, *levels: float) -> Array:
        if isinstance(self.source, Marginal):
            return self.source.quantiles(levels)[:, 0]
        return np.quantile(self.source, levels, method="nearest")

    def density(self, low: float, high: float) -> tuple[Array, Array]:
        start, end = self.quantiles(0.0002, 0.9998)
        start, end = max(start, low), min(end, high)
        if not start < end:
            return np.empty(0), np.empty(0)
        x = np.linspace(start, end, 160)
        if isinstance(self.source, Marginal):
            # Averages over steps, since a density may be infinite at its edge.
            return (x[1:] + x[:-1]) / 2, np.diff(self.source.cdf(x)) / np.diff(x)
        # Smoothing reflects at its ends, which is right only where the draws really stop.
        pad = 0.3 * (end - start)
        first, last = max(start - pad, self.source.min()), min(end + pad, self.source.max())
        counts = np.histogram((self.source - first) / (last - first), BINS, (0, 1))[0]
        step = (last - first) / BINS
        width = np.ptp(self.quantiles(0.25, 0.75)) * self.source.size**-0.2 / step
        smooth = scipy.ndimage.gaussian_filter1d(counts / self.source.size, np.clip(width, 1, 20))
        return x, np.interp((x - first) / step - 0.5, np.arange(BINS), smooth / step)


@dataclass(frozen=True)
class GroupFit:
    """One group of one fit."""

    fit: Fit
    index: int
    name: str

    @cached_property
    def model(self) -> Model[Any]:
        return self.fit.model.group(self.index)

    @property
    def regression(self) -> Regression:
        assert isinstance(self.model, Regression)
        return self.model

    @cached_property
    def draws(self) -> Draws:
        return self.fit.draws(self.model.label, EXACT_DRAWS)

    def curves(self, source: Distribution) -> dict[str, Curve]:
        """Empty if it has no draws."""
        if isinstance(source, Exact):
            marginals = source.of_group(self.model.label).marginals()
            return {name: Curve(marginal) for name, marginal in marginals.items()}
        draws = source.with_size(EXACT_DRAWS).draws(self.model.label)
        return {name: Curve(values) for name, values in draws.elements.items()} if draws else {}

    @cached_property
    def posterior(self) -> dict[str, Curve]:
        return self.curves(self.fit.posterior)

    def rows_of(self, table: pd.DataFrame) -> pd.DataFrame:
        return matching(of_fit(table, self.fit), group=self.model.label)


@dataclass(frozen=True)
class FigureData:
    files: dict[str, list[Path]]
    unit: str | None
    truth: dict[str, float]

    @cached_property
    def fits(self) -> list[Fit]:
        return load_fits(self.files["fits"], self.files["rows"][0])

    @cached_property
    def answering(self) -> list[Fit]:
        if fits := [fit for fit in leading(self.fits) if fit.sample.labels]:
            return fits
        raise NothingToDraw("No fit passed its gate, so there are no estimates to draw.")

    def table(self, name: str) -> pd.DataFrame:
        return read_table(*self.files.get(name, []))

    def views(self, fits: list[Fit] | None = None, group: str | None = None) -> list[GroupFit]:
        """The leading fits, or these, for one group: by default the first."""
        group = self.answering[0].sample.labels[0] if group is None else group
        fits = [fit for fit in fits or self.answering[:MOST_FITS] if group in fit.sample.labels]
        named = fits if len(fits) > 1 else leading(self.fits)
        return [
            GroupFit(fit, fit.sample.labels.index(group), distinguish(fit, named)) for fit in fits
        ]

    def one_view_per_prior(self, group: str | None = None) -> list[GroupFit]:
        size = self.answering[0].case.sample_size
        fits = [fit for fit in self.answering if fit.case.sample_size == size]
        return self.views(fits[:MOST_FITS], group)

    def parameters(self, views: list[GroupFit]) -> list[str]:
        """The first few that vary in all these views, single numbers before elements."""
        names = sorted(views[0].fit.parameters, key=lambda name: "[" in name)
        if isinstance(model := views[0].model, Regression):
            known = model.parameters()
            names = sorted(known, key=lambda name: not known[name].headline)
        varying = (
            name for name in names if all(np.ptp(v.draws.elements.get(name, 0)) for v in views)
        )
        return [name for name, _ in zip(varying, range(MOST_PARAMETERS), strict=False)]

    def prior(self, view: GroupFit) -> Distribution:
        return view.fit.prior(self.files["priors"])

    def priors(self, view: GroupFit) -> dict[str, Curve]:
        return view.curves(self.prior(view))

    def axis_label(self, parameter: str) -> str:
        term = self.fits[0].case.spec.parameters().get(parameter)
        return self.with_unit(parameter, term.in_unit(self.unit) if term else "")

    def with_unit(self, name: str, unit: str | None = None) -> str:
        unit = self.unit if unit is None else unit
        return f"{name} ({unit})" if unit else name


def of_group(view: GroupFit) -> str:
    """The end of a caption, for a figure that shows one group of several."""
    return f" Shown for the group {view.model.label}." if view.model.rows.has_groups else ""
