"""Priors of a positive parameter, which is sampled as the logarithm of its excess over `lower`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from bayesmake.arrays import Array


@dataclass(frozen=True)
class HalfT:
    """Of the parameter raised to `power`."""

    df: float
    scale: float
    power: float = 1
    lower: ClassVar[float] = 0

    def log_density(self, value: Array) -> Array:
        """Up to a constant, and on the scale that the prior is stated on."""
        return -(self.df + 1) / 2 * np.log1p((value**self.power / self.scale) ** 2 / self.df)

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        return np.abs(self.scale * rng.standard_t(self.df, size)) ** (1 / self.power)

    def written(self, name: str) -> str:
        subject = {1: name, -1: f"1 / {name}", -0.5: f"1 / sqrt({name})"}[self.power]
        return f"{subject} ~ HalfStudentT(df {self.df:g}, scale {self.scale:.4g})"

    def for_stan(self) -> list[float]:
        return [1, self.df, self.scale, self.power]


@dataclass(frozen=True)
class Gamma:
    shape: float
    rate: float
    lower: float = 0
    power: ClassVar[float] = 1

    def log_density(self, value: Array) -> Array:
        return (self.shape - 1) * np.log(value) - self.rate * value

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        above = scipy.special.gammaincc(self.shape, self.rate * self.lower)
        return scipy.special.gammainccinv(self.shape, above * rng.random(size)) / self.rate

    def written(self, name: str) -> str:
        bound = f", above {self.lower:g}" * bool(self.lower)
        return f"{name} ~ Gamma(shape {self.shape:g}, rate {self.rate:g}){bound}"

    def for_stan(self) -> list[float]:
        return [2, self.shape, self.rate, self.lower]


PositivePrior = HalfT | Gamma
REFERENCE = Gamma(0, 0)
"""The improper 1 / sigma."""
