"""Normal measurements with unknown mean and variance.

    y ~ Normal(mu, sigma2)    mu | sigma2 ~ Normal(mu0, sigma2 / kappa0)
    sigma2 ~ InverseGamma(nu0 / 2, nu0 sigma0^2 / 2)

The reference prior, 1 / sigma2, is the limit kappa0 = 0, nu0 = -1, sigma0 = 0.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Draws
from bayesmake.data.sample import Sample
from bayesmake.fields import Positive, Settings, Text
from bayesmake.maths import marginals, normal_tails, tails
from bayesmake.models.base import StanProblem, Term, built_in_problem
from bayesmake.models.conjugate import Belief, ConjugateFamily, without_spread
from bayesmake.resources import STAN


class NormalPrior(Settings):
    mu0: float
    """The best guess of the mean."""
    kappa0: Positive
    """How many observations that guess is worth."""
    sigma0: Positive
    """The best guess of the standard deviation."""
    nu0: Positive
    """How many observations that guess is worth."""


@dataclass(frozen=True)
class NormalInverseGamma(Belief):
    mu: Array
    kappa: Array
    nu: Array
    squares: Array
    """nu times the guess of the variance."""

    def is_proper(self) -> bool:
        return bool(np.all(self.kappa > 0))

    def marginals(self) -> dict[str, marginals.Marginal]:
        scale = np.sqrt(self.squares / self.nu / self.kappa)
        return {
            "mu": marginals.student_t(self.nu, self.mu, scale),
            "sigma": marginals.root_of_inverse_gamma(self.nu / 2, self.squares / 2),
            "sigma2": marginals.inverse_gamma(self.nu / 2, self.squares / 2),
        }

    def draw(self, rng: np.random.Generator, size: int) -> Draws:
        with np.errstate(divide="ignore", over="ignore"):
            sigma2 = self.squares / rng.chisquare(self.nu, size)
        mu = self.mu + np.sqrt(sigma2 / self.kappa) * rng.standard_normal(size)
        return {"mu": mu, "sigma": np.sqrt(sigma2), "sigma2": sigma2}

    def tempered(self, power: float) -> Self:
        # Towards nu0 = 0, not the reference's -1, or a prior worth nothing would count as a row.
        return type(self)(self.mu, power * self.kappa, power * self.nu, power * self.squares)


class Normal(ConjugateFamily):
    """Normally distributed measurements with unknown mean and variance."""

    Prior = NormalPrior
    Form = NormalInverseGamma
    engines = ("exact", "stan")

    column: Text
    """The column of measurements."""

    def terms(self) -> dict[str, Term]:
        return {
            "mu": Term(f"mean of {self.column}", "{}", headline=True, is_centre=True),
            "sigma": Term(f"standard deviation of {self.column}", "{}"),
            "sigma2": Term(f"variance of {self.column}", "{}²"),
        }

    def outcomes(self) -> list[str]:
        return [self.column]

    def equations(self, prior: NormalPrior | None, rows: Sample) -> list[str]:
        likelihood = f"{self.column} ~ Normal(mean mu, variance sigma2)"
        if prior is None:
            return [likelihood, "p(mu, sigma2) ∝ 1 / sigma2"]
        return [
            likelihood,
            f"mu | sigma2 ~ Normal(mean {prior.mu0:.12g}, variance sigma2 / {prior.kappa0:g})",
            f"sigma2 ~ InverseGamma(shape {prior.nu0:g} / 2, "
            f"scale {prior.nu0:g} × {prior.sigma0:g}² / 2)",
        ]

    def obstacles(self, prior: NormalPrior | None, sample: Sample) -> list[str]:
        if prior:
            return super().obstacles(prior, sample)
        return without_spread(sample, self.column, "state a prior with 'sigma0' and 'nu0'")

    def believe(self, prior: NormalPrior | None, sample: Sample) -> NormalInverseGamma:
        if prior is None:
            return NormalInverseGamma.shared(sample, 0, 0, -1, 0)
        squares = prior.nu0 * prior.sigma0**2
        return NormalInverseGamma.shared(sample, prior.mu0, prior.kappa0, prior.nu0, squares)

    def statistics(self, sample: Sample) -> tuple[Array, ...]:
        return sample.moments(self.column)

    def simulate_statistics(
        self, truths: Draws, rows: Sample, size: int, rng: np.random.Generator
    ) -> tuple[Array, ...]:
        mean = rng.normal(truths["mu"], truths["sigma"] / np.sqrt(size))
        return np.array(size), mean, truths["sigma2"] * rng.gamma((size - 1) / 2, 2, len(mean))

    def absorb(
        self, belief: NormalInverseGamma, statistics: tuple[Array, ...], weight: float = 1
    ) -> NormalInverseGamma:
        count, mean, squares = statistics
        n, gap = weight * count, mean - belief.mu
        prior_share = belief.kappa / (belief.kappa + n)
        return NormalInverseGamma(
            mu=mean - prior_share * gap,
            kappa=belief.kappa + n,
            nu=belief.nu + n,
            squares=belief.squares + weight * squares + prior_share * n * gap**2,
        )

    def prior_tails(self, belief: NormalInverseGamma, sample: Sample) -> dict[str, tails.Tails]:
        n, mean, _ = sample.moments(self.column)
        scale = np.sqrt(belief.squares / belief.nu * (1 / belief.kappa + 1 / n))
        centre = tails.of_law(scipy.stats.t, (mean - belief.mu) / scale, belief.nu)
        return {"centre": centre, "spread": self._spread_tails(belief, sample)}

    def posterior_tails(self, belief: NormalInverseGamma, sample: Sample) -> dict[str, tails.Tails]:
        shape = normal_tails.of_shape(sample, self.column)
        return {"spread": self._spread_tails(belief, sample), **shape}

    def _spread_tails(self, belief: NormalInverseGamma, sample: Sample) -> tails.Tails:
        law = scipy.stats.f(sample.counts - 1, belief.nu)
        return normal_tails.of_spread(sample, self.column, belief.squares / belief.nu, law)

    def simulate(self, truths: Draws, design: Sample, rng: np.random.Generator) -> Draws:
        noise = rng.standard_normal((len(truths["mu"]), design.size))
        return {self.column: truths["mu"][:, None] + truths["sigma"][:, None] * noise}

    def log_likelihood(self, draws: Draws, rows: Sample) -> Array:
        y = rows[self.column][:, None]
        return scipy.stats.norm.logpdf(y, draws["mu"], draws["sigma"])

    def stan_program(self) -> Path:
        return STAN / "normal.stan"

    def stan_problem(self, prior: NormalPrior | None, rows: Sample) -> StanProblem:
        n, mean, squares = (values[0] for values in rows.moments(self.column))
        belief = self.believe(prior, rows)
        # The closed form only sets the origin and the unit; Stan's answer does not rest on it.
        guess = self.update(belief, rows).select(0)
        origin, unit = guess.mu, np.sqrt(guess.squares / guess.nu)
        data = {
            "n": n,
            "y_mean": (mean - origin) / unit,
            "y_squares": squares / unit**2,
            "mu0": (belief.mu[0] - origin) / unit if prior else 0,
            "kappa0": belief.kappa[0],
            "nu0": belief.nu[0],
            "squares0": belief.squares[0] / unit**2,
        }

        def to_parameters(columns: Draws) -> Draws:
            sigma = unit * columns["sigma"]
            return {"mu": origin + unit * columns["mu"], "sigma": sigma, "sigma2": sigma**2}

        return built_in_problem(data, to_parameters, adapt_delta=0.8 if guess.nu > 20 else 0.95)
