"""All that Stan needs to fit a model. It is plain data, so that a fit can be stored by it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayesmake.arrays import Array
from bayesmake.draws import Draws

TRANSFORMS: dict[str, Any] = {
    "identity": np.asarray,
    "exp": np.exp,
    "square": np.square,
    # Rounding in Stan's output can leave a value a hair below its bound.
    "not negative": lambda values: np.maximum(values, 0),
}


class Rescaling(NamedTuple):
    """A parameter, from a variable that the program samples in standardised form."""

    variable: str
    weights: Array | float
    origin: float = 0
    transform: str = "identity"

    def of(self, draws: Draws) -> Array:
        linear = self.origin + np.dot(draws.variables[self.variable], self.weights)
        return TRANSFORMS[self.transform](linear)


@dataclass(frozen=True)
class StanProblem:
    data: dict[str, Any]
    sampler: dict[str, Any] = field(default_factory=dict)
    """The model's own defaults for CmdStanPy's settings."""
    wanted_ess: float = 0
    """Draw more, unless the user fixed the number of draws, until the bulk ESS reaches this."""
    parameters: dict[str, Rescaling] | Callable[[Draws, int], Draws] = field(default_factory=dict)
    """If empty, they are the program's variables as they stand. A function also gets a seed."""
    pointwise: tuple[str, ...] = ()
    """Variables that serve the checks, and are kept out of the tables and the gate."""
    is_light: bool = False
    """Chains end so soon that one process runs them all."""
    digits: int = 17
    """Of Stan's output, which is text."""
    unused: tuple[str, ...] = ()
    """Variables that need not be read."""

    def named(self, draws: Draws, seed: int) -> Draws:
        if callable(self.parameters):
            return self.parameters(draws, seed)
        found = {name: how.of(draws) for name, how in self.parameters.items()}
        return Draws(found) if found else draws


class StanRecipe(NamedTuple):
    """For a problem that takes long to set up: it is stored by what it is made from."""

    inputs: dict[str, Any]
    code: tuple[str, ...]
    """The modules that turn those into the problem."""
    build: Callable[[], StanProblem]


def built(problem: StanProblem | StanRecipe) -> StanProblem:
    return problem.build() if isinstance(problem, StanRecipe) else problem


def built_in_problem(
    data: dict[str, Any], parameters: dict[str, Rescaling], **sampler: Any
) -> StanProblem:
    """The built-in programs are centred and scaled, so they need little warm-up."""
    defaults = {"iter_warmup": 300, "iter_sampling": 1500}
    return StanProblem(data, defaults | sampler, 4000, parameters, is_light=True, digits=7)
