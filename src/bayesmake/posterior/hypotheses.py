"""hypotheses.csv: how probable each statement is, before and after the data."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Draws
from bayesmake.errors import UserError, not_among
from bayesmake.maths.hypothesis import Hypothesis
from bayesmake.maths.peaks import moves_in_steps
from bayesmake.models.conjugate import Belief
from bayesmake.posterior import monte_carlo
from bayesmake.posterior.archive import Archive
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import by_group, keyed, stacked

COLUMNS = ["hypothesis", "probability", "mcse", "prior_probability", "bayes_factor", "basis"]


def weigh_hypotheses(
    fit: Fit, texts: list[str], priors: Archive, whole: pd.DataFrame, size: int
) -> pd.DataFrame:
    """`whole` holds this fit's rows of the whole-number posterior, if it has one."""
    if not fit.sample.labels:
        return stacked([], COLUMNS)
    parts = []
    for hypothesis in map(Hypothesis, texts):
        for name in hypothesis.parameters:
            if name not in fit.parameters:
                problem = not_among(name, fit.parameters, "parameter")
                raise UserError(f"hypotheses: in '{hypothesis.text}', {problem}")
        cuts = hypothesis.cut_points()
        if fit.closed_form and cuts is not None:
            after = _closed_form(hypothesis, cuts, fit.closed_form)
            found = pd.DataFrame({"for": after[0], "against": after[1], "mcse": 0.0})
            found["basis"] = "closed form"
        else:
            found = pd.DataFrame(_after_data(fit, hypothesis, whole, size))
        if fit.closed_prior and fit.closed_prior.is_proper() and cuts is not None:
            before = _closed_form(hypothesis, cuts, fit.closed_prior)
        else:
            chance = np.array(list(_before_data(fit, hypothesis, priors, found["basis"], size)))
            before = chance, 1 - chance
        with np.errstate(all="ignore"):
            factor = (found["for"] / found["against"] / (before[0] / before[1])).to_numpy()
        is_stated = fit.case.family.is_stated(fit.case.prior, hypothesis.parameters)
        has_meaning = is_stated & (factor > 0) & (factor < np.inf)
        parts.append(
            keyed(
                fit,
                fit.sample,
                hypothesis=hypothesis.text,
                probability=found["for"].to_numpy(),
                mcse=found["mcse"].to_numpy(),
                prior_probability=before[0],
                bayes_factor=np.where(has_meaning, factor, np.nan),
                basis=found["basis"].to_numpy(),
            )
        )
    return by_group(stacked(parts, COLUMNS), fit.sample)


def _closed_form(hypothesis: Hypothesis, cuts: Array, belief: Belief) -> tuple[Array, Array]:
    """The probabilities for and against, each summed on its own so that a tiny one survives."""
    name = hypothesis.parameters[0]
    marginal, reach = belief.marginals()[name], 1 + 2 * np.abs(cuts).max(initial=0)
    sums = np.zeros((2, len(marginal.scale)))
    for low, high in itertools.pairwise([-np.inf, *cuts, np.inf]):
        inside = np.array([(max(low, -reach) + min(high, reach)) / 2])
        below, above = marginal.cdf(high) - marginal.cdf(low), marginal.sf(low) - marginal.sf(high)
        side = 0 if hypothesis.holds({name: inside}).all() else 1
        sums[side] += np.where(marginal.cdf(low) < 0.5, below, above)
    return np.minimum(sums[0], 1), np.minimum(sums[1], 1)


def _after_data(
    fit: Fit, hypothesis: Hypothesis, whole: pd.DataFrame, size: int
) -> Iterator[dict[str, Any]]:
    is_whole = set(hypothesis.parameters) <= set(fit.case.family.whole_parameters())
    lattices = dict(list(whole.groupby("group"))) if is_whole else {}
    for rows, fitted in fit.groups(size):
        if (lattice := lattices.get(rows.labels[0])) is not None:
            holds = hypothesis.holds({k: lattice[k].to_numpy(float) for k in hypothesis.parameters})
            chance = float(np.average(holds, weights=lattice["probability"]))
            error, basis = lattice["mass_left_out"].iloc[0], "whole numbers"
        elif fitted.draws.keys() >= set(hypothesis.parameters):
            draws = _rounded(fitted.draws) if is_whole and hypothesis.has_equality else fitted.draws
            if any(_is_continuous(draws[name]) for name in hypothesis.equated):
                raise UserError(f"hypotheses: {hypothesis.never_equal()}")
            (chance, error), basis = monte_carlo.probability(hypothesis.holds(draws)), "draws"
        else:
            chance, error, basis = np.nan, np.nan, "not in this group"
        yield {"for": chance, "against": 1 - chance, "mcse": error, "basis": basis}


def _is_continuous(draws: Array) -> bool:
    """A program can declare a quantity real, and still give it only a few values."""
    return not (np.all(draws == np.round(draws)) or moves_in_steps(np.sort(draws, None)[None])[0])


def _rounded(draws: Draws) -> Draws:
    return {name: np.round(values) for name, values in draws.items()}


def _before_data(
    fit: Fit, hypothesis: Hypothesis, priors: Archive, bases: pd.Series, size: int
) -> Iterator[float]:
    case, closed = fit.case, fit.closed_prior
    is_proper = closed and closed.is_proper()
    for index, (label, basis) in enumerate(zip(fit.sample.labels, bases, strict=True)):
        stream = case.stream("prior", label)
        if closed:
            draws = closed.select(index).draw(stream.rng(), size) if is_proper else {}
        elif basis == "whole numbers" or (hypothesis.has_equality and case.family.simulates):
            rows = fit.sample.group(index)
            draws = case.family.draw_whole_prior(case.prior, rows, stream.rng(), size)
        else:
            draws = priors[label].draws
        is_known = draws.keys() >= set(hypothesis.parameters)
        yield float(hypothesis.holds(draws).mean()) if is_known else np.nan
