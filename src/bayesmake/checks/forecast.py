"""forecast.csv: how many observations until an interval is narrow enough?

Each replicate takes a posterior draw as the truth, simulates the sufficient statistics of further
rows from it, refits the model to the real and the new rows together, and measures the interval.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Values
from bayesmake.checks.regression.futures import ByLaplace, OfLeastSquares
from bayesmake.errors import UserError, not_among
from bayesmake.models.abilities import FitsFutures
from bayesmake.models.base import Model
from bayesmake.models.conjugate import Conjugate
from bayesmake.models.regression.least_squares import LinearRegression
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.monte_carlo import equal_tails
from bayesmake.posterior.tables import keyed, stacked

ASSURANCE = 0.8
EXACT_REPLICATES = 2_000
MOST_ROWS = 10**12
MOST_SIZES, STALLED_STRIDE = 6, 10
TOLERATED_FAILURES = 0.1
MOST_GROUPS = 200
LEVELS = {"width_low": 0.025, "width_median": 0.5, "width_80": ASSURANCE, "width_high": 0.975}
COLUMNS = ["parameter", "interval", "target_width", "required_n", "total_n", *LEVELS]
COLUMNS += ["probability", "replicates", "failed", "basis"]


class Futures(Protocol):
    replicates: int
    basis: str
    most_rows: float
    present_width: float

    def widths(self, new: int) -> Array:
        """After this many more rows, for each replicate."""


def forecast(
    fit: Fit, groups: Iterable[int], goal: dict[str, Any], interval: float
) -> pd.DataFrame:
    if len(fit.sample.labels) > MOST_GROUPS:
        raise UserError(f"forecast: the limit is {MOST_GROUPS} groups. Choose some with 'where'.")
    parts, kind = [], _kind_of_futures(fit.model)
    if isinstance(fit.model, Regression):
        if goal["parameter"] not in (known := fit.model.with_rows(fit.case.all_rows).parameters()):
            raise UserError(
                f"forecast.parameter: {not_among(goal['parameter'], known, 'parameter')}"
            )
        # A group that lacks a category lacks its coefficient.
        groups = (it for it in groups if goal["parameter"] in fit.model.group(it).parameters())
    for index in groups:
        rows = fit.sample.group(index)
        futures = kind(fit, index, goal["parameter"], interval)
        widths = _explore(futures, rows.size, goal["width"])
        sizes = sorted(widths)
        passed = [widths[n][~np.isnan(widths[n])] for n in sizes]
        points = np.array([np.quantile(values, list(LEVELS.values())) for values in passed])
        levels = dict(zip(LEVELS, points.T, strict=True))
        parts.append(
            keyed(
                fit,
                rows,
                parameter=goal["parameter"],
                interval=interval,
                target_width=goal["width"],
                required_n=_crossing(sizes, levels["width_80"], goal["width"]),
                total_n=sizes,
                **levels,
                probability=[np.mean(values <= goal["width"]) for values in passed],
                replicates=[len(widths[n]) for n in sizes],
                failed=[int(np.isnan(widths[n]).sum()) for n in sizes],
                basis=[futures.basis if n > rows.size else "observed" for n in sizes],
            )
        )
    return stacked(parts, COLUMNS).astype({"required_n": "Int64"})


def _kind_of_futures(model: Model[Any]) -> Callable[[Fit, int, str, float], Futures]:
    if isinstance(model, Regression):
        return OfLeastSquares if isinstance(model, LinearRegression) else ByLaplace
    return _ClosedForm if isinstance(model, Conjugate) else _Simulated


def _explore(futures: Futures, n: int, target: float) -> dict[int, Array]:
    """Widths at twice the present size, and at sizes that close in on the target."""
    simulate, width, found = futures.widths, futures.present_width, {}
    # The fewer the futures, the rougher the answer, and the less there is to close in on.
    closeness = 1 / math.sqrt(futures.replicates)
    found[n] = np.array([width])
    found[2 * n] = simulate(n)
    for _ in range(MOST_SIZES if width > target else 0):
        sizes = sorted(found)
        assured = np.array([np.nanquantile(found[size], ASSURANCE) for size in sizes])
        guess = _crossing(sizes, assured, target)
        if not guess:
            # Widths that have hardly narrowed so far call for a longer stride.
            has_stalled = assured[-1] > assured[-2] * (sizes[-2] / sizes[-1]) ** 0.2
            stride = 1.1 * (assured[-1] / target) ** 2 * (STALLED_STRIDE if has_stalled else 1)
            guess = math.ceil(min(sizes[-1] * stride, futures.most_rows))
        elif min(abs(math.log(size / guess)) for size in sizes) < closeness:
            break
        if guess in found:
            break
        found[guess] = simulate(guess - n)
    return found


def _crossing(sizes: list[int], widths: Array, target: float) -> int | None:
    """The first n at which the widths, joined by lines on log scales, reach the target."""
    if not (reached := widths <= target).any():
        return None
    if (last := int(reached.argmax())) == 0:
        return sizes[0]
    ends = [last, last - 1]
    log_n = np.interp(math.log(target), np.log(widths[ends]), np.log(np.array(sizes)[ends]))
    return math.ceil(math.exp(log_n) - 1e-9)


class _ClosedForm:
    """The futures of a conjugate model, whichever engine fitted it."""

    replicates, basis = EXACT_REPLICATES, "simulated"
    most_rows: float = MOST_ROWS

    def __init__(self, fit: Fit, index: int, parameter: str, interval: float) -> None:
        model = fit.model.group(index)
        assert isinstance(model, Conjugate)
        self.model, self.posterior = model.frozen(), model.closed_posterior()
        self.parameter, self.tails = parameter, equal_tails(interval)
        self.stream = fit.case.stream("forecast", model.label)
        self.truths = self.posterior.draw(self.stream.rng(), self.replicates)
        self.present_width = float(self._width(self.posterior)[0])

    def _width(self, form: Any) -> Array:
        return np.ptp(form.marginals()[self.parameter].quantiles(self.tails), axis=0)

    def widths(self, new: int) -> Array:
        rng = (self.stream / new).rng()
        statistics = self.model.simulate_statistics(self.truths, new, rng)
        present = self.posterior.select([0] * self.replicates)
        return self._width(present.updated(statistics))


class _Simulated:
    """The futures of a model that fits them itself."""

    replicates, basis = 200, "simulated"

    def __init__(self, fit: Fit, index: int, parameter: str, interval: float) -> None:
        model = fit.model.group(index)
        assert isinstance(model, FitsFutures)
        self.model, self.parameter, self.tails = model, parameter, equal_tails(interval)
        self.stream, draws = fit.case.stream("forecast", model.label), fit.draws(model.label)
        self.most_rows = min(model.most_future_rows(), MOST_ROWS)
        self.truths = draws.pooled(self.replicates)
        self.present_width = self._width(draws.pooled())

    def _width(self, draws: Values | None) -> float:
        return float(np.ptp(np.quantile(draws[self.parameter], self.tails))) if draws else math.nan

    def widths(self, new: int) -> Array:
        """One for each replicate; NaN where the future could not be fitted."""
        widths = np.empty(len(self.truths[self.parameter]))
        for r in range(len(widths)):
            truth = {name: values[r] for name, values in self.truths.items()}
            widths[r] = self._width(self.model.future(truth, new, (self.stream / new / r).rng()))
        if np.isnan(widths).mean() > TOLERATED_FAILURES:
            raise UserError(
                f"forecast: too many simulated futures of {new:,} more rows could not be fitted. "
                "Ask for a wider interval."
            )
        return widths
