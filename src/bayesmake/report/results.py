"""Everything that the report reads, gathered by analysis."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from bayesmake.config.study import Options
from bayesmake.models.base import Parameter, Spec
from bayesmake.models.regression.spec import RegressionSpec
from bayesmake.numerals import counted
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import of_fit, read_table
from bayesmake.report.naming import distinguish, leading
from bayesmake.report.supplement import Supplement


@dataclass(frozen=True, eq=False)
class AnalysisResults:
    name: str
    options: Options
    fits: list[Fit]
    folder: Path
    table_files: dict[str, Path]
    figure_names: list[str]
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.options.title or self.name

    @property
    def spec(self) -> Spec:
        return self.fits[0].case.spec

    @cached_property
    def supplement(self) -> Supplement:
        # They import the tables, which import this.
        from bayesmake.report import whole_numbers
        from bayesmake.report.regression.answers import RegressionAnswers

        if isinstance(self.spec, RegressionSpec):
            return RegressionAnswers(self)
        by_table = {whole_numbers.TABLE: whole_numbers.WholeNumbers}
        return next((by_table[name] for name in self.spec.own_tables()), Supplement)(self)

    @cached_property
    def leading(self) -> list[Fit]:
        return leading(self.fits)

    @cached_property
    def answering(self) -> list[Fit]:
        """One fit for each prior, on the most rows that gave estimates."""
        sound = [fit for fit in self.leading if fit.sample.labels]
        return [fit for fit in sound if fit.case.sample_size == sound[0].case.sample_size]

    def table(self, name: str, fit: Fit | None = None) -> pd.DataFrame:
        """Without rows, if the analysis has no such table."""
        if name not in self._tables:
            self._tables[name] = read_table(*filter(None, [self.table_files.get(name)]))
        return of_fit(self._tables[name], fit) if fit else self._tables[name]

    def of_leading(self, name: str) -> pd.DataFrame:
        """Without the engines that only confirm."""
        table, engines = self.table(name), {fit.case.prior_name: fit.engine for fit in self.leading}
        return table[table["engine"] == table["prior"].map(engines)]

    @cached_property
    def _parameters(self) -> dict[str, Parameter]:
        return self.spec.parameters() or self.leading[0].case.model.parameters()

    def parameter(self, name: str) -> Parameter:
        return self._parameters.get(name) or Parameter(f"value of {name}")

    def unit(self, parameter: str) -> str:
        return self.parameter(parameter).in_unit(self.options.unit)

    def name_of(self, fit: Fit) -> str:
        return distinguish(fit, self.fits)

    def context(self, fit: Fit) -> str:
        """The start of a sentence that names the fit, if there are others."""
        parts = []
        if len({other.case.sample_size for other in self.fits}) > 1:
            size, rows = fit.case.sample_size, counted(fit.sample.size, "row")
            if fit.sample.has_groups:
                rows = "all rows" if size == "all" else f"the first {size} rows of each group"
            parts.append(f"from {rows}")
        if len({other.case.prior_name for other in self.fits}) > 1:
            parts.append(f"under the prior '{fit.case.prior_name}'")
        return f"{' and '.join(parts)}, " if parts else ""


@dataclass(frozen=True)
class Results:
    provenance: dict[str, Any]
    analyses: list[AnalysisResults]
    comparisons: pd.DataFrame

    @property
    def config(self) -> dict[str, Any]:
        return dict(self.provenance["config"])


def load_results(
    record: Path, fits: list[Fit], tables: list[Path], figures: dict[str, list[str]]
) -> Results:
    provenance, root = json.loads(record.read_bytes()), record.parent
    analyses = []
    for name in dict.fromkeys(fit.case.analysis for fit in fits):
        keys = provenance["config"]["analyses"][name]
        options = Options(**{key: keys[key] for key in Options.model_fields})
        mine = [fit for fit in fits if fit.case.analysis == name]
        files = {path.stem: path for path in tables if path.parent == root / name}
        analyses.append(AnalysisResults(name, options, mine, root / name, files, figures[name]))
    return Results(provenance, analyses, read_table(*(p for p in tables if p.parent == root)))
