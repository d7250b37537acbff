"""The keys and priors that `student_t` and `student_t_totals` share."""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field

from bayesmake.arrays import Array
from bayesmake.errors import UserError, not_among
from bayesmake.fields import NumberOrSample, Positive, Settings, Text, one_of
from bayesmake.models.base import Spec
from bayesmake.resources import STAN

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


class RobustSpec(Spec):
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
    def effects(self) -> Array:
        """A row for each column, a column for each unknown."""

    def check_prior(self, prior: Any) -> None:
        if prior and (stray := self.stray_column(prior.sigma.scale)):
            raise UserError(stray)

    def stray_column(self, by_column: Any) -> str | None:
        strays = set(by_column) - set(self.responses()) if isinstance(by_column, dict) else ()
        return not_among(min(strays), self.responses(), "column") if strays else None

    def stan_program(self) -> Path:
        return STAN / "student_t.stan"


def for_column(value: float | dict[str, float] | None, column: str) -> float | None:
    return value.get(column) if isinstance(value, dict) else value
