"""`bayesmake.load`: a study's tables as DataFrames, and its fits as ArviZ takes them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
import xarray as xr

from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.errors import UserError, not_among
from bayesmake.posterior.draws_file import COUNTERS
from bayesmake.posterior.fit import FORMAT_VERSION, Fit
from bayesmake.posterior.inference_data import as_tree, dataset, inference_data
from bayesmake.posterior.tables import read_table
from bayesmake.runtime.fit_store import is_intact
from bayesmake.runtime.folders import RESULTS


class FitName(NamedTuple):
    prior: str
    n: str
    engine: str


@dataclass(frozen=True)
class AnalysisResults:
    folder: Path

    @property
    def tables(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.csv"))

    def table(self, name: str = "summary") -> pd.DataFrame:
        if name not in self.tables:
            raise UserError(f"In {self.folder.name}, {not_among(name, self.tables, 'table')}")
        return read_table(self.folder / f"{name}.csv")

    @property
    def fits(self) -> list[FitName]:
        folders = (path.parts[-4:-1] for path in self.folder.glob("fits/*/n-*/*/fit.json"))
        return sorted(FitName(prior, n.removeprefix("n-"), engine) for prior, n, engine in folders)

    def fit(
        self,
        prior: str | None = None,
        n: int | str | None = None,
        engine: str | None = None,
        draws: int = 4_000,
    ) -> Any:
        """Name as much as tells the fit from the others. `draws` is for a closed form."""
        wanted = prior, n and str(n), engine
        found = [
            it for it in self.fits if all(a in (None, b) for a, b in zip(wanted, it, strict=True))
        ]
        if len(found) != 1:
            choices = "; ".join(
                f"prior={a!r}, n={b!r}, engine={c!r}" for a, b, c in found or self.fits
            )
            problem = "Several fits match" if found else "No fit matches"
            raise UserError(f"{problem} in {self.folder.name}. Choose from: {choices or '(none)'}.")
        ((prior, n, engine),) = found
        path = self.folder / "fits" / prior / f"n-{n}" / engine / "fit.json"
        record, study = json.loads(path.read_bytes()), self.folder.parents[1]
        stored = (study / it["chains"] for it in record["groups"].values() if "chains" in it)
        if record["format_version"] != FORMAT_VERSION or not all(map(is_intact, stored)):
            return _for_arviz(_from_exported_draws(path.with_name("draws.parquet")))
        rows = Sample.load(self.folder / "data" / "rows.arrow")
        return _for_arviz(inference_data(Fit.load(path, rows, study), draws))


def _for_arviz(tree: xr.DataTree) -> Any:
    """ArviZ 1 takes the tree as it is, but Python 3.11 has only ArviZ 0, with a type of its own."""
    if find_spec("arviz") and version("arviz").startswith("0."):
        return import_module("arviz").from_datatree(tree)
    return tree


def _from_exported_draws(path: Path) -> xr.DataTree:
    """The posterior alone, from the one file of draws that every format has."""
    if not path.exists():
        raise UserError(f"This fit has no {path.name} to read its draws from. Run the study.")
    table, groups = pd.read_parquet(path), {}
    for label, rows in table.groupby(
        table.pop("group") if "group" in table else lambda _: "", sort=False
    ):
        columns = rows.drop(columns=list(COUNTERS)).dropna(axis=1, how="all")
        elements = {k: v.to_numpy().reshape(rows[".chain"].max(), -1) for k, v in columns.items()}
        groups[label] = {"posterior": dataset(Draws.of_elements(elements).variables)}
    return as_tree(groups)


@dataclass(frozen=True)
class StudyResults(Mapping[str, AnalysisResults]):
    """The analyses, by name."""

    results: Path

    @classmethod
    def of(cls, folder: str | PathLike[str]) -> Self:
        if not (study := cls(Path(folder).expanduser().absolute() / RESULTS)):
            raise UserError(f"{folder} has no results. Run the study first: `bayesmake run`.")
        return study

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(path.parent.name for path in self.results.glob("[!.]*/fits")))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> AnalysisResults:
        if name not in set(self):
            raise KeyError(not_among(name, self, "analysis"))
        return AnalysisResults(self.results / name)

    @property
    def comparisons(self) -> pd.DataFrame:
        return read_table(*self.results.glob("comparisons.csv"))
