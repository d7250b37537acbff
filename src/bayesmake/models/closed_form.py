"""A prior or a posterior that needs no sampler."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesmake.arrays import Values
from bayesmake.maths.marginals import Marginal


@dataclass(frozen=True)
class ClosedForm(ABC):
    """The first axis of each array runs over groups."""

    def arrays(self) -> Values:
        return {name: it for name, it in vars(self).items() if isinstance(it, np.ndarray)}

    def select(self, groups: Any) -> Self:
        return replace(self, **{name: values[groups] for name, values in self.arrays().items()})

    def labels(self) -> dict[str, list[list[str]]]:
        """Of a single group's draws."""
        return {}

    @abstractmethod
    def marginals(self) -> dict[str, Marginal]:
        """By the name of each single number."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> Values:
        """Independent draws for a single group."""
