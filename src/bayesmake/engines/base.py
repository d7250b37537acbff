"""What every engine does: a model in, a fit out."""

from collections.abc import Iterable
from typing import Any, Protocol

from bayesmake.arrays import Values
from bayesmake.models.base import Model
from bayesmake.posterior.case import Case
from bayesmake.posterior.fit import Fit
from bayesmake.streams import Stream


class Engine(Protocol):
    def fit(self, case: Case, groups: Iterable[int] | None = None) -> Fit:
        """Of at least these groups; by default all."""

    def refit(self, model: Model[Any], stream: Stream) -> Values | None:
        """A short fit of simulated rows, which is not kept. None if it fails the gate."""
