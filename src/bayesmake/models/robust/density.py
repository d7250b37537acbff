"""The posterior density of the model, with every number filled in.

column c ~ StudentT(nu, (effects @ x)[c], sigma[c])
x: flat, times Normal(sum(x) | total_mean, total_sd); for counts, x >= 0
sigma[c] ~ sigma_priors[c]    nu ~ nu_prior
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.positive_priors import Gamma, HalfT
from bayesmake.models.robust.readings import Readings


@dataclass(frozen=True)
class Density:
    columns: list[Readings]
    effects: Array
    """A row for each column, a column for each unknown."""
    are_counts: bool
    total_mean: float
    total_sd: float
    sigma_priors: list[HalfT]
    nu_prior: Gamma

    def log_prior_of_total(self, total: Array) -> Array:
        return -(((total - self.total_mean) / self.total_sd) ** 2) / 2

    def log_prior(self, x: Array, sigma: Array) -> Array:
        """Of all but nu. x and sigma have a row for each element."""
        of_scales = sum(map(HalfT.log_density, self.sigma_priors, sigma))
        return self.log_prior_of_total(x.sum(axis=0)) + of_scales

    def log_likelihood(self, x: Array, sigma: Array, nu: Array) -> Array:
        parts = zip(self.columns, self.effects @ x, sigma, strict=True)
        return np.sum([column.log_likelihood(mean, s, nu) for column, mean, s in parts], axis=0)

    def log_density(self, x: Array, sigma: Array, nu: Array) -> Array:
        """Of the posterior, up to a constant."""
        total = self.log_prior(x, sigma) + self.nu_prior.log_density(nu)
        total += self.log_likelihood(x, sigma, nu)
        return np.where((x < 0).any(axis=0), -np.inf, total) if self.are_counts else total

    def with_more(
        self, size: int, x: Array, sigma: Array, nu: Array, rng: np.random.Generator
    ) -> Self:
        """With `size` further rows, simulated from one draw; the prior stays as it is."""
        parts = zip(self.columns, (self.effects @ x).ravel(), sigma.ravel(), strict=True)
        return replace(self, columns=[c.with_more(size, m, s, nu.item(), rng) for c, m, s in parts])

    def draw_prior(self, rng: np.random.Generator, size: int) -> tuple[Array, Array, Array]:
        """x and sigma, with a row for each element, and nu."""
        sigma = np.array([prior.draw(rng, size) for prior in self.sigma_priors])
        return self._draw_unknowns(rng, size), sigma, self.nu_prior.draw(rng, size)

    def _draw_unknowns(self, rng: np.random.Generator, size: int) -> Array:
        if not self.are_counts:
            return rng.normal(self.total_mean, self.total_sd, (1, size))
        # A flat density on k counts gives their total S the extra factor S^(k - 1).
        kinds = self.effects.shape[1]
        edges = np.linspace(*self.range_of_total(), 4001)
        middles = (edges[1:] + edges[:-1]) / 2
        mass = scipy.special.softmax(
            self.log_prior_of_total(middles) + (kinds - 1) * np.log(middles)
        )
        totals = np.interp(rng.random(size), np.append(0, np.cumsum(mass)), edges)
        return totals * rng.dirichlet(np.ones(kinds), size).T

    def range_of_total(self) -> tuple[float, float]:
        reach = (8 + np.sqrt(self.effects.shape[1])) * self.total_sd
        return max(self.total_mean - reach, 0), max(self.total_mean, 0) + reach
