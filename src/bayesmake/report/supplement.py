"""What a model with a table of its own adds to the report. By default, nothing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayesmake.posterior.fit import Fit

if TYPE_CHECKING:
    from bayesmake.report.results import AnalysisResults
    from bayesmake.report.tables import Table

Estimate = tuple[float, float, float]
"""A value and the ends of its interval."""


@dataclass(frozen=True)
class Supplement:
    analysis: "AnalysisResults"
    figures: tuple[str, ...] = ()
    basis: str = ""
    """What its estimates rest on, if they replace those of the summary."""

    def headlines(self, fit: Fit) -> dict[str, str]:
        """By group, a clause that takes the place of the usual estimates."""
        return {}

    def estimates(self, fit: Fit, parameter: str) -> dict[str, Estimate]:
        """By group, what to set against a known truth."""
        return {}

    def notes(self, fit: Fit) -> list[str]:
        return []

    def methods(self) -> list[str]:
        return []

    def table(self) -> "Table | None":
        return None
