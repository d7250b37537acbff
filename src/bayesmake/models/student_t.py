"""Measurements with occasional outliers.

y ~ StudentT(nu, mu, sigma)    mu ~ Normal(mean, sd)
sigma ~ half-StudentT(df, 0, scale)    nu ~ Gamma(shape, rate), nu >= min
"""

import numpy as np

from bayesmake.arrays import Array
from bayesmake.fields import Positive, Text
from bayesmake.models.base import Parameter
from bayesmake.models.likelihood import NU
from bayesmake.models.robust.model import Robust
from bayesmake.models.robust.spec import LocationPrior, NoisePrior, RobustSpec


class StudentTPrior(NoisePrior):
    mu: LocationPrior | None = None
    """By default, the median give or take 10 robust standard deviations."""


class StudentT(Robust["StudentTSpec"]):
    def equations(self) -> list[str]:
        return [
            f"{self.spec.column} ~ StudentT(nu, centre mu, scale sigma)",
            f"mu ~ Normal(mean {self.density.total_mean:.12g}, sd {self.density.total_sd:.6g})",
            *self.noise_equations(),
        ]


class StudentTSpec(RobustSpec):
    """Measurements with occasional outliers."""

    Prior = StudentTPrior
    Model = StudentT
    are_counts = False
    location_key = "mu"

    column: Text
    """The column of measurements."""
    resolution: Positive | None = None
    """The step to which readings are rounded; by default that of the grid which ties show."""

    def parameters(self) -> dict[str, Parameter]:
        return {
            "mu": Parameter(f"typical value of {self.column}", "{}", headline=True, is_centre=True),
            "sigma": Parameter(f"scale of {self.column}", "{}"),
            "nu": NU,
        }

    def responses(self) -> list[str]:
        return [self.column]

    def unknowns(self) -> list[str]:
        return ["mu"]

    def scales(self) -> list[str]:
        return ["sigma"]

    def effects(self) -> Array:
        return np.ones((1, 1))
