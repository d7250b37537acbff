"""hypotheses.csv: how probable each statement is, before and after the data."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Values
from bayesmake.draws import Draws
from bayesmake.errors import UserError, not_among
from bayesmake.maths.hypothesis import Hypothesis
from bayesmake.models.base import Model
from bayesmake.models.closed_form import ClosedForm
from bayesmake.posterior import monte_carlo
from bayesmake.posterior.distributions import Distribution, Exact
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import by_group, keyed, stacked

COLUMNS = ["hypothesis", "probability", "mcse", "prior_probability", "bayes_factor", "basis"]
MOST_ERROR = 0.15
"""A Bayes factor whose relative Monte Carlo error is larger is withheld."""
POINT_MASS = 0.02


class Evidence(NamedTuple):
    """Of one group."""

    probability: float
    mcse: float
    basis: str
    prior_probability: float
    prior_mcse: float
    is_stated: bool = True
    """False if the statement depends on a prior that was not stated."""


class Quantities:
    """What hypotheses may name. By default, the parameters."""

    def names(self, fit: Fit) -> list[str]:
        return fit.parameters

    def values(self, fit: Fit, model: Model[Any], draws: Draws, names: list[str]) -> Values:
        """(chain, draw) of those that this group has."""
        return {name: draws.elements[name] for name in names if name in draws.elements}

    def plain(self, hypothesis: Hypothesis) -> list[str]:
        """The parameters that it names directly."""
        return hypothesis.parameters

    def are_defined(self, hypothesis: Hypothesis, values: Values) -> bool:
        return True

    def is_stated(self, fit: Fit, model: Model[Any], prior: Draws, hypothesis: Hypothesis) -> bool:
        """Whether the prior was stated for all that its other quantities depend on."""
        return True


Weigher = Callable[[Hypothesis, Model[Any], Draws], Evidence | None]
"""A model's own way with some hypotheses; None leaves one to the draws."""


def weigh_hypotheses(
    fit: Fit,
    texts: list[str],
    prior: Distribution,
    size: int,
    own_way: Weigher | None = None,
    quantities: Quantities | None = None,
) -> pd.DataFrame:
    if not fit.sample.labels:
        return stacked([], COLUMNS)
    quantities = quantities or Quantities()
    known = quantities.names(fit)
    hypotheses = [Hypothesis(it, known) for it in texts]
    for hypothesis in hypotheses:
        for name in hypothesis.parameters:
            if name not in known:
                problem = not_among(name, known, "parameter")
                raise UserError(f"hypotheses: in '{hypothesis.text}', {problem}")
    closed = fit.posterior.form.marginals() if isinstance(fit.posterior, Exact) else {}
    drawn = [it for it in hypotheses if it.parameters[0] not in closed or it.cut_points() is None]
    evidence = _of_each_group(fit, drawn, prior.with_size(size), size, own_way, quantities)
    parts = []
    for hypothesis in hypotheses:
        cuts = hypothesis.cut_points()
        if isinstance(fit.posterior, Exact) and cuts is not None and hypothesis not in drawn:
            after = _closed_form(hypothesis, cuts, fit.posterior.form)
            exact = Evidence(np.nan, 0.0, "closed form", np.nan, 0.0)
            absent = Evidence(np.nan, np.nan, "not in this group", np.nan, np.nan)
            found = pd.DataFrame([absent if np.isnan(it) else exact for it in after[0]])
        else:
            found = pd.DataFrame(evidence[hypothesis.text])
            after = _both_sides(found["probability"])
        if isinstance(prior, Exact) and cuts is not None:
            before, found["prior_mcse"] = _closed_form(hypothesis, cuts, prior.form), 0.0
        else:
            before = _both_sides(found["prior_probability"])
        with np.errstate(all="ignore"):
            factor = after[0] / after[1] / (before[0] / before[1])
            error = np.hypot(
                found["mcse"] / after[0] / after[1], found["prior_mcse"] / before[0] / before[1]
            )
        is_stated = found["is_stated"] & fit.model.has_stated_prior(quantities.plain(hypothesis))
        has_meaning = is_stated & (factor > 0) & (factor < np.inf) & (error <= MOST_ERROR)
        parts.append(
            keyed(
                fit,
                fit.sample,
                hypothesis=hypothesis.text,
                probability=after[0],
                mcse=found["mcse"].to_numpy(),
                prior_probability=before[0],
                bayes_factor=np.where(has_meaning, factor, np.nan),
                basis=found["basis"].to_numpy(),
            )
        )
    return by_group(stacked(parts, COLUMNS), fit.sample)


def _of_each_group(
    fit: Fit,
    hypotheses: list[Hypothesis],
    prior: Distribution,
    size: int,
    own_way: Weigher | None,
    quantities: Quantities,
) -> dict[str, list[Evidence]]:
    """By the hypothesis's text. A group's draws are read once, and its prior's once at most."""
    by_text = {hypothesis.text: hypothesis for hypothesis in hypotheses}
    names = list(dict.fromkeys(name for it in hypotheses for name in it.parameters))
    found: dict[str, list[Evidence]] = {text: [] for text in by_text}
    for model, draws in fit.groups(size) if hypotheses else ():
        group = _Group(fit, model, draws, prior, quantities, names)
        for text, hypothesis in by_text.items():
            own = own_way(hypothesis, model, draws) if own_way else None
            found[text].append(own or group.evidence(hypothesis))
    return found


def _closed_form(hypothesis: Hypothesis, cuts: Array, form: ClosedForm) -> tuple[Array, Array]:
    """The probabilities for and against, each summed on its own so that a tiny one survives."""
    name = hypothesis.parameters[0]
    marginal, reach = form.marginals()[name], 1 + 2 * np.abs(cuts).max(initial=0)
    sums = np.zeros((2, len(marginal.scale)))
    for low, high in itertools.pairwise([-np.inf, *cuts, np.inf]):
        inside = np.array([(max(low, -reach) + min(high, reach)) / 2])
        below, above = marginal.cdf(high) - marginal.cdf(low), marginal.sf(low) - marginal.sf(high)
        side = 0 if hypothesis.holds({name: inside}).all() else 1
        sums[side] += np.where(marginal.cdf(low) < 0.5, below, above)
    return np.minimum(sums[0], 1), np.minimum(sums[1], 1)


def _both_sides(probabilities: pd.Series) -> tuple[Array, Array]:
    return probabilities.to_numpy(), 1 - probabilities.to_numpy()


@dataclass
class _Group:
    fit: Fit
    model: Model[Any]
    draws: Draws
    prior: Distribution
    quantities: Quantities
    names: list[str]

    @cached_property
    def _after(self) -> Values:
        return self.quantities.values(self.fit, self.model, self.draws, self.names)

    @cached_property
    def _before(self) -> tuple[Draws, Values] | None:
        if not (draws := self.prior.draws(self.model.label)):
            return None
        return draws, self.quantities.values(self.fit, self.model, draws, self.names)

    def evidence(self, hypothesis: Hypothesis) -> Evidence:
        if not self._after.keys() >= set(hypothesis.parameters):
            return Evidence(np.nan, np.nan, "not in this group", np.nan, np.nan)
        if any(_is_continuous(self._after[name]) for name in hypothesis.equated):
            raise UserError(f"hypotheses: {hypothesis.never_equal()}")
        if not self.quantities.are_defined(hypothesis, self._after):
            return Evidence(np.nan, np.nan, "not finite", np.nan, np.nan)
        after = monte_carlo.probability(hypothesis.holds(self._after))
        if not self._before:
            return Evidence(*after, "draws", np.nan, np.nan)
        draws, values = self._before
        is_stated = self.quantities.is_stated(self.fit, self.model, draws, hypothesis)
        before = monte_carlo.probability(hypothesis.holds(values))
        return Evidence(*after, "draws", *before, is_stated)


def _is_continuous(draws: Array) -> bool:
    """A program can declare a quantity real, and still give it whole values or a point mass."""
    commonest = np.unique(draws, return_counts=True)[1].max()
    return bool(np.any(draws != np.round(draws)) and commonest < POINT_MASS * draws.size)
