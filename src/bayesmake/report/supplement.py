"""What a model with tables of its own adds to the report. By default, nothing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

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

    def sentences(self) -> list[str]:
        """Those that take the place of the usual estimates of every fit."""
        return []

    def headlines(self, fit: Fit) -> dict[str, str]:
        """By group, a clause that takes the place of the usual estimates."""
        return {}

    def estimates(self, fit: Fit, parameter: str) -> dict[str, Estimate]:
        """By group, what to set against a known truth."""
        return {}

    def notes(self, fit: Fit) -> list[str]:
        return []

    def description(self) -> str:
        """What the Methods paragraph says was fitted."""
        summary = (type(self.analysis.spec).__doc__ or "").rstrip(".")
        return f"a Bayesian model of {summary[0].lower()}{summary[1:]}"

    def glossary(self) -> dict[str, str]:
        return {name: it.meaning for name, it in self.analysis.spec.parameters().items()}

    def is_detail(self, parameter: str) -> bool:
        """Whether it is one of so many that they would swamp the page's tables."""
        return False

    def ratio(self, row: Any) -> dict[str, str]:
        """A further cell for a row of the estimates."""
        return {}

    def leading_tables(self) -> list["Table | None"]:
        """Those that come before the estimates."""
        return []

    def methods(self) -> list[str]:
        return []

    def table(self) -> "Table | None":
        return None
