"""What `student_t` and `student_t_totals` share: one likelihood and one Stan program."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import scipy
from pydantic import Field

from bayesmake.arrays import Array, Draws, flattened, thinned
from bayesmake.data.sample import Sample
from bayesmake.errors import not_among
from bayesmake.families.base import (
    MOST_REPLICATED_ROWS,
    Family,
    Posterior,
    Replicates,
    StanProblem,
    Term,
    built_in_problem,
    row_blocks,
)
from bayesmake.fields import NumberOrSample, Positive, Settings, Text, one_of
from bayesmake.maths import tails
from bayesmake.maths.robust.coordinates import FEW_ROWS, coordinates
from bayesmake.maths.robust.model import RobustModel
from bayesmake.maths.robust.readings import Readings
from bayesmake.resources import STAN

MAD_TO_SD = 1.4826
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
    """Its scale; by default 2.5 robust standard deviations of the column."""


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
    """The step to which readings are rounded; by default 1, or their last decimal place."""

    @abstractmethod
    def unknowns(self) -> list[str]: ...

    @abstractmethod
    def scales(self) -> list[str]:
        """The name of each column's sigma."""

    @abstractmethod
    def effects(self) -> Array: ...

    def is_stated(self, prior: Any) -> bool:
        return getattr(prior, self.location_key, None) is not None

    def prior_mistake(self, prior: Any) -> str | None:
        return self._stray_column(prior.sigma.scale) if prior else None

    def _stray_column(self, by_column: Any) -> str | None:
        strays = set(by_column) - set(self.outcomes()) if isinstance(by_column, dict) else ()
        return not_among(min(strays), self.outcomes(), "column") if strays else None

    def obstacles(self, prior: Any, sample: Sample) -> list[str]:
        return ["" if n > 1 else "One row says nothing about the spread." for n in sample.counts]

    def filled_in(self, prior: Any, rows: Sample) -> RobustModel:
        """The model of these rows, with the prior's open values scaled to them."""
        prior, names, effects = prior or self.Prior(), self.outcomes(), self.effects()
        steps = [_for_column(self.resolution, name) for name in names]
        columns = [
            Readings.of(rows[name], prior.nu.min, step)
            for name, step in zip(names, steps, strict=True)
        ]
        wide = np.array(
            [
                max(2.5 * MAD_TO_SD * column.deviation, step or 2 * column.half_step)
                for column, step in zip(columns, steps, strict=True)
            ]
        )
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

    def _half_steps(self, prior: Any, rows: Sample) -> dict[str, float]:
        columns = self.filled_in(prior, rows).columns
        return {name: c.half_step for name, c in zip(self.outcomes(), columns, strict=True)}

    def remarks(self, prior: Any, rows: Sample) -> list[str]:
        return [
            f"Most readings of '{name}' are tied, so each counts as rounded to a step of "
            f"{2 * half:g}."
            for name, half in self._half_steps(prior, rows).items()
            if half
        ]

    def measures(self, prior: Any, rows: Sample) -> list[str]:
        return [
            "density" if not half else "probability" if half == 0.5 else f"step of {2 * half:g}"
            for half in self._half_steps(prior, rows).values()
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
        for name, half in self._half_steps(prior, rows).items():
            if half:
                origin = rows[name][0]
                steps = (np.round((values - origin) / (2 * half)) for values in found[name])
                found[name] = Replicates(*(origin + 2 * half * values for values in steps))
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
        halves = self._half_steps(prior, rows).items()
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
        log_prior, likelihood = model.log_prior_of_total(x.sum(axis=0)), np.zeros(len(nu))
        for c, expected in enumerate(model.effects @ x):
            log_prior += model.log_prior_of_sigma(c, sigma[c])
            likelihood += model.columns[c].log_likelihood(expected, sigma[c], nu)
        return {"prior": log_prior, "likelihood": likelihood, "nu": model.log_prior_of_nu(nu)}

    def log_likelihoods(self, prior: Any, rows: Sample, fitted: Posterior) -> Iterator[Array]:
        model, (x, sigma, nu) = self.filled_in(prior, rows), self.unnamed(fitted.draws)
        parts = list(zip(self.outcomes(), model.columns, model.effects @ x, sigma, strict=True))
        for block in row_blocks(rows):
            terms = [c.log_density(block[name][:, None] - m, s, nu) for name, c, m, s in parts]
            yield np.sum(terms, axis=0)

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
