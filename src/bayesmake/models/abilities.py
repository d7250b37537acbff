"""What a model may be able to do. A stage asks with `isinstance`, and skips what is lacking."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from numpy.random import Generator

from bayesmake.arrays import Array, Values
from bayesmake.draws import Draws
from bayesmake.models.closed_form import ClosedForm
from bayesmake.models.stan_problem import StanProblem, StanRecipe


class Replicates(NamedTuple):
    observed: Array
    simulated: Array
    """A row for each simulated data set."""


@runtime_checkable
class HasClosedForm(Protocol):
    def closed_posterior(self) -> Any: ...

    def closed_form(self, fields: Values) -> ClosedForm:
        """From its `arrays`."""


@runtime_checkable
class Simulates(Protocol):
    def frozen(self) -> Self:
        """The same model, with whatever it takes from its rows filled in, to suit other rows."""

    def draw_prior(self, rng: Generator, size: int) -> Values:
        """Empty if the prior is improper."""

    def simulate(self, truths: Values, rng: Generator) -> Values:
        """For each response, a row of new values for each truth."""


@runtime_checkable
class Replicable(Protocol):
    def replicates(self, draws: Draws, rng: Generator, size: int) -> dict[str, Replicates]:
        """About `size` data sets like the real one, or like a part of it; by response."""


@runtime_checkable
class SimulatesExtremes(Protocol):
    def extremes(self, draws: Draws, rng: Generator) -> dict[str, dict[str, Array]]:
        """By response, how far simulated minima and maxima of all rows lie above the real ones."""


@runtime_checkable
class Pointwise(Protocol):
    def log_likelihoods(self, draws: Draws) -> Iterator[Array]:
        """In blocks, with a row for each observation and a column for each draw."""

    def scored(self) -> dict[str, Array | None]:
        """What those are likelihoods of; None where its values are not known."""

    def measures(self) -> list[str]:
        """What each is, such as a "density" or a "probability"."""


@runtime_checkable
class PowerScalable(Protocol):
    def log_densities(self, draws: Draws) -> Values:
        """For each draw: "prior", "likelihood" and, by its name, a nuisance parameter's prior."""


@runtime_checkable
class HasResiduals(Protocol):
    def quantile_residuals(self) -> Array | None:
        """Of all groups, each row's level in its own fitted law; None if all share one law."""


@runtime_checkable
class FitsFutures(Protocol):
    def future(self, truth: Values, size: int, rng: Generator) -> Values | None:
        """Posterior draws after `size` more rows from this truth; None if that fit fails."""

    def most_future_rows(self) -> float: ...


@runtime_checkable
class RunsOnStan(Protocol):
    def stan_problem(self) -> StanProblem | StanRecipe: ...


@runtime_checkable
class PriorRunsOnStan(Protocol):
    def prior_problem(self) -> StanProblem: ...


@runtime_checkable
class HasProgram(Protocol):
    """Of a `Spec`, since a program is compiled before there are rows."""

    def stan_program(self) -> Path: ...
