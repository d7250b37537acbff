"""The user's own Stan program. Optional names switch checks on, as in brms."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field

from bayesmake.arrays import Array, Draws
from bayesmake.data.sample import Sample, label_column
from bayesmake.errors import UserError, did_you_mean, not_among
from bayesmake.fields import Settings, Text
from bayesmake.models.base import (
    BadCells,
    Family,
    Needs,
    Posterior,
    Replicates,
    StanProblem,
    Term,
    Unavailable,
)
from bayesmake.models.stan_variables import as_declared, not_ints
from bayesmake.numerals import listing

BLOCK = 256
VARIATE = re.compile(r"_lp[dm]f\s*\(([^|;]*)\|")
LINES_TO_ADD = {
    "prior_only": "`int<lower=0, upper=1> prior_only;` to the data, and wrap the likelihood in "
    "`if (!prior_only)`",
    "y_rep": "generated quantities such as `array[N] real y_rep = normal_rng(mu, sigma);`",
    "log_lik": "generated quantities such as `log_lik[i] = normal_lpdf(y[i] | mu, sigma);`",
    "lprior": "a transformed parameter such as `real lprior = normal_lpdf(mu | 0, 1);`, with "
    "`target += lprior;`",
}


class ProgramPrior(Settings):
    """Values of Stan data variables."""

    model_config = ConfigDict(extra="allow")


class OwnStan(Family):
    """Your own Stan program."""

    Prior = ProgramPrior
    engines = ("stan",)
    simulates = False

    stan_file: str = Field(min_length=1)
    """The program, as a path from the study's folder."""
    columns: dict[Text, Text | list[Text]] = {}
    """The column for a data variable, if its name differs; a list of columns makes a matrix."""
    rows: Text | None = None
    """The variable that gets the number of rows; by default N."""
    levels: dict[Text, Text] = {}
    """A variable that gets the number of labels in a column; that column arrives as indices."""
    constants: dict[Text, Any] = {}
    """Values of further data variables."""

    def terms(self) -> dict[str, Term]:
        return {}

    def outcomes(self) -> list[str]:
        return []

    def description(self) -> str:
        return f"the Stan program {Path(self.stan_file).name}"

    def may_be_whole(self, parameters: Any) -> bool:
        return True

    def is_stated(self, prior: Any, parameters: Iterable[str]) -> bool:
        return True

    def stan_program(self) -> Path:
        return Path(self.stan_file).expanduser()

    def declared(self, program: dict[str, Any], supplied: list[str]) -> dict[str, Any]:
        inputs = program["inputs"]
        keys: dict[str, Any] = {
            "columns": self.columns,
            "levels": self.levels,
            "constants": self.constants,
        }
        for key, names in (*keys.items(), ("priors", supplied), ("rows", [self.rows])):
            for name in names:
                if name and name not in inputs:
                    problem = not_among(name, inputs, "data variable")
                    raise UserError(f"{key}: in {self.stan_file}, {problem}")
        source = re.sub(r"//[^\n]*|/\*.*?\*/", "", "\n".join(program["files"].values()), flags=re.S)
        statements = "".join(re.findall(r"\blog_lik\b[^;]*=[^;]*", source))
        return {
            "inputs": inputs,
            "outputs": program["outputs"],
            "supplied": supplied,
            "source": program["files"],
            "likelihood": sorted(set(re.findall(r"_l(pdf|pmf)\b", statements))),
            "variates": sorted({"".join(text.split()) for text in VARIATE.findall(statements)}),
        }

    def _mapping(self, about: dict[str, Any]) -> dict[str, str | list[str]]:
        """The column or columns for each variable that the table must fill."""
        program = about["program"]
        given = {self.rows or "N", "prior_only", *self.levels, *self.constants}
        wanted = [name for name in program["inputs"] if name not in {*given, *program["supplied"]}]
        for name in wanted:
            if not program["inputs"][name]["dimensions"]:
                raise UserError(
                    f"{self.stan_file} needs the single number '{name}'. If it is the number of "
                    f"rows, add `rows: {name}`; otherwise give it in 'constants' or 'levels'."
                )
        return {name: name for name in wanted} | self.columns

    def needs(self, about: dict[str, Any]) -> Needs:
        mapped = (c for value in self._mapping(about).values() for c in np.atleast_1d(value))
        columns = [str(c) for c in dict.fromkeys(mapped) if c not in self.levels.values()]
        if not columns and not self.levels:
            raise UserError(f"{self.stan_file} takes nothing from the table; see 'columns'.")
        return Needs(columns, list(self.levels.values()), booleans=columns)

    def bad_cells(self, sample: Sample) -> Iterator[BadCells]:
        for name, columns in self._mapping(sample.about).items():
            if sample.about["program"]["inputs"][name]["type"] == "int":
                for column in (c for c in np.atleast_1d(columns) if c in sample.columns):
                    rule = f"a whole number, since the program declares '{name}' an int"
                    yield BadCells(str(column), not_ints(sample[column]), rule)

    def document(self, path: Path, about: dict[str, Any]) -> Sample | None:
        with path.open("rb") as file:
            start = re.sub(rb"[\0\xef\xbb\xbf\xfe\xff\s]", b"", file.read(256))
        if not (start.startswith(b"{") or about["source"].lower().endswith(".json")):
            return None
        try:
            values = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise UserError(f"{about['source']} is not valid JSON: {error}.") from None
        if not isinstance(values, dict):
            raise UserError(f"{about['source']} should be an object with a key for each variable.")
        if self.columns or self.levels:
            raise UserError("'columns' and 'levels' need a table, not Stan JSON.")
        used = {name: values[name] for name in about["program"]["inputs"] if name in values}
        longest = max((len(value) for value in used.values() if isinstance(value, list)), default=1)
        size = used.get(self.rows or "N", longest)
        size = int(as_declared(self.rows or "N", size, {"type": "int", "dimensions": 0}))
        found = {"values": used, "unused": sorted(values.keys() - used.keys()), "size": size}
        return Sample({}, [""], np.array([max(size, 0)]), about | {"document": found})

    def check_mapping(self, rows: Sample) -> None:
        self._data(None, rows, without=rows.about["program"]["supplied"])

    def _from_document(self, rows: Sample) -> dict[str, Any]:
        document, counter = rows.about["document"], self.rows or "N"
        values, size = dict(document["values"]), document["size"]
        if rows.size >= size:
            return values
        if [name for name, value in values.items() if value == size] != [counter]:
            raise UserError(
                f"sample_sizes: it is not clear which arrays of {rows.about['source']} run over "
                "the rows. Name their length with 'rows', or give the data as a table."
            )
        by_row = [name for name, v in values.items() if isinstance(v, list) and len(v) == size]
        return values | {name: values[name][: rows.size] for name in by_row} | {counter: rows.size}

    def _from_table(self, rows: Sample) -> dict[str, Any]:
        def cells(column: str) -> Array:
            return (
                rows[label_column(column)] + 1 if column in self.levels.values() else rows[column]
            )

        values: dict[str, Any] = {self.rows or "N": rows.size}
        # Counted over all rows, so that an index means one label in every group and sample size.
        values |= {name: len(rows.about["levels"][column]) for name, column in self.levels.items()}
        for name, columns in self._mapping(rows.about).items():
            if isinstance(columns, list):
                values[name] = np.column_stack([cells(column) for column in columns])
            else:
                values[name] = cells(columns)
        return values

    def _data(
        self, prior: ProgramPrior | None, rows: Sample, without: Sequence[str] = ()
    ) -> dict[str, Any]:
        document = rows.about.get("document")
        values = self._from_document(rows) if document else self._from_table(rows)
        values |= self.constants | dict(prior or {}) | {"prior_only": 0}
        inputs = {k: v for k, v in rows.about["program"]["inputs"].items() if k not in without}
        if missing := [name for name in inputs if name not in values]:
            raise UserError(
                f"{self.stan_file} needs '{missing[0]}', which neither the data, 'constants' nor "
                f"this prior gives.{did_you_mean(missing[0], (document or {}).get('unused', []))}"
            )
        return {name: as_declared(name, values[name], inputs[name]) for name in inputs}

    def stan_problem(self, prior: ProgramPrior | None, rows: Sample) -> StanProblem:
        return StanProblem(self._data(prior, rows), extras=("y_rep", "log_lik", "lprior"))

    def prior_problem(self, prior: ProgramPrior | None, rows: Sample) -> StanProblem:
        _require(rows, "prior_only")
        problem = self.stan_problem(prior, rows)
        return replace(problem, data=problem.data | {"prior_only": 1})

    def equations(self, prior: ProgramPrior | None, rows: Sample) -> list[str]:
        values = (self.constants | dict(prior or {})).items()
        return [f"{name} = {value}".replace("'", "") for name, value in values] + [
            f"Indices of '{column}': "
            + ", ".join(f"{i} = {name}" for i, name in enumerate(rows.about["levels"][column], 1))
            for column in self.levels.values()
        ]

    def remarks(self, prior: Any, rows: Sample) -> list[str]:
        found = []
        for column in self.levels.values():
            labels = rows.about["levels"][column]
            seen = np.bincount(rows[label_column(column)], minlength=len(labels))
            if absent := [
                f"{labels[code]} (index {code + 1})" for code in np.flatnonzero(seen == 0)
            ]:
                named = absent[:5] + [f"{len(absent) - 5:,} more"] * (len(absent) > 5)
                found.append(
                    f"No row has {column} {listing(named)}, so those estimates have no data of "
                    "their own."
                )
        return found

    def responses(self, prior: Any, rows: Sample) -> dict[str, Array | None]:
        data, found = self._data(prior, rows), {}
        for variate in rows.about["program"]["variates"] or ["y"]:
            name = re.sub(r"^(\w+)\[.*\]$", r"\1", variate)
            found[name] = np.asarray(data[name], float).ravel(order="F") if name in data else None
        return found

    def row_data(self, prior: Any, rows: Sample) -> dict[str, Any]:
        """The variables that the data file fills."""
        given = {*self.constants, *rows.about["program"]["supplied"]}
        return {k: v for k, v in self._data(prior, rows).items() if k not in given and np.ndim(v)}

    def observed(self, prior: Any, rows: Sample) -> list[Array]:
        y = self._data(prior, rows).get("y")
        # Stan writes arrays with the first index running fastest.
        return [] if y is None else [np.asarray(y, float).ravel(order="F")]

    def replicates(
        self, prior: Any, rows: Sample, source: Posterior, rng: np.random.Generator, size: int
    ) -> dict[str, Replicates]:
        _require(rows, "y_rep")
        observed, simulated = self.observed(prior, rows), source.extras.get("y_rep")
        if not observed or simulated is None or simulated.shape[1] != len(observed[0]):
            raise Unavailable("y_rep needs a data variable called y, of the same size.")
        return {"y": Replicates(observed[0], simulated)}

    def power_scaling_terms(self, prior: Any, rows: Sample, fitted: Posterior) -> Draws:
        _require(rows, "lprior")
        terms = {"prior": fitted.extras["lprior"][()].sum(axis=1)}
        if "log_lik" in fitted.extras:
            stored = fitted.extras["log_lik"]
            blocks = (stored[start : start + 64] for start in range(0, len(stored), 64))
            terms["likelihood"] = np.concatenate([block.sum(axis=1) for block in blocks])
        return terms

    def log_likelihoods(self, prior: Any, rows: Sample, fitted: Posterior) -> Iterator[Array]:
        _require(rows, "log_lik")
        stored = fitted.extras["log_lik"]
        return (stored[:, start : start + BLOCK].T for start in range(0, stored.shape[1], BLOCK))

    def measures(self, prior: Any, rows: Sample) -> list[str]:
        program = rows.about["program"]
        if len(program["likelihood"]) == 1:
            return ["probability" if program["likelihood"] == ["pmf"] else "density"]
        kind = program["inputs"].get("y", {}).get("type")
        return [{"int": "probability", "real": "density"}.get(kind, "measure of its own")]


def _require(rows: Sample, name: str) -> None:
    program = rows.about["program"]
    if name not in {*program["inputs"], *program["outputs"]}:
        raise Unavailable(f"The program has no {name}. To enable this, add {LINES_TO_ADD[name]}.")
