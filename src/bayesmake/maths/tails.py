"""How surprising a statistic of the data is, by closed form or by simulation."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesmake.arrays import Array

CELLS_AT_ONCE = 2**20
FEWEST_FOR_SKEW = 8
FINITE_SHARE = 0.9
"""With fewer usable replicates than this, those that are left no longer stand for the model."""
LIGHTEST_TAIL = 0.15
"""Hill's estimate for a Normal statistic; ties can push the estimate to 0."""
Statistic = Callable[[Array], Array]


class Tails(NamedTuple):
    """The probability of a statistic as low, and as high, as observed; for one group or each."""

    below: Any
    above: Any
    simulations: Any = 0
    least: Any = 0
    """The smallest tail that any data of this design could have given."""
    obstacle: Any = ""
    """Why the statistic cannot be tested, as a key of the report's sentences; or ""."""


def untestable(obstacle: str) -> Tails:
    return Tails(np.nan, np.nan, obstacle=obstacle)


def of_law(law: Any, observed: Array, *shapes: Any) -> Tails:
    return Tails(law.cdf(observed, *shapes), law.sf(observed, *shapes))


def mid_level(law: Any, counts: Array) -> Array:
    """The middle of each count's step in the distribution function; its mean is always 1/2."""
    return law.cdf(counts) - law.pmf(counts) / 2


def of_simulations(observed: float, simulated: Array) -> Tails:
    return Tails(_above(-observed, -simulated), _above(observed, simulated), len(simulated))


def _above(observed: float, simulated: Array) -> float:
    # Sums in another order differ in their last digits, and are ties all the same.
    if share := np.mean((simulated >= observed) | np.isclose(simulated, observed, 1e-13, 0)):
        return float(share)
    # Among many groups, being beyond every simulation is not rare enough. The tail is carried on
    # as a power law (Hill's estimate), which errs on the heavy side.
    centre = np.median(simulated)
    top = np.sort(simulated)[-max(len(simulated) // 50, 2) :] - centre
    with np.errstate(all="ignore"):
        index = np.maximum(np.log(top / top[0]).mean(), LIGHTEST_TAIL)
        beyond = (top[-1] / (observed - centre)) ** (1 / index)
    return float(np.nan_to_num(beyond, nan=1) / (len(simulated) + 1))


def finite_rows(replicates: Array) -> Array:
    return replicates[np.isfinite(replicates).all(axis=1)]


def of_replicates(
    observed: Array, replicates: Array, statistics: Mapping[str, Statistic]
) -> dict[str, Tails]:
    """`replicates` has a row for each simulated data set, and is read a block at a time."""
    step = max(1, CELLS_AT_ONCE // len(observed))
    starts = range(0, len(replicates), step)
    blocks = (finite_rows(replicates[start : start + step]) for start in starts)
    simulated = np.hstack([[f(block) for f in statistics.values()] for block in blocks])
    if simulated.shape[1] < FINITE_SHARE * len(replicates) or not np.isfinite(observed).all():
        return dict.fromkeys(statistics, untestable("not finite"))
    found = {}
    for (name, statistic), values in zip(statistics.items(), simulated, strict=True):
        value = statistic(observed[None])[0]
        if name == "skew" and len(observed) < FEWEST_FOR_SKEW:
            found[name] = untestable("few rows")
        elif statistic is _middle_spread and value == 0 and values.all():
            # Ties come from rounding, which these replicates lack; they are not the prior's fault.
            found[name] = untestable("coarse readings")
        elif (values == value).all():
            found[name] = untestable("constant statistic")
        else:
            found[name] = of_simulations(value, values)
    return found


def trimmed_skew(rows: Array) -> Array:
    # The ends are trimmed, so that one outlier counts as an extreme and not as skew.
    trim = (rows.shape[1] + 20) // 30
    middle = np.sort(rows, axis=1)[:, trim : rows.shape[1] - trim]
    centred = middle - middle.mean(axis=1, keepdims=True)
    squared = centred * centred
    with np.errstate(all="ignore"):
        return np.nan_to_num((squared * centred).mean(axis=1) / squared.mean(axis=1) ** 1.5)


def _middle_spread(rows: Array) -> Array:
    ordered, quarter = np.sort(rows, axis=1), rows.shape[1] // 4
    return ordered[:, -1 - quarter] - ordered[:, quarter]


# A few outliers are the likelihood's business, so a prior is judged on the bulk of the data.
PRIOR_STATISTICS: dict[str, Statistic] = {
    "centre": lambda rows: np.median(rows, axis=1),
    "spread": _middle_spread,
}
POSTERIOR_STATISTICS: dict[str, Statistic] = {
    "spread": lambda rows: (rows - rows[:, :1]).std(axis=1),
    "skew": trimmed_skew,
    "minimum": lambda rows: rows.min(axis=1),
    "maximum": lambda rows: rows.max(axis=1),
}
