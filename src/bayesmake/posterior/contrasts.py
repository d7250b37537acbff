"""contrasts.csv: one group's parameters minus another's."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.errors import UserError, not_among
from bayesmake.posterior import monte_carlo
from bayesmake.posterior.distributions import Exact
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import keyed, stacked

MOST_PAIRS = 20_000
COLUMNS = ["minus", "parameter", "interval", "mean", "sd", "eti_low", "eti_high"]
COLUMNS += ["probability_positive", "mcse"]


def contrast(
    fit: Fit, wanted: str | Sequence[Sequence[str]], interval: float, size: int
) -> pd.DataFrame:
    """A pair with a group that could not be fitted gets no rows."""
    index = fit.sample.positions
    pairs = [(index[a], index[b]) for a, b in _pairs(fit, wanted) if a in index and b in index]
    found = pd.DataFrame(_differences(fit, pairs, interval, size))
    if found.empty:
        return stacked([], COLUMNS)
    groups = keyed(fit, fit.sample).iloc[found.pop("first")].reset_index(drop=True)
    return stacked([pd.concat([groups, found], axis=1)], COLUMNS)


def _pairs(fit: Fit, wanted: str | Sequence[Sequence[str]]) -> list[Sequence[str]]:
    labels = fit.case.sample.labels
    if wanted != "pairs":
        for label in sorted({label for pair in wanted for label in pair} - set(labels)):
            raise UserError(f"contrasts: {not_among(label, labels, 'group')}")
        return list(wanted)
    if len(labels) * (len(labels) - 1) // 2 > MOST_PAIRS:
        raise UserError(
            f"contrasts: {len(labels):,} groups make more than {MOST_PAIRS:,} pairs, the limit. "
            "List the pairs that you need."
        )
    return list(itertools.combinations(labels, 2))


def _differences(
    fit: Fit, pairs: list[tuple[int, int]], interval: float, size: int
) -> Iterator[dict[str, Any]]:
    draws_of = functools.lru_cache(256)(
        lambda index: fit.draws(fit.sample.labels[index], size).elements
    )
    marginals = fit.posterior.form.marginals() if isinstance(fit.posterior, Exact) else {}
    for a, b in pairs:
        first, second = draws_of(a), draws_of(b)
        for name in (name for name in first if name in second):
            shared = min(first[name].shape[1], second[name].shape[1])
            difference = first[name][:, :shared] - second[name][:, :shared]
            if exact := marginals.get(name):
                mean, sd = exact.mean[a] - exact.mean[b], np.hypot(exact.sd[a], exact.sd[b])
            else:
                mean, sd = difference.mean(), difference.std(ddof=1)
            low, high = np.quantile(np.sort(difference, None), monte_carlo.equal_tails(interval))
            chance, error = monte_carlo.probability(difference > 0)
            values = [fit.sample.labels[b], name, interval, mean, sd, low, high, chance, error]
            yield {"first": a, **dict(zip(COLUMNS, values, strict=True))}
