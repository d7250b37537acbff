"""Normal measurements with unknown mean and variance.

    y ~ Normal(mu, sigma2)    mu | sigma2 ~ Normal(mu0, sigma2 / kappa0)
    sigma2 ~ InverseGamma(nu0 / 2, nu0 sigma0^2 / 2)

The reference prior, 1 / sigma2, is the limit kappa0 = 0, nu0 = -1, sigma0 = 0.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.fields import Positive, Settings
from bayesmake.maths import marginals, normal_tails, tails
from bayesmake.models.base import OneColumnSpec, Parameter
from bayesmake.models.conjugate import Conjugate, ConjugateForm, Statistics, without_spread
from bayesmake.models.stan_problem import Rescaling, StanProblem, built_in_problem
from bayesmake.remarks import Remark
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
class NormalInverseGamma(ConjugateForm):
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

    def draw(self, rng: np.random.Generator, size: int) -> Values:
        with np.errstate(divide="ignore", over="ignore"):
            sigma2 = self.squares / rng.chisquare(self.nu, size)
        mu = self.mu + np.sqrt(sigma2 / self.kappa) * rng.standard_normal(size)
        return {"mu": mu, "sigma": np.sqrt(sigma2), "sigma2": sigma2}

    def updated(self, statistics: Statistics, weight: float = 1) -> Self:
        count, mean, squares = statistics
        n, gap = weight * count, mean - self.mu
        prior_share = self.kappa / (self.kappa + n)
        return type(self)(
            mu=mean - prior_share * gap,
            kappa=self.kappa + n,
            nu=self.nu + n,
            squares=self.squares + weight * squares + prior_share * n * gap**2,
        )

    def tempered(self, power: float) -> Self:
        # Towards nu0 = 0, not the reference's -1, or a prior worth nothing would count as a row.
        return type(self)(self.mu, power * self.kappa, power * self.nu, power * self.squares)


class Normal(Conjugate["NormalSpec"]):
    Form = NormalInverseGamma

    def equations(self) -> list[str]:
        likelihood, prior = f"{self.spec.column} ~ Normal(mean mu, variance sigma2)", self.prior
        if prior is None:
            return [likelihood, "p(mu, sigma2) ∝ 1 / sigma2"]
        return [
            likelihood,
            f"mu | sigma2 ~ Normal(mean {prior.mu0:.12g}, variance sigma2 / {prior.kappa0:g})",
            f"sigma2 ~ InverseGamma(shape {prior.nu0:g} / 2, "
            f"scale {prior.nu0:g} × {prior.sigma0:g}² / 2)",
        ]

    def laws(self, values: Values) -> dict[str, Any]:
        return {self.spec.column: scipy.stats.norm(values["mu"], values["sigma"])}

    def obstacles(self) -> list[Remark | None]:
        if self.prior:
            return super().obstacles()
        return without_spread(self.rows, self.spec.column, ["sigma0", "nu0"])

    def closed_prior(self) -> NormalInverseGamma:
        if (prior := self.prior) is None:
            return NormalInverseGamma.shared(self.rows, 0, 0, -1, 0)
        squares = prior.nu0 * prior.sigma0**2
        return NormalInverseGamma.shared(self.rows, prior.mu0, prior.kappa0, prior.nu0, squares)

    def statistics(self) -> Statistics:
        return self.rows.moments(self.spec.column)

    def simulate_statistics(
        self, truths: Values, size: int, rng: np.random.Generator
    ) -> Statistics:
        mean = rng.normal(truths["mu"], truths["sigma"] / np.sqrt(size))
        return np.array(size), mean, truths["sigma2"] * rng.gamma((size - 1) / 2, 2, len(mean))

    def prior_tails(self) -> dict[str, tails.Tails]:
        (n, mean, _), prior = self.statistics(), self.closed_prior()
        scale = np.sqrt(prior.squares / prior.nu * (1 / prior.kappa + 1 / n))
        centre = tails.of_law(scipy.stats.t, (mean - prior.mu) / scale, prior.nu)
        return {"centre": centre, "spread": self._spread_tails(prior)}

    def posterior_tails(self) -> dict[str, tails.Tails]:
        posterior = self.closed_posterior()
        spread = self._spread_tails(posterior) if self.prior else tails.untestable("fitted")
        return {"spread": spread, **normal_tails.of_shape(self.rows, self.spec.column)}

    def _spread_tails(self, form: NormalInverseGamma) -> tails.Tails:
        law = scipy.stats.f(self.rows.counts - 1, form.nu)
        return normal_tails.of_spread(self.rows, self.spec.column, form.squares / form.nu, law)

    def stan_problem(self) -> StanProblem:
        n, mean, squares = (values[0] for values in self.statistics())
        # The closed form only sets the origin and the unit; Stan's answer does not rest on it.
        prior, guess = self.closed_prior().select(0), self.closed_posterior().select(0)
        origin, unit = guess.mu, np.sqrt(guess.squares / guess.nu)
        data = {
            "n": n,
            "y_mean": (mean - origin) / unit,
            "y_squares": squares / unit**2,
            "mu0": (prior.mu - origin) / unit if self.prior else 0,
            "kappa0": prior.kappa,
            "nu0": prior.nu,
            "squares0": prior.squares / unit**2,
        }
        parameters = {
            "mu": Rescaling("mu", unit, origin),
            "sigma": Rescaling("sigma", unit),
            "sigma2": Rescaling("sigma", unit, transform="square"),
        }
        return built_in_problem(data, parameters, adapt_delta=0.8 if guess.nu > 20 else 0.95)


class NormalSpec(OneColumnSpec):
    """Normally distributed measurements with unknown mean and variance."""

    Prior = NormalPrior
    Model = Normal
    engines = ("exact", "stan")

    def parameters(self) -> dict[str, Parameter]:
        return {
            "mu": Parameter(f"mean of {self.column}", "{}", headline=True, is_centre=True),
            "sigma": Parameter(f"standard deviation of {self.column}", "{}"),
            "sigma2": Parameter(f"variance of {self.column}", "{}²"),
        }

    def stan_program(self) -> Path:
        return STAN / "normal.stan"
