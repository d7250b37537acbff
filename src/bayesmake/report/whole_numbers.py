"""What the report says of the totals model's posterior over whole counts."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from bayesmake.numerals import counted, listing, percent, share
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.whole_numbers import BASIS, whole_interval
from bayesmake.report.supplement import Estimate, Supplement
from bayesmake.report.tables import Cells, Table, from_csv

TABLE = "integer_posterior"
LIKELIEST = 6
SKIPPED = (
    "The counts are so uncertain that whole numbers make no difference, so the continuous "
    "estimates are given."
)


@dataclass(frozen=True)
class WholeNumbers(Supplement):
    figures: tuple[str, ...] = ("whole_numbers",)
    basis: str = BASIS

    @property
    def _kinds(self) -> list[str]:
        return [name for name, it in self.analysis.spec.parameters().items() if it.is_discrete]

    def _lattices(self, fit: Fit) -> dict[str, pd.DataFrame]:
        return dict(list(self.analysis.table(TABLE, fit).groupby("group", sort=False)))

    def headlines(self, fit: Fit) -> dict[str, str]:
        return {label: self._headline(rows) for label, rows in self._lattices(fit).items()}

    def _headline(self, lattice: pd.DataFrame) -> str:
        def described(position: int) -> str:
            row = lattice.iloc[position]
            counts = listing([f"{row[kind]} {kind}" for kind in self._kinds])
            return f"{counts} (probability {percent(row['probability'], 1e-4)})"

        has_rival = len(lattice) > 1 and lattice["probability"].iloc[1] > 0.01
        rival = f"; next come {described(1)}" if has_rival else ""
        return f"the most probable whole numbers are {described(0)}{rival}"

    def estimates(self, fit: Fit, parameter: str) -> dict[str, Estimate]:
        return {
            label: (rows[parameter].iloc[0], *whole_interval(rows, parameter))
            for label, rows in self._lattices(fit).items()
            if parameter in self._kinds
        }

    def notes(self, fit: Fit) -> list[str]:
        missing = len(fit.sample.labels) - len(self._lattices(fit))
        return [f"[{counted(missing, 'group')}] " * fit.sample.has_groups + SKIPPED] * bool(missing)

    def methods(self) -> list[str]:
        sentence = "The posterior over whole counts was computed by quadrature."
        return [sentence] * bool(len(self.analysis.table(TABLE)))

    def table(self) -> Table | None:
        fits = self.analysis.table(TABLE).groupby(["prior", "sample_size", "group"], sort=False)
        table = fits.head(LIKELIEST)

        def cells(row: Any) -> Cells:
            return {f"{kind} ": str(table.at[row.Index, kind]) for kind in self._kinds} | {
                "Probability": percent(row.probability, 1e-4),
                f"In the {share(row.interval)} set": "yes" if row.in_credible_set else "no",
            }

        return from_csv("The most probable whole numbers", table, TABLE, cells)
