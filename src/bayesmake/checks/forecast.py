"""forecast.csv: how many observations until an interval is narrow enough?

Each replicate takes a posterior draw as the truth, simulates further rows from it, refits the
model to the real and the new rows together, and measures the interval.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Draws, flattened, thinned
from bayesmake.checks.refits import Refitter
from bayesmake.data.sample import Sample
from bayesmake.errors import UserError
from bayesmake.families.conjugate import ConjugateFamily
from bayesmake.fitting.fit import Fit
from bayesmake.summaries.monte_carlo import equal_tails
from bayesmake.summaries.tables import keyed, stacked

ASSURANCE = 0.8
EXACT_REPLICATES, STAN_REPLICATES = 2_000, 60
MOST_NEW_ROWS = 5_000
"""Beyond this many new rows, widths are carried on in proportion to 1 / sqrt(n)."""
MOST_GROUPS = 200
LEVELS = {"width_low": 0.025, "width_median": 0.5, "width_80": ASSURANCE, "width_high": 0.975}
COLUMNS = ["parameter", "interval", "target_width", "required_n", "total_n", *LEVELS]
COLUMNS += ["probability", "replicates", "failed", "basis"]


def forecast(
    fit: Fit, groups: Iterable[int], refit: Refitter, goal: dict[str, Any], interval: float
) -> pd.DataFrame:
    if len(fit.sample.labels) > MOST_GROUPS:
        raise UserError(f"forecast: the limit is {MOST_GROUPS} groups. Choose some with 'where'.")
    parts = []
    for index in groups:
        rows = fit.sample.group(index)
        future = _Future(fit, index, refit, goal["parameter"], interval)
        widths = _explore(future.widths, rows.size, future.present_width(), goal["width"])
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
                basis=[_basis(n - rows.size) for n in sizes],
            )
        )
    return stacked(parts, COLUMNS).astype({"required_n": "Int64"})


def _basis(new: int) -> str:
    return "observed" if not new else "simulated" if new <= MOST_NEW_ROWS else "extrapolated"


def _explore(
    simulate: Callable[[int], Array], n: int, width: float, target: float
) -> dict[int, Array]:
    """Widths at twice the present size, and at sizes that close in on the target."""
    found = {n: np.array([width])}

    def visit(total: int) -> None:
        reach = min(total, n + MOST_NEW_ROWS)
        if reach not in found:
            found[reach] = simulate(reach - n)
        found.setdefault(total, found[reach] * math.sqrt(reach / total))

    visit(2 * n)
    for _ in range(5 if width > target else 0):
        sizes = sorted(found)
        assured = np.array([np.nanquantile(found[size], ASSURANCE) for size in sizes])
        guess = _crossing(sizes, assured, target)
        if guess and min(abs(math.log(size / guess)) for size in sizes) < 0.02:
            break
        visit(guess or math.ceil(min(1.1 * sizes[-1] * (assured[-1] / target) ** 2, 1e15)))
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


class _Future:
    def __init__(
        self, fit: Fit, index: int, refit: Refitter, parameter: str, interval: float
    ) -> None:
        self.rows, self.refit, self.parameter = fit.sample.group(index), refit, parameter
        self.family, self.prior = fit.case.family.frozen(fit.case.prior, self.rows)
        self.belief = fit.closed_form and fit.closed_form.select([index])
        self.draws = fit.posterior(index, EXACT_REPLICATES).draws
        self.stream = fit.case.stream("forecast", self.rows.labels[0])
        self.tails = equal_tails(interval)

    def present_width(self) -> float:
        return float(self._exact(self.belief)[0] if self.belief else self._sampled(self.draws))

    def _exact(self, belief: Any) -> Array:
        return np.ptp(belief.marginals()[self.parameter].quantiles(self.tails), axis=0)

    def _sampled(self, draws: Draws | None) -> float:
        return float(np.ptp(np.quantile(draws[self.parameter], self.tails))) if draws else math.nan

    def widths(self, new: int) -> Array:
        """One for each replicate; NaN where the refit failed its gate."""
        truths = thinned(self.draws, EXACT_REPLICATES if self.belief else STAN_REPLICATES)
        replicates = len(truths[self.parameter])
        # New rows reuse the trials or exposures of the real ones, in turn.
        design = self.rows.take(np.arange(new) % self.rows.size)
        simulated = self.family.simulate(truths, design, (self.stream / new).rng())
        columns = {k: np.broadcast_to(v, (replicates, new)) for k, v in design.columns.items()}
        columns |= simulated
        if self.belief and isinstance(self.family, ConjugateFamily):
            futures = Sample(
                flattened(columns), list(map(str, range(replicates))), np.full(replicates, new)
            )
            return self._exact(self.family.update(self.belief.select([0] * replicates), futures))
        widths = np.empty(replicates)
        for r in range(replicates):
            rows = Sample.of(**{k: np.append(self.rows[k], v[r]) for k, v in columns.items()})
            widths[r] = self._sampled(
                self.refit(self.family, self.prior, rows, self.stream / new / r)
            )
        if np.isnan(widths).all():
            raise UserError("forecast: no simulated data set could be fitted within the gate.")
        return widths
