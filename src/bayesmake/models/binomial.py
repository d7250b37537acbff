"""Successes out of trials.

    successes ~ Binomial(trials, p)    p ~ Beta(alpha, beta)

The reference prior is Jeffreys': Beta(1/2, 1/2).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample
from bayesmake.data.selection import BadCells, Columns
from bayesmake.fields import Positive, Settings, Text
from bayesmake.maths import dispersion, marginals, tails
from bayesmake.models.base import Parameter, Spec, whole_and_not_negative
from bayesmake.models.conjugate import Conjugate, ConjugateForm, Statistics, total_in_turn

JEFFREYS = 0.5


class BetaPrior(Settings):
    alpha: Positive
    """Successes that the prior is worth."""
    beta: Positive
    """Failures that the prior is worth."""


@dataclass(frozen=True)
class Beta(ConjugateForm):
    alpha: Array
    beta: Array

    def is_proper(self) -> bool:
        return True

    def marginals(self) -> dict[str, marginals.Marginal]:
        return {"p": marginals.beta(self.alpha, self.beta)}

    def draw(self, rng: np.random.Generator, size: int) -> Values:
        return {"p": rng.beta(self.alpha, self.beta, size)}

    def updated(self, statistics: Statistics, weight: float = 1) -> Self:
        successes, failures = statistics
        return type(self)(self.alpha + weight * successes, self.beta + weight * failures)

    def tempered(self, power: float) -> Self:
        return type(self)(*(JEFFREYS + power * (x - JEFFREYS) for x in (self.alpha, self.beta)))


class Binomial(Conjugate["BinomialSpec"]):
    Form, measure = Beta, "probability"

    @property
    def successes(self) -> Array:
        return self.rows[self.spec.successes]

    @property
    def trials(self) -> Array:
        return self.rows[self.spec.trials] if self.spec.trials else np.ones(self.rows.size)

    def equations(self) -> list[str]:
        prior = self.closed_prior().select(0)
        return [
            f"{self.spec.successes} ~ Binomial({self.spec.trials or 1}, p)",
            f"p ~ Beta({prior.alpha:g}, {prior.beta:g})",
        ]

    def laws(self, values: Values) -> dict[str, Any]:
        return {self.spec.successes: scipy.stats.binom(self.trials.astype(np.int64), values["p"])}

    def closed_prior(self) -> Beta:
        prior = self.prior or BetaPrior(alpha=JEFFREYS, beta=JEFFREYS)
        return Beta.shared(self.rows, prior.alpha, prior.beta)

    def statistics(self) -> Statistics:
        successes = self.rows.total(self.successes)
        trials = self.rows.total(self.trials) if self.spec.trials else self.rows.counts
        return successes, trials - successes

    def simulate_statistics(
        self, truths: Values, size: int, rng: np.random.Generator
    ) -> Statistics:
        trials = min(total_in_turn(self.trials, size), 1e18)
        successes = rng.binomial(int(trials), truths["p"])
        return successes, trials - successes

    def prior_tails(self) -> dict[str, tails.Tails]:
        (successes, failures), prior = self.statistics(), self.closed_prior()
        below = _at_most(successes, failures, prior.alpha, prior.beta)
        above = _at_most(failures, successes, prior.beta, prior.alpha)
        ends = scipy.stats.betabinom(successes + failures, prior.alpha, prior.beta)
        least = np.minimum(ends.pmf(0), ends.pmf(successes + failures))
        return {"total": tails.Tails(below, above, least=least)}

    def posterior_tails(self) -> dict[str, tails.Tails]:
        return {"dispersion": dispersion.of_binomial(self.rows, self.successes, self.trials)}

    def quantile_residuals(self) -> Array | None:
        if np.ptp(self.trials) == 0:
            return None
        successes, failures = self.statistics()
        p = self.rows.per_row(successes / np.maximum(successes + failures, 1))
        return tails.mid_level(scipy.stats.binom(self.trials, p), self.successes)


class BinomialSpec(Spec):
    """Successes out of trials."""

    Prior = BetaPrior
    Model = Binomial
    engines = ("exact",)

    successes: Text
    """The column of successes."""
    trials: Text | None = None
    """The column of trials. Without it, each row is one trial: 0 or 1, yes or no."""

    def parameters(self) -> dict[str, Parameter]:
        return {"p": Parameter(f"proportion of {self.successes}", headline=True)}

    def responses(self) -> list[str]:
        return [self.successes]

    def table_columns(self) -> Columns:
        if self.trials:
            return Columns([self.successes, self.trials])
        return Columns([self.successes], booleans=[self.successes])

    def bad_cells(self, sample: Sample) -> Iterator[BadCells]:
        for column, values in sample.columns.items():
            yield whole_and_not_negative(values, column)
        rule = f"at most '{self.trials}'" if self.trials else "0 or 1, unless you name 'trials'"
        most = sample[self.trials] if self.trials else 1
        yield BadCells(self.successes, sample[self.successes] > most, rule)


def _at_most(successes: Array, failures: Array, alpha: Array, beta: Array) -> Array:
    """The beta-binomial distribution function, at a cost that does not grow with the counts.

    It is P(p < q) for q ~ Beta(successes + 1, failures), averaged over the narrower of the two.
    """
    z, weights = np.polynomial.hermite_e.hermegauss(20)
    levels = scipy.special.ndtr(z)
    p, q = marginals.beta(alpha, beta), marginals.beta(successes + 1, np.maximum(failures, 1))
    chances = np.where(p.sd < q.sd, q.sf(p.quantiles(levels)), p.cdf(q.quantiles(levels)))
    return np.where(failures > 0, weights @ chances / weights.sum(), 1)
