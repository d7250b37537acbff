"""What the stages may ask of a model family.

A family is a Pydantic class whose fields are its own config keys. `prior` is an instance of its
`Prior`, or None for its default. `sample` may hold many groups; `rows` holds one.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from bayesmake.arrays import Array, Draws, thinned
from bayesmake.data.sample import Sample
from bayesmake.fields import Settings
from bayesmake.maths import tails
from bayesmake.maths.tails import Tails

MOST_REPLICATED_ROWS = 1_000


class Term(NamedTuple):
    """A parameter in words. `{}` in `unit` stands for the unit of the measurements."""

    meaning: str
    unit: str = ""
    headline: bool = False
    nuisance: bool = False
    is_centre: bool = False
    """Whether it is the centre of the data, so that the two can share an axis."""

    def in_unit(self, unit: str | None) -> str:
        return self.unit.format(unit) if unit else ""


class Needs(NamedTuple):
    """The columns to read."""

    numbers: Sequence[str]
    labels: Sequence[str] = ()
    booleans: Sequence[str] = ()


class BadCells(NamedTuple):
    column: str
    rows: Array
    """True where the cell breaks the rule."""
    rule: str


class Posterior(NamedTuple):
    """One group's draws, and the arrays that its Stan program made besides the parameters."""

    draws: Draws
    extras: Draws


class Replicates(NamedTuple):
    observed: Array
    simulated: Array
    """A row for each simulated data set."""


class Unavailable(Exception):
    """The model cannot give this. The message says why, and what would enable it."""


@dataclass(frozen=True)
class StanProblem:
    data: dict[str, Any]
    sampler: dict[str, Any] = field(default_factory=dict)
    """The model's own defaults for CmdStanPy's settings."""
    wanted_ess: float = 0
    """Draw more, unless the user fixed the number of draws, until the bulk ESS reaches this."""
    to_parameters: Callable[[Draws], Draws] = dict
    """From the program's columns to the parameters that the user knows."""
    extras: Sequence[str] = ()
    """Variables that serve the checks, and are kept out of the tables and the gate."""
    is_light: bool = False
    """Chains end so soon that one process runs them all, and 7 digits of output are enough."""


def built_in_problem(
    data: dict[str, Any], to_parameters: Callable[[Draws], Draws], **sampler: Any
) -> StanProblem:
    """The built-in programs are centred and scaled, so they need little warm-up."""
    defaults = {"iter_warmup": 300, "iter_sampling": 1500}
    return StanProblem(data, defaults | sampler, 4000, to_parameters, is_light=True)


class Family(Settings):
    Prior: ClassVar[type[Settings]]
    engines: ClassVar[tuple[str, ...]]
    simulates: ClassVar[bool] = True
    """Whether `draw_prior` and `simulate` exist. If not, the program is the user's own."""

    @abstractmethod
    def terms(self) -> dict[str, Term]:
        """The parameters, in the order in which tables list them."""

    @abstractmethod
    def outcomes(self) -> list[str]:
        """The columns whose values the model explains."""

    @abstractmethod
    def equations(self, prior: Any, rows: Sample) -> list[str]:
        """The model and the prior, written out."""

    def description(self) -> str:
        """Completes "We fitted ..."."""
        summary = (type(self).__doc__ or "").rstrip(".")
        return f"a Bayesian model of {summary[0].lower()}{summary[1:]}"

    def needs(self, about: dict[str, Any]) -> Needs:
        return Needs(self.outcomes())

    def bad_cells(self, sample: Sample) -> Iterable[BadCells]:
        return ()

    def prior_mistake(self, prior: Any) -> str | None:
        return None

    def obstacles(self, prior: Any, sample: Sample) -> list[str]:
        """For each group, why it cannot be fitted; or ""."""
        return [""] * len(sample.labels)

    def remarks(self, prior: Any, rows: Sample) -> list[str]:
        """What a reader should know about how these rows were treated."""
        return []

    def is_stated(self, prior: Any, parameters: Iterable[str]) -> bool:
        """Whether the user chose their prior, without the data, as a Bayes factor requires."""
        return prior is not None

    def whole_parameters(self) -> list[str]:
        """The parameters that `whole_number_posterior` covers."""
        return []

    def may_be_whole(self, parameters: Iterable[str]) -> bool:
        return set(parameters) <= set(self.whole_parameters())

    def whole_number_posterior(self, prior: Any, rows: Sample, draws: Draws) -> Any:
        raise NotImplementedError

    def draw_whole_prior(
        self, prior: Any, rows: Sample, rng: np.random.Generator, size: int
    ) -> Draws:
        raise NotImplementedError

    def frozen(self, prior: Any, rows: Sample) -> tuple[Self, Any]:
        """The same model and prior, with whatever they take from the data filled in."""
        return self, prior

    def draw_prior(self, prior: Any, rows: Sample, rng: np.random.Generator, size: int) -> Draws:
        raise NotImplementedError

    def simulate(self, truths: Draws, design: Sample, rng: np.random.Generator) -> Draws:
        """For each outcome, a row of new values for each truth. Call it on a frozen model."""
        raise NotImplementedError

    def replicates(
        self, prior: Any, rows: Sample, source: Posterior, rng: np.random.Generator, size: int
    ) -> dict[str, Replicates]:
        model, _ = self.frozen(prior, rows)
        design = rows.thinned(MOST_REPLICATED_ROWS)
        simulated = model.simulate(thinned(source.draws, size), design, rng)
        return {column: Replicates(design[column], simulated[column]) for column in simulated}

    def simulated_tails(
        self, prior: Any, rows: Sample, source: Posterior, rng: np.random.Generator, stage: str
    ) -> dict[tuple[str, str], Tails]:
        """The predictive checks of a model with no closed form, by statistic and column."""
        statistics = tails.PRIOR_STATISTICS if stage == "prior" else tails.POSTERIOR_STATISTICS
        return {
            (statistic, column): found
            for column, replicates in self.replicates(prior, rows, source, rng, 1000).items()
            for statistic, found in tails.of_replicates(*replicates, statistics).items()
        }

    def quantile_residuals(self, sample: Sample) -> Array | None:
        """Each row's level in its own fitted law; None if all rows share one law."""
        return None

    def power_scaling_terms(self, prior: Any, rows: Sample, fitted: Posterior) -> Draws:
        """For each draw: "prior", "likelihood" and, by its name, a nuisance parameter's prior."""
        raise NotImplementedError

    @abstractmethod
    def log_likelihoods(self, prior: Any, rows: Sample, fitted: Posterior) -> Iterator[Array]:
        """Blocks of pointwise log-likelihood, a row for each observation, a column per draw."""

    def measures(self, prior: Any, rows: Sample) -> list[str]:
        """What the likelihood gives for each outcome: a "density" or a "probability"."""
        return ["density"]

    def stan_program(self) -> Path:
        raise NotImplementedError

    def stan_problem(self, prior: Any, rows: Sample) -> StanProblem:
        raise NotImplementedError

    def declared(self, program: dict[str, Any], supplied: list[str]) -> dict[str, Any]:
        """What a user's own program needs noted in the sample, from its declarations."""
        raise NotImplementedError

    def check_mapping(self, rows: Sample) -> None:
        """Raises UserError unless the rows fill the variables that a user's program declares."""

    def document(self, path: Path, about: dict[str, Any]) -> Sample | None:
        """The data, if the file is not a table but a form that only this family reads."""
        return None

    def observed(self, prior: Any, rows: Sample) -> list[Array]:
        """The values that the likelihood explains; empty if they are not known."""
        return [rows[column] for column in self.outcomes()]

    def responses(self, prior: Any, rows: Sample) -> dict[str, Array | None]:
        """What the pointwise likelihood scores, by name; None where its values are not known."""
        return {column: rows[column] for column in self.outcomes()}

    def prior_problem(self, prior: Any, rows: Sample) -> StanProblem:
        """How Stan samples the prior of a model that cannot draw it directly."""
        raise NotImplementedError


def row_blocks(rows: Sample, size: int = 100) -> Iterator[Sample]:
    for start in range(0, rows.size, size):
        yield rows.take(np.arange(start, min(start + size, rows.size)))


def whole_and_not_negative(sample: Sample, column: str) -> BadCells:
    values = sample[column]
    return BadCells(column, (values < 0) | (values != np.floor(values)), "a count (0, 1, 2, ...)")
