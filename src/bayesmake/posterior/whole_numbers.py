"""integer_posterior.csv: the probability of each combination of whole counts."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bayesmake.models.whole_numbers import TooUncertain
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.monte_carlo import equal_tails
from bayesmake.posterior.tables import keyed, stacked

NOT_LISTED = 1e-6
SKIPPED = (
    "The counts are so uncertain that whole numbers make no difference, so the continuous "
    "estimates are given."
)


def whole_numbers(fit: Fit, groups: Iterable[int], interval: float) -> pd.DataFrame:
    """A group whose counts are too uncertain for this to matter gets no rows."""
    family, parts = fit.case.family, []
    for index in groups:
        rows = fit.sample.group(index)
        try:
            found = family.whole_number_posterior(
                fit.case.prior, rows, fit.posterior(index, 0).draws
            )
        except TooUncertain:
            continue
        before = np.cumsum(found.probabilities) - found.probabilities
        listed = before < 1 - NOT_LISTED
        columns = dict(zip(family.whole_parameters(), found.counts[listed].T, strict=True))
        parts.append(
            keyed(
                fit,
                rows,
                **columns,
                probability=found.probabilities[listed],
                in_credible_set=before[listed] < interval,
                interval=interval,
                mass_left_out=found.left_out + found.probabilities[~listed].sum(),
            )
        )
    figures = ["probability", "in_credible_set", "interval", "mass_left_out"]
    return stacked(parts, [*family.whole_parameters(), *figures])


def whole_interval(table: pd.DataFrame, kind: str) -> tuple[int, int]:
    """The equal-tailed interval of one kind, from one group's rows."""
    cumulative = table.groupby(kind)["probability"].sum().cumsum()
    levels = np.array(equal_tails(table["interval"].iloc[0])) * cumulative.iloc[-1]
    low, high = cumulative.index[np.searchsorted(cumulative, levels)]
    return int(low), int(high)
