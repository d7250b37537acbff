"""Successes out of trials.

    successes ~ Binomial(trials, p)    p ~ Beta(alpha, beta)

The reference prior is Jeffreys': Beta(1/2, 1/2).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Draws
from bayesmake.data.sample import Sample
from bayesmake.fields import Positive, Settings, Text
from bayesmake.maths import dispersion, marginals, tails
from bayesmake.models.base import BadCells, Needs, Term, whole_and_not_negative
from bayesmake.models.conjugate import Belief, ConjugateFamily, total_in_turn

JEFFREYS = 0.5


class BetaPrior(Settings):
    alpha: Positive
    """Successes that the prior is worth."""
    beta: Positive
    """Failures that the prior is worth."""


@dataclass(frozen=True)
class Beta(Belief):
    alpha: Array
    beta: Array

    def is_proper(self) -> bool:
        return True

    def marginals(self) -> dict[str, marginals.Marginal]:
        return {"p": marginals.beta(self.alpha, self.beta)}

    def draw(self, rng: np.random.Generator, size: int) -> Draws:
        return {"p": rng.beta(self.alpha, self.beta, size)}

    def tempered(self, power: float) -> Self:
        return type(self)(*(JEFFREYS + power * (x - JEFFREYS) for x in (self.alpha, self.beta)))


class Binomial(ConjugateFamily):
    """Successes out of trials."""

    Prior = BetaPrior
    Form = Beta

    successes: Text
    """The column of successes."""
    trials: Text | None = None
    """The column of trials. Without it, each row is one trial: 0 or 1, yes or no."""

    def terms(self) -> dict[str, Term]:
        return {"p": Term(f"proportion of {self.successes}", headline=True)}

    def outcomes(self) -> list[str]:
        return [self.successes]

    def needs(self, about: dict[str, Any]) -> Needs:
        if self.trials:
            return Needs([self.successes, self.trials])
        return Needs([self.successes], booleans=[self.successes])

    def bad_cells(self, sample: Sample) -> Iterator[BadCells]:
        for column in sample.columns:
            yield whole_and_not_negative(sample, column)
        rule = f"at most '{self.trials}'" if self.trials else "0 or 1, unless you name 'trials'"
        yield BadCells(self.successes, sample[self.successes] > self._trials(sample), rule)

    def equations(self, prior: BetaPrior | None, rows: Sample) -> list[str]:
        belief = self.believe(prior, rows).select(0)
        return [
            f"{self.successes} ~ Binomial({self.trials or 1}, p)",
            f"p ~ Beta({belief.alpha:g}, {belief.beta:g})",
        ]

    def measures(self, prior: Any, rows: Sample) -> list[str]:
        return ["probability"]

    def _trials(self, sample: Sample) -> Array:
        return sample[self.trials] if self.trials else np.ones(sample.size)

    def statistics(self, sample: Sample) -> tuple[Array, Array]:
        successes = sample.total(sample[self.successes])
        trials = sample.total(sample[self.trials]) if self.trials else sample.counts
        return successes, trials - successes

    def believe(self, prior: BetaPrior | None, sample: Sample) -> Beta:
        return Beta.shared(sample, *((prior.alpha, prior.beta) if prior else (JEFFREYS, JEFFREYS)))

    def simulate_statistics(
        self, truths: Draws, rows: Sample, size: int, rng: np.random.Generator
    ) -> tuple[Array, ...]:
        trials = min(total_in_turn(self._trials(rows), size), 1e18)
        successes = rng.binomial(int(trials), truths["p"])
        return successes, trials - successes

    def absorb(self, belief: Beta, statistics: tuple[Array, ...], weight: float = 1) -> Beta:
        successes, failures = statistics
        return Beta(belief.alpha + weight * successes, belief.beta + weight * failures)

    def prior_tails(self, belief: Beta, sample: Sample) -> dict[str, tails.Tails]:
        successes, failures = self.statistics(sample)
        below = _at_most(successes, failures, belief.alpha, belief.beta)
        above = _at_most(failures, successes, belief.beta, belief.alpha)
        ends = scipy.stats.betabinom(successes + failures, belief.alpha, belief.beta)
        least = np.minimum(ends.pmf(0), ends.pmf(successes + failures))
        return {"total": tails.Tails(below, above, least=least)}

    def posterior_tails(self, belief: Beta, sample: Sample) -> dict[str, tails.Tails]:
        successes, trials = sample[self.successes], self._trials(sample)
        return {"dispersion": dispersion.of_binomial(sample, successes, trials)}

    def quantile_residuals(self, sample: Sample) -> Array | None:
        if not self.trials or np.ptp(sample[self.trials]) == 0:
            return None
        successes, failures = self.statistics(sample)
        p = sample.per_row(successes / np.maximum(successes + failures, 1))
        return tails.mid_level(scipy.stats.binom(sample[self.trials], p), sample[self.successes])

    def simulate(self, truths: Draws, design: Sample, rng: np.random.Generator) -> Draws:
        trials = self._trials(design).astype(np.int64)
        return {self.successes: rng.binomial(trials, truths["p"][:, None]).astype(float)}

    def log_likelihood(self, draws: Draws, rows: Sample) -> Array:
        successes, trials = rows[self.successes][:, None], self._trials(rows)[:, None]
        return scipy.stats.binom.logpmf(successes, trials, draws["p"])


def _at_most(successes: Array, failures: Array, alpha: Array, beta: Array) -> Array:
    """The beta-binomial distribution function, at a cost that does not grow with the counts.

    It is P(p < q) for q ~ Beta(successes + 1, failures), averaged over the narrower of the two.
    """
    z, weights = np.polynomial.hermite_e.hermegauss(20)
    levels = scipy.special.ndtr(z)
    p, q = marginals.beta(alpha, beta), marginals.beta(successes + 1, np.maximum(failures, 1))
    chances = np.where(p.sd < q.sd, q.sf(p.quantiles(levels)), p.cdf(q.quantiles(levels)))
    return np.where(failures > 0, weights @ chances / weights.sum(), 1)
