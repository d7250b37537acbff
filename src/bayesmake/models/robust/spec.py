"""What `student_t` and `student_t_totals` share: one likelihood and one Stan program."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import scipy
from pydantic import Field

from bayesmake.arrays import Array, Draws, flattened, thinned
from bayesmake.data.sample import Sample
from bayesmake.errors import not_among
from bayesmake.fields import NumberOrSample, Positive, Settings, Text, one_of
from bayesmake.maths import tails
from bayesmake.models.base import (
    MOST_REPLICATED_ROWS,
    Family,
    Posterior,
    Replicates,
    StanProblem,
    Term,
    built_in_problem,
    row_blocks,
)
from bayesmake.models.robust.coordinates import FEW_ROWS, coordinates
from bayesmake.models.robust.density import RobustModel
from bayesmake.models.robust.readings import Readings
from bayesmake.resources import STAN

NU = Term("degrees of freedom (low means frequent outliers)", nuisance=True)
PerColumn = Annotated[
    Positive | dict[Text, Positive], one_of("a positive number, or one for each column")
]


class LocationPrior(Settings):
    mean: NumberOrSample
    """The best guess, or 'sample' to take it from the means of the rows."""
    sd: Positive
    """How far off that guess may be."""


class ScalePrior(Settings):
    df: Positive = 3
    """Degrees of freedom of the half-t prior."""
    scale: PerColumn | None = None
    """Its scale; by default 2.5 robust standard deviations of the column, or more with few rows."""


class TailPrior(Settings):
    shape: Positive = 2
    rate: Positive = 0.1
    min: float = Field(default=2, ge=0.5, le=100)
    """The gamma prior is cut off below this."""


class NoisePrior(Settings):
    sigma: ScalePrior = ScalePrior()
    nu: TailPrior = TailPrior()


class RobustFamily(Family):
    engines: ClassVar[tuple[str, ...]] = ("stan",)
    are_counts: ClassVar[bool]
    location_key: ClassVar[str]

    resolution: PerColumn | None = None
    """The step to which readings are rounded; by default that of the grid which ties show."""

    @abstractmethod
    def unknowns(self) -> list[str]: ...

    @abstractmethod
    def scales(self) -> list[str]:
        """The name of each column's sigma."""

    @abstractmethod
    def effects(self) -> Array: ...

    def is_stated(self, prior: Any, parameters: Iterable[str]) -> bool:
        location = getattr(prior, self.location_key, None)
        stated = {"nu"} if prior else set()
        if location and location.mean != "sample":
            stated |= set(self.unknowns())
        for column, name in zip(self.outcomes(), self.scales(), strict=True):
            stated |= {name} if prior and _for_column(prior.sigma.scale, column) else set()
        return stated.issuperset(parameters)

    def prior_mistake(self, prior: Any) -> str | None:
        return self._stray_column(prior.sigma.scale) if prior else None

    def _stray_column(self, by_column: Any) -> str | None:
        strays = set(by_column) - set(self.outcomes()) if isinstance(by_column, dict) else ()
        return not_among(min(strays), self.outcomes(), "column") if strays else None

    def obstacles(self, prior: Any, sample: Sample) -> list[str]:
        return [self._obstacle(prior, rows) for rows in sample.groups()]

    def _obstacle(self, prior: Any, rows: Sample) -> str:
        if rows.size == 1:
            return "One row says nothing about the spread."
        for name, column in zip(self.outcomes(), self._readings(prior, rows), strict=True):
            if column.has_spike and column.resolution.rival:
                step, rival = column.resolution
                return (
                    f"Most readings of '{name}' are equal, so the answer depends on how they were "
                    f"rounded: to {step:g}, or to {rival:g} with a finer one among them? Give the "
                    "step as 'resolution'."
                )
        return ""

    def _readings(self, prior: Any, rows: Sample) -> list[Readings]:
        min_nu = (prior.nu if prior else TailPrior()).min
        return [
            Readings.of(rows[name], min_nu, _for_column(self.resolution, name), self.are_counts)
            for name in self.outcomes()
        ]

    def filled_in(self, prior: Any, rows: Sample) -> RobustModel:
        """The model of these rows, with the prior's open values scaled to them."""
        prior, names, effects = prior or self.Prior(), self.outcomes(), self.effects()
        columns = self._readings(prior, rows)
        # A few rows often understate the spread, and a prior that believed them would cut off
        # the tails that the interval needs.
        allowance = 1 + 40 / rows.size**2
        wide = allowance * np.array([max(2.5 * c.spread, c.resolution.step) for c in columns])
        to_counts = np.linalg.pinv(effects)
        location = getattr(prior, self.location_key)
        if location is None:
            mean = (to_counts @ [column.median for column in columns]).sum()
            sd = 4 * np.linalg.norm(to_counts.sum(axis=0) * wide)
        elif location.mean == "sample":
            mean, sd = (to_counts @ [rows[name].mean() for name in names]).sum(), location.sd
        else:
            mean, sd = location.mean, location.sd
        scales = [_for_column(prior.sigma.scale, name) or wide[c] for c, name in enumerate(names)]
        return RobustModel(
            columns,
            effects,
            self.are_counts,
            float(mean),
            float(sd),
            prior.sigma.df,
            np.array(scales),
            prior.nu.shape,
            prior.nu.rate,
            prior.nu.min,
        )

    def frozen(self, prior: Any, rows: Sample) -> tuple[Self, Any]:
        model = self.filled_in(prior, rows)
        scales = dict(zip(self.outcomes(), model.sigma_scales.tolist(), strict=True))
        filled = {
            self.location_key: LocationPrior(mean=model.total_mean, sd=model.total_sd),
            "sigma": ScalePrior(df=model.sigma_df, scale=scales),
        }
        return self, (prior or self.Prior()).model_copy(update=filled)

    def noise_equations(self, model: RobustModel) -> list[str]:
        return [
            *(
                f"{name} ~ half-StudentT({model.sigma_df:g}, 0, scale {scale:.6g})"
                for name, scale in zip(self.scales(), model.sigma_scales, strict=True)
            ),
            f"nu ~ Gamma(shape {model.nu_shape:g}, rate {model.nu_rate:g}), nu ≥ {model.nu_min:g}",
        ]

    def _named_readings(self, prior: Any, rows: Sample) -> dict[str, Readings]:
        return dict(zip(self.outcomes(), self._readings(prior, rows), strict=True))

    def remarks(self, prior: Any, rows: Sample) -> list[str]:
        return [
            f"Readings of '{name}' count as rounded to a step of {2 * column.half_step:.6g}."
            + " If that is wrong, set 'resolution'." * (column.stated_step is None)
            for name, column in self._named_readings(prior, rows).items()
            if column.half_step
        ]

    def measures(self, prior: Any, rows: Sample) -> list[str]:
        steps = [2 * c.half_step * c.is_mostly_tied for c in self._readings(prior, rows)]
        return [
            {0.0: "density", 1.0: "probability"}.get(step, f"step of {step:g}") for step in steps
        ]

    def named(self, x: Array, sigma: Array, nu: Array) -> Draws:
        return dict(zip([*self.unknowns(), *self.scales(), "nu"], [*x, *sigma, nu], strict=True))

    def unnamed(self, draws: Draws) -> tuple[Array, Array, Array]:
        flat = flattened(draws)
        x, sigma = (np.stack([flat[n] for n in part]) for part in (self.unknowns(), self.scales()))
        return x, sigma, flat["nu"]

    def draw_prior(self, prior: Any, rows: Sample, rng: np.random.Generator, size: int) -> Draws:
        return self.named(*self.filled_in(prior, rows).draw_prior(rng, size))

    def simulate(self, truths: Draws, design: Sample, rng: np.random.Generator) -> Draws:
        x, sigma, nu = self.unnamed(truths)
        noise = rng.standard_t(nu[:, None], (len(sigma), len(nu), design.size))
        values = (self.effects() @ x)[..., None] + sigma[..., None] * noise
        return dict(zip(self.outcomes(), values, strict=True))

    def replicates(
        self, prior: Any, rows: Sample, source: Posterior, rng: np.random.Generator, size: int
    ) -> dict[str, Replicates]:
        found = super().replicates(prior, rows, source, rng, size)
        for name, column in self._named_readings(prior, rows).items():
            if column.half_step:
                found[name] = Replicates(*map(column.rounded, found[name]))
        return found

    def simulated_tails(
        self, prior: Any, rows: Sample, source: Posterior, rng: np.random.Generator, stage: str
    ) -> dict[tuple[str, str], tails.Tails]:
        found = super().simulated_tails(prior, rows, source, rng, stage)
        if stage == "prior" or rows.size <= MOST_REPLICATED_ROWS:
            return found
        # A thinned table would hide its outliers; the extreme of n draws can be drawn directly.
        x, sigma, nu = self.unnamed(thinned(source.draws, 1000))
        reach = -scipy.special.stdtrit(nu, rng.beta(1, rows.size, len(nu)))
        halves = ((name, c.half_step) for name, c in self._named_readings(prior, rows).items())
        for (name, half), centre, scale in zip(halves, self.effects() @ x, sigma, strict=True):
            for statistic, side, observed in (
                ("minimum", -1, rows[name].min()),
                ("maximum", 1, rows[name].max()),
            ):
                excess = centre + side * scale * reach - observed
                excess[np.abs(excess) < half] = 0
                found[statistic, name] = tails.of_simulations(0, excess)
        return found

    def power_scaling_terms(self, prior: Any, rows: Sample, fitted: Posterior) -> Draws:
        model, (x, sigma, nu) = self.filled_in(prior, rows), self.unnamed(fitted.draws)
        return {
            "prior": model.log_prior(x, sigma),
            "likelihood": model.log_likelihood(x, sigma, nu),
            "nu": model.log_prior_of_nu(nu),
        }

    def log_likelihoods(self, prior: Any, rows: Sample, fitted: Posterior) -> Iterator[Array]:
        model, (x, sigma, nu) = self.filled_in(prior, rows), self.unnamed(fitted.draws)
        parts = list(zip(self.outcomes(), model.columns, model.effects @ x, sigma, strict=True))
        # Unless most are tied, a step's mean density can be set against another model's density.
        per_step = sum(
            np.log(2 * c.half_step) for c in model.columns if c.half_step and not c.is_mostly_tied
        )
        for block in row_blocks(rows):
            terms = [c.log_density(block[name][:, None] - m, s, nu) for name, c, m, s in parts]
            yield np.sum(terms, axis=0) - per_step

    def stan_program(self) -> Path:
        return STAN / "student_t.stan"

    def stan_problem(self, prior: Any, rows: Sample) -> StanProblem:
        model = self.filled_in(prior, rows)
        frame = coordinates(model)

        def to_parameters(columns: Draws) -> Draws:
            z = np.stack([columns[f"z[{k + 1}]"] for k in range(len(frame.centre))])
            x = frame.centre[:, None, None] + np.tensordot(frame.basis, z, 1)
            sigma = [unit * columns[f"sigma[{c + 1}]"] for c, unit in enumerate(frame.units)]
            # Rounding in Stan's output can leave a count a hair below 0.
            x = np.maximum(x, 0) if self.are_counts else x
            return self.named(x, np.stack(sigma), columns["nu"])

        is_near_wall = any(np.linalg.norm(wall) > 0.2 for wall in frame.stan_data["wall"])
        is_rough = rows.size <= FEW_ROWS or is_near_wall
        return built_in_problem(
            frame.stan_data,
            to_parameters,
            adapt_delta=0.95 if is_rough else 0.8,
            # With more rows, sigma and nu become correlated.
            metric="dense_e" if rows.size > 60 else "diag_e",
        )


def _for_column(value: float | dict[str, float] | None, column: str) -> float | None:
    return value.get(column) if isinstance(value, dict) else value
