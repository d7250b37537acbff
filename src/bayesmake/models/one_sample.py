"""The model of one column under any likelihood in `likelihoods/`.

    y ~ Likelihood(mu, further...)

The priors are independent and Normal: of mu on its link's scale, and of the others' logarithms.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import scipy
from pydantic import ConfigDict, model_validator

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample
from bayesmake.data.selection import BadCells
from bayesmake.draws import Draws
from bayesmake.errors import UserError, not_among
from bayesmake.fields import Settings
from bayesmake.models.base import OneColumnSpec, Parameter, whole_and_not_negative
from bayesmake.models.conjugate import without_spread
from bayesmake.models.parametric import Parametric, log_density
from bayesmake.models.stan_problem import Rescaling, StanProblem, built_in_problem
from bayesmake.remarks import Remark
from bayesmake.resources import STAN

WIDE = 2.5
"""The default prior's sd: on a log scale, or in standard deviations of the values."""
Z_95 = 1.959963984540054


class Range(Settings):
    """The prior gives this range 95% probability."""

    low: float
    high: float

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.low >= self.high:
            raise ValueError("'low' should be below 'high'")
        return self


class Ranges(Settings):
    """A range for any of the parameters."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Range]


class OneSample(Parametric["OneSampleSpec"]):
    @property
    def _is_logged(self) -> Array:
        return np.array([self.spec.link == "log", *(True for _ in self.spec.further)])

    def _natural(self, theta: Array) -> Values:
        parts = zip(self.spec.parameters(), theta, self._is_logged, strict=True)
        return {name: np.exp(row) if is_logged else row for name, row, is_logged in parts}

    @cached_property
    def _tally(self) -> tuple[Array, Array]:
        return np.unique(self.rows[self.spec.column], return_counts=True)

    @cached_property
    def _default_prior(self) -> Array:
        """Means, then sds. They follow the values' unit and origin."""
        spec, y = self.spec, self.rows[self.spec.column]
        if spec.link == "log":
            centre = np.log(y.mean() or 0.5 / len(y)), WIDE
        else:
            centre = y.mean(), WIDE * y.std() * (1 + 40 / len(y) ** 2)
        further = [(np.log(y.std() or 1) if it.unit else 0, WIDE) for it in spec.further.values()]
        return np.array([centre, *further]).T

    @cached_property
    def _prior(self) -> Array:
        prior, stated = self._default_prior.copy(), dict(self.prior or {})
        for k, name in enumerate(self.spec.parameters()):
            if name in stated:
                ends = np.array([stated[name].low, stated[name].high])
                low, high = np.log(ends) if self._is_logged[k] else ends
                prior[:, k] = (low + high) / 2, (high - low) / 2 / Z_95
        return prior

    def equations(self) -> list[str]:
        spec = self.spec
        law = spec.name().title().replace("_", "")
        return [f"{spec.column} ~ {law}({', '.join(spec.parameters())})"] + [
            f"{f'log({name})' if is_logged else name} ~ Normal(mean {mean:.8g}, sd {sd:.6g})"
            for name, is_logged, mean, sd in zip(
                spec.parameters(), self._is_logged, *self._prior, strict=True
            )
        ]

    def obstacles(self) -> list[Remark | None]:
        if self.spec.support == "counts":
            return super().obstacles()
        return without_spread(self.rows, self.spec.column, [])

    def has_stated_prior(self, parameters: Iterable[str]) -> bool:
        return set(parameters) <= dict(self.prior or {}).keys()

    def frozen(self) -> Self:
        means, sds = self._prior
        ends = self._natural(means[:, None] + np.outer(sds, [-Z_95, Z_95]))
        ranges = {name: {"low": low, "high": high} for name, (low, high) in ends.items()}
        return replace(self, prior=Ranges.model_validate(ranges))

    def draw_prior(self, rng: np.random.Generator, size: int) -> Values:
        means, sds = self._prior
        return self._natural(rng.normal(means, sds, (size, len(means))).T)

    def laws(self, values: Values) -> dict[str, Any]:
        return {self.spec.column: self.spec.law(*(values[name] for name in self.spec.parameters()))}

    def measures(self) -> list[str]:
        return ["probability" if self.spec.support == "counts" else "density"]

    def _log_likelihood(self, values: Values) -> Array:
        law = self.laws({name: draws[:, None] for name, draws in values.items()})[self.spec.column]
        blocks = (np.array_split(part, 1 + len(part) // 100) for part in self._tally)
        return np.sum([log_density(law, y) @ n for y, n in zip(*blocks, strict=True)], axis=0)

    def log_densities(self, draws: Draws) -> Values:
        values = draws.pooled()
        found = {"prior": np.zeros(draws.size), "likelihood": self._log_likelihood(values)}
        for k, (name, parameter) in enumerate(self.spec.parameters().items()):
            theta = np.log(values[name]) if self._is_logged[k] else values[name]
            term = name if parameter.nuisance else "prior"
            found[term] = found.get(term, 0) + scipy.stats.norm.logpdf(theta, *self._prior[:, k])
        return found

    def _rough_posterior(self) -> tuple[Array, Array]:
        """The mode, and how far each coordinate goes before the density has fallen a little."""
        start, units = self._default_prior

        def misfit(theta: Array) -> Array:
            """Of each column."""
            log_prior = scipy.stats.norm.logpdf(theta.T, *self._prior).sum(axis=1)
            with np.errstate(all="ignore"):
                total = -log_prior - self._log_likelihood(self._natural(theta))
            return np.where(np.isfinite(total), total, np.inf)

        found = scipy.optimize.minimize(
            lambda z: misfit((start + units * (z - 1))[:, None])[0],
            np.ones(len(start)),
            method="Nelder-Mead",
            options={"xatol": 0.01 / np.sqrt(self.rows.size), "fatol": 0.01},
        )
        mode, scales = start + units * (found.x - 1), []
        for unit, axis in zip(units, np.eye(len(start)), strict=True):
            steps = unit * 2.0 ** np.arange(-24, 2)
            rise = sum(misfit(mode[:, None] + np.outer(side * axis, steps)) for side in (-1, 1))
            scales.append(steps[np.abs(rise - 2 * found.fun - 1.5).argmin()])
        return mode, np.array(scales)

    def stan_problem(self) -> StanProblem:
        (y, counts), (centre, scale) = self._tally, self._rough_posterior()
        data = {"R": len(y), "y": y, "count": counts, "K": len(centre)}
        data |= {"prior_mean": self._prior[0], "prior_sd": self._prior[1]}
        parts = zip(self.spec.parameters(), np.diag(scale), centre, self._is_logged, strict=True)
        parameters = {
            name: Rescaling("z", weights, origin, "exp" if is_logged else "identity")
            for name, weights, origin, is_logged in parts
        }
        return built_in_problem(
            data | {"centre": centre, "scale": scale},
            parameters,
            adapt_delta=0.8 if self.rows.size > 30 else 0.95,
        )


class OneSampleSpec(OneColumnSpec):
    Prior = Ranges
    Model = OneSample
    engines = ("stan",)
    link: ClassVar[Literal["log", "identity"]]
    support: ClassVar[Literal["counts", "positive", "numbers"]]
    further: ClassVar[dict[str, Parameter]]
    """The parameters besides the centre. All are positive."""

    @abstractmethod
    def law(self, mu: Array, *further: Array) -> Any:
        """The SciPy distribution of a value."""

    @classmethod
    def name(cls) -> str:
        return cls.__module__.rpartition(".")[2]

    def parameters(self) -> dict[str, Parameter]:
        centre = Parameter(f"mean of {self.column}", "{}", headline=True, is_centre=True)
        return {"mu": centre} | self.further

    def bad_cells(self, sample: Sample) -> Iterator[BadCells]:
        values = sample[self.column]
        if self.support == "counts":
            yield whole_and_not_negative(values, self.column)
        elif self.support == "positive":
            yield BadCells(self.column, values <= 0, "greater than 0")

    def check_prior(self, prior: Any) -> None:
        for name, stated in prior or ():
            if name not in self.parameters():
                raise UserError(not_among(name, self.parameters(), "parameter"))
            if stated.low <= 0 and (name in self.further or self.link == "log"):
                raise UserError(f"{name} is positive, so its 'low' should be greater than 0.")

    def stan_program(self) -> Path:
        return STAN / "likelihoods" / f"{self.name()}.stan"
