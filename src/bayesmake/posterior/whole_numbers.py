"""integer_posterior.csv: the probability of each combination of whole counts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.draws import Draws
from bayesmake.maths.hypothesis import Hypothesis
from bayesmake.models.base import Model
from bayesmake.models.student_t_totals import Totals
from bayesmake.models.whole_numbers import TooUncertain, draw_whole_counts, whole_number_posterior
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.hypotheses import Evidence, Weigher
from bayesmake.posterior.monte_carlo import equal_tails, probability
from bayesmake.posterior.tables import keyed, stacked

NOT_LISTED = 1e-6
BASIS = "whole numbers"


def whole_numbers(fit: Fit, groups: Iterable[int], interval: float) -> pd.DataFrame:
    """A group whose counts are too uncertain for this to matter gets no rows."""
    assert isinstance(fit.model, Totals)
    kinds, parts = fit.model.spec.unknowns(), []
    for model in map(fit.model.group, groups):
        draws = model.unnamed(fit.draws(model.label).pooled())
        try:
            found = whole_number_posterior(model.density, *draws)
        except TooUncertain:
            continue
        before = np.cumsum(found.probabilities) - found.probabilities
        listed = before < 1 - NOT_LISTED
        columns = dict(zip(kinds, found.counts[listed].T, strict=True))
        parts.append(
            keyed(
                fit,
                model.rows,
                **columns,
                probability=found.probabilities[listed],
                in_credible_set=before[listed] < interval,
                interval=interval,
                mass_left_out=found.left_out + found.probabilities[~listed].sum(),
            )
        )
    figures = ["probability", "in_credible_set", "interval", "mass_left_out"]
    return stacked(parts, [*kinds, *figures])


def weigher(fit: Fit, table: pd.DataFrame, size: int) -> Weigher:
    """Answers a hypothesis that names only kinds from the fit's rows of the table."""
    lattices = dict(list(table.groupby("group")))

    def weigh(hypothesis: Hypothesis, model: Model[Any], draws: Draws) -> Evidence | None:
        assert isinstance(model, Totals)
        kinds, lattice = model.spec.unknowns(), lattices.get(model.label)
        if not set(hypothesis.parameters) <= set(kinds):
            return None
        if lattice is not None:
            holds = hypothesis.holds({kind: lattice[kind].to_numpy(float) for kind in kinds})
            chance = float(np.average(holds, weights=lattice["probability"]))
            after = chance, lattice["mass_left_out"].iloc[0], BASIS
        elif hypothesis.equated:
            rounded = {kind: np.round(draws.variables[kind]) for kind in kinds}
            after = *probability(hypothesis.holds(rounded)), "draws"
        else:
            return None
        counts = draw_whole_counts(model.density, fit.case.stream("prior", model.label).rng(), size)
        return Evidence(
            *after, *probability(hypothesis.holds(dict(zip(kinds, counts[:, None], strict=True))))
        )

    return weigh


def whole_interval(table: pd.DataFrame, kind: str) -> tuple[int, int]:
    """The equal-tailed interval of one kind, from one group's rows."""
    cumulative = table.groupby(kind)["probability"].sum().cumsum()
    levels = np.array(equal_tails(table["interval"].iloc[0])) * cumulative.iloc[-1]
    low, high = cumulative.index[np.searchsorted(cumulative, levels)]
    return int(low), int(high)
