"""Measurements with occasional outliers.

y ~ StudentT(nu, mu, sigma)    mu ~ Normal(mean, sd)
sigma ~ half-StudentT(df, 0, scale)    nu ~ Gamma(shape, rate), nu >= min
"""

from typing import Any

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample
from bayesmake.fields import Positive, Text
from bayesmake.models.base import Term
from bayesmake.models.robust.spec import NU, LocationPrior, NoisePrior, RobustFamily


class StudentTPrior(NoisePrior):
    mu: LocationPrior | None = None
    """By default, the median give or take 10 robust standard deviations."""


class StudentT(RobustFamily):
    """Measurements with occasional outliers."""

    Prior = StudentTPrior
    are_counts = False
    location_key = "mu"

    column: Text
    """The column of measurements."""
    resolution: Positive | None = None
    """The step to which readings are rounded; by default that of the grid which ties show."""

    def terms(self) -> dict[str, Term]:
        return {
            "mu": Term(f"typical value of {self.column}", "{}", headline=True, is_centre=True),
            "sigma": Term(f"scale of {self.column}", "{}"),
            "nu": NU,
        }

    def outcomes(self) -> list[str]:
        return [self.column]

    def unknowns(self) -> list[str]:
        return ["mu"]

    def scales(self) -> list[str]:
        return ["sigma"]

    def effects(self) -> Array:
        return np.ones((1, 1))

    def equations(self, prior: Any, rows: Sample) -> list[str]:
        model = self.filled_in(prior, rows)
        return [
            f"{self.column} ~ StudentT(nu, centre mu, scale sigma)",
            f"mu ~ Normal(mean {model.total_mean:.12g}, sd {model.total_sd:.6g})",
            *self.noise_equations(model),
        ]
