"""What `student_t` and `student_t_totals` share: one likelihood and one Stan program."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.draws import Draws
from bayesmake.models.abilities import Replicates
from bayesmake.models.parametric import MOST_REPLICATED_ROWS, ROWS_AT_ONCE, Parametric
from bayesmake.models.positive_priors import Gamma, HalfT
from bayesmake.models.robust.coordinates import stan_problem
from bayesmake.models.robust.density import Density
from bayesmake.models.robust.importance import importance_draws
from bayesmake.models.robust.readings import Readings
from bayesmake.models.robust.spec import LocationPrior, RobustSpec, ScalePrior, for_column
from bayesmake.models.stan_problem import StanProblem
from bayesmake.remarks import Remark, remark

MOST_ROUNDED_GROWTH = 1_000
"""Further on, coarsely rounded readings tell of the centre only through the shape of the tails."""
AnyRobustSpec = TypeVar("AnyRobustSpec", bound=RobustSpec)


class Robust(Parametric[AnyRobustSpec]):
    @cached_property
    def _prior(self) -> Any:
        return self.prior or self.spec.Prior()

    @cached_property
    def readings(self) -> dict[str, Readings]:
        spec, min_nu = self.spec, self._prior.nu.min
        return {
            name: Readings.of(values, min_nu, for_column(spec.resolution, name), spec.are_counts)
            for name, values in self.observed().items()
        }

    @cached_property
    def density(self) -> Density:
        """The posterior density, with the prior's open values scaled to the rows."""
        prior, columns, effects = self._prior, list(self.readings.values()), self.spec.effects()
        # A few rows often understate the spread, and a prior that believed them would cut off
        # the tails that the interval needs.
        allowance = 1 + 40 / self.rows.size**2
        wide = allowance * np.array([max(2.5 * c.spread, c.resolution.step) for c in columns])
        to_counts = np.linalg.pinv(effects)
        location = getattr(prior, self.spec.location_key)
        if location is None:
            mean = (to_counts @ [column.median for column in columns]).sum()
            sd = 4 * np.linalg.norm(to_counts.sum(axis=0) * wide)
        elif location.mean == "sample":
            mean, sd = (to_counts @ [y.mean() for y in self.observed().values()]).sum(), location.sd
        else:
            mean, sd = location.mean, location.sd
        scales = (for_column(prior.sigma.scale, name) for name in self.readings)
        sigma = [HalfT(prior.sigma.df, s or float(w)) for s, w in zip(scales, wide, strict=True)]
        nu = Gamma(prior.nu.shape, prior.nu.rate, prior.nu.min)
        return Density(columns, effects, self.spec.are_counts, float(mean), float(sd), sigma, nu)

    def named(self, x: Array, sigma: Array, nu: Array) -> Values:
        names = [*self.spec.unknowns(), *self.spec.scales(), "nu"]
        return dict(zip(names, [*x, *sigma, nu], strict=True))

    def unnamed(self, values: Values) -> tuple[Array, Array, Array]:
        """x and sigma, with a row for each element, and nu."""
        parts = self.spec.unknowns(), self.spec.scales()
        x, sigma = (np.stack([values[name] for name in part]) for part in parts)
        return x, sigma, values["nu"]

    def noise_equations(self) -> list[str]:
        nu = self.density.nu_prior
        scales = zip(self.spec.scales(), self.density.sigma_priors, strict=True)
        return [
            *(f"{name} ~ half-StudentT({it.df:g}, 0, scale {it.scale:.6g})" for name, it in scales),
            f"nu ~ Gamma(shape {nu.shape:g}, rate {nu.rate:g}), nu ≥ {nu.lower:g}",
        ]

    def obstacles(self) -> list[Remark | None]:
        return [group._obstacle() for group in self.groups()]

    def _obstacle(self) -> Remark | None:
        if self.rows.size == 1:
            return remark("needs two rows")
        for name, column in self.readings.items():
            if column.has_spike and column.resolution.rival:
                return remark("open step", column=name, **column.resolution._asdict())
        return None

    def remarks(self) -> list[Remark]:
        return [
            remark("rounded" if c.stated_step else "seems rounded", column=k, step=2 * c.half_step)
            for k, c in self.readings.items()
            if c.half_step
        ]

    def has_stated_prior(self, parameters: Iterable[str]) -> bool:
        if self.prior is None:
            return False
        location, stated = getattr(self.prior, self.spec.location_key), {"nu"}
        if location and location.mean != "sample":
            stated |= set(self.spec.unknowns())
        for column, name in zip(self.spec.responses(), self.spec.scales(), strict=True):
            stated |= {name} if for_column(self.prior.sigma.scale, column) else set()
        return stated.issuperset(parameters)

    def frozen(self) -> Self:
        density = self.density
        scales = {k: it.scale for k, it in zip(self.readings, density.sigma_priors, strict=True)}
        filled = {
            self.spec.location_key: LocationPrior(mean=density.total_mean, sd=density.total_sd),
            "sigma": ScalePrior(df=self._prior.sigma.df, scale=scales),
        }
        return replace(self, prior=self._prior.model_copy(update=filled))

    def draw_prior(self, rng: np.random.Generator, size: int) -> Values:
        return self.named(*self.density.draw_prior(rng, size))

    def laws(self, values: Values) -> dict[str, Any]:
        x, sigma, nu = self.unnamed(values)
        parts = zip(
            self.spec.responses(), np.tensordot(self.spec.effects(), x, 1), sigma, strict=True
        )
        return {name: scipy.stats.t(nu, centre, scale) for name, centre, scale in parts}

    def replicates(
        self, draws: Draws, rng: np.random.Generator, size: int
    ) -> dict[str, Replicates]:
        found = super().replicates(draws, rng, size)
        for name, column in self.readings.items():
            if column.half_step:
                found[name] = Replicates(*map(column.rounded, found[name]))
        return found

    def _columns(self, values: Values) -> Iterator[tuple[str, Readings, Array, Array]]:
        """Each column's name, readings, centre and scale."""
        x, sigma, _ = self.unnamed(values)
        centres = self.density.effects @ x
        return zip(self.readings, self.density.columns, centres, sigma, strict=True)

    def extremes(self, draws: Draws, rng: np.random.Generator) -> dict[str, dict[str, Array]]:
        if self.rows.size <= MOST_REPLICATED_ROWS:
            return {}
        # A thinned table would hide its outliers; the extreme of n draws can be drawn directly.
        values, found = draws.pooled(1000), {}
        nu = values["nu"]
        reach = -scipy.special.stdtrit(nu, rng.beta(1, self.rows.size, len(nu)))
        for name, column, centre, scale in self._columns(values):
            excess = centre + np.outer([-1, 1], scale * reach) - column.distinct[[0, -1], None]
            excess[np.abs(excess) < column.half_step] = 0
            found[name] = dict(zip(("minimum", "maximum"), excess, strict=True))
        return found

    def log_densities(self, draws: Draws) -> Values:
        density, (x, sigma, nu) = self.density, self.unnamed(draws.pooled())
        return {
            "prior": density.log_prior(x, sigma),
            "likelihood": density.log_likelihood(x, sigma, nu),
            "nu": density.nu_prior.log_density(nu),
        }

    def log_likelihoods(self, draws: Draws) -> Iterator[Array]:
        values = draws.pooled()
        parts, nu = list(self._columns(values)), values["nu"]
        # Unless most are tied, a step's mean density can be set against another model's density.
        coarse = [c for c in self.density.columns if c.half_step and not c.is_mostly_tied]
        per_step = sum(np.log(2 * column.half_step) for column in coarse)
        for block in self.rows.blocks(ROWS_AT_ONCE):
            terms = [
                c.log_density(c.recorded(block[k])[:, None] - m, s, nu) for k, c, m, s in parts
            ]
            yield np.sum(terms, axis=0) - per_step

    def measures(self) -> list[str]:
        steps = [2 * c.half_step * c.is_mostly_tied for c in self.readings.values()]
        return [{0.0: "density", 1.0: "probability"}.get(s, f"step of {s:g}") for s in steps]

    @property
    def _is_rounded(self) -> bool:
        return any(column.half_step for column in self.readings.values())

    def future(self, truth: Values, size: int, rng: np.random.Generator) -> Values | None:
        start = self.unnamed(truth)
        density = self.density.with_more(size, *start, rng)
        # Rounded readings cost far more to weigh, so get fewer draws.
        found = importance_draws(density, start, 500 if self._is_rounded else 2_000, rng)
        return self.named(*found) if found else None

    def most_future_rows(self) -> float:
        return MOST_ROUNDED_GROWTH * self.rows.size if self._is_rounded else np.inf

    def stan_problem(self) -> StanProblem:
        return stan_problem(self.density, list(self.spec.parameters()))
