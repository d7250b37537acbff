"""A stated prior of a regression, as the config gives it."""

import re
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from bayesmake.fields import Positive, Settings
from bayesmake.maths.hypothesis import parameter_named


class Location(Settings):
    mean: float = 0
    sd: Positive
    df: Positive | None = None
    """Makes it a Student-t, with `sd` as its scale."""


class Spread(Settings):
    df: Positive = 3
    """Degrees of freedom of the half-t prior."""
    scale: Positive


class Correlation(Settings):
    eta: Annotated[float, Field(ge=0.5)]
    """Of the LKJ prior: 1 is flat, and more draws correlations towards 0."""


class Shape(Settings):
    shape: Positive
    rate: Positive


class Tails(Shape):
    min: float = Field(default=2, ge=0.5, le=100)
    """The gamma prior is cut off below this."""


class RegressionPrior(Settings):
    """A single parameter is named as it is reported, such as b[age] or sd[clinic,intercept]."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Location | Spread] = Field(init=False)

    intercept: Location | None = None
    b: Location | None = None
    """Every coefficient."""
    cut: Location | None = None
    """Every cut point."""
    sd: Spread | None = None
    """Every spread between groups."""
    cor: Correlation | None = None
    sigma: Spread | None = None
    nu: Tails | None = None
    shape: Shape | None = None

    @model_validator(mode="before")
    @classmethod
    def _check_single_parameters(cls, keys: Any) -> Any:
        for key in keys.keys() - cls.model_fields.keys():
            if not (found := re.fullmatch(r"(b|sd)\[.+\]", str(key), re.DOTALL)):
                raise ValueError(
                    f"'{key}' cannot have a prior. Choose from: {', '.join(cls.model_fields)}, or "
                    "one coefficient or spread, as in b[age] or sd[clinic,intercept]"
                )
            kind, needed = (Location, "sd") if found[1] == "b" else (Spread, "scale")
            given = set(keys[key]) if isinstance(keys[key], dict) else set()
            if not {needed} <= given <= set(kind.model_fields):
                allowed = ", ".join(kind.model_fields)
                raise ValueError(f"{key} takes the keys {allowed}, and needs '{needed}'")
        return keys

    def of(self, variable: str, label: str) -> Any:
        """What is stated of one coefficient or spread, if anything."""
        return self.single(f"{variable}[{label}]") or getattr(self, variable)

    def single(self, name: str) -> Any:
        """Its name may have been typed with more spaces than it has."""
        stated = self.__pydantic_extra__
        return stated.get(parameter_named(name, stated))
