"""The keys of a user's own Stan program, which say how its data variables are filled."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field

from bayesmake.arrays import Array
from bayesmake.data.origin import ProgramData
from bayesmake.data.sample import Sample, label_column
from bayesmake.data.selection import BadCells, Columns, DataFile
from bayesmake.errors import UserError, did_you_mean, not_among
from bayesmake.fields import Settings, Text
from bayesmake.models.base import Parameter, Spec
from bayesmake.models.own_program import ABILITIES, OwnStan, model_with
from bayesmake.models.stan_variables import as_declared, not_ints


class ProgramPrior(Settings):
    """Values of Stan data variables."""

    model_config = ConfigDict(extra="allow")


class OwnStanSpec(Spec):
    """Your own Stan program."""

    Prior = ProgramPrior
    Model = OwnStan
    engines = ("stan",)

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

    def parameters(self) -> dict[str, Parameter]:
        return {}

    def responses(self) -> list[str]:
        return []

    def stan_program(self) -> Path:
        return Path(self.stan_file).expanduser()

    def bind(self, rows: Sample, prior: Any) -> OwnStan:
        """A model with an ability for each optional name that the program declares."""
        assert rows.program
        declared = {*rows.program.inputs, *rows.program.outputs}
        return model_with(tuple(name for name in ABILITIES if name in declared))(self, rows, prior)

    def read(self, file: DataFile) -> Sample:
        from bayesmake.data.prepare import read_sample

        assert file.program
        self._check_names(file.program)
        sample = self._read_json(file, file.program) or read_sample(
            file, self._mapped_columns(file.program), self.bad_cells
        )
        self.stan_data(sample.group(0), {}, without=file.program.set_by_priors)
        return sample

    def _check_names(self, program: ProgramData) -> None:
        keys: dict[str, Any] = self.model_dump(include={"columns", "levels", "constants"})
        keys.update(priors=program.set_by_priors, rows=[self.rows])
        for key, names in keys.items():
            for name in names:
                if name and name not in program.inputs:
                    problem = not_among(name, program.inputs, "data variable")
                    raise UserError(f"{key}: in {self.stan_file}, {problem}")

    def _mapping(self, program: ProgramData) -> dict[str, str | list[str]]:
        """The column or columns for each variable that the table must fill."""
        given = {self.rows or "N", "prior_only", *self.levels, *self.constants}
        wanted = [name for name in program.inputs if name not in {*given, *program.set_by_priors}]
        for name in wanted:
            if not program.inputs[name]["dimensions"]:
                raise UserError(
                    f"{self.stan_file} needs the single number '{name}'. If it is the number of "
                    f"rows, add `rows: {name}`; otherwise give it in 'constants' or 'levels'."
                )
        return {name: name for name in wanted} | self.columns

    def _mapped_columns(self, program: ProgramData) -> Columns:
        mapped = (c for value in self._mapping(program).values() for c in np.atleast_1d(value))
        columns = [str(c) for c in dict.fromkeys(mapped) if c not in self.levels.values()]
        if not columns and not self.levels:
            raise UserError(f"{self.stan_file} takes nothing from the table; see 'columns'.")
        return Columns(columns, list(self.levels.values()), booleans=columns)

    def bad_cells(self, sample: Sample) -> Iterator[BadCells]:
        assert sample.program
        for name, columns in self._mapping(sample.program).items():
            if sample.program.inputs[name]["type"] == "int":
                for column in (c for c in np.atleast_1d(columns) if c in sample.columns):
                    rule = f"a whole number, since the program declares '{name}' an int"
                    yield BadCells(str(column), not_ints(sample[column]), rule)

    def _read_json(self, file: DataFile, program: ProgramData) -> Sample | None:
        source = file.origin.source
        with file.path.open("rb") as opened:
            start = re.sub(rb"[\0\xef\xbb\xbf\xfe\xff\s]", b"", opened.read(256))
        if not (start.startswith(b"{") or source.lower().endswith(".json")):
            return None
        try:
            values = json.loads(file.path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise UserError(f"{source} is not valid JSON: {error}.") from None
        if not isinstance(values, dict):
            raise UserError(f"{source} should be an object with a key for each variable.")
        if self.columns or self.levels or file.where or file.by:
            keys = "'where' and 'by'" if file.where or file.by else "'columns' and 'levels'"
            raise UserError(f"{keys} need a table, and {source} is Stan JSON.")
        used = {name: values[name] for name in program.inputs if name in values}
        longest = max((len(value) for value in used.values() if isinstance(value, list)), default=1)
        size = used.get(self.rows or "N", longest)
        size = int(as_declared(self.rows or "N", size, {"type": "int", "dimensions": 0}))
        filled = replace(program, values=used, unused=sorted(values.keys() - used), size=size)
        return Sample({}, [""], np.array([max(size, 0)]), origin=file.origin, program=filled)

    def _first_rows(self, rows: Sample, values: dict[str, Any], size: int) -> dict[str, Any]:
        counter = self.rows or "N"
        if rows.size >= size:
            return values
        if [name for name, value in values.items() if value == size] != [counter]:
            raise UserError(
                f"sample_sizes: it is not clear which arrays of {rows.origin.source} run over "
                "the rows. Name their length with 'rows', or give the data as a table."
            )
        by_row = [name for name, v in values.items() if isinstance(v, list) and len(v) == size]
        return values | {name: values[name][: rows.size] for name in by_row} | {counter: rows.size}

    def _from_table(self, rows: Sample, program: ProgramData) -> dict[str, Any]:
        def cells(column: str) -> Array:
            return rows[label_column(column)] + 1 if column in rows.levels else rows[column]

        values: dict[str, Any] = {self.rows or "N": rows.size}
        # Counted over all rows, so that an index means one label in every group and sample size.
        values |= {name: len(rows.levels[column]) for name, column in self.levels.items()}
        for name, columns in self._mapping(program).items():
            if isinstance(columns, list):
                values[name] = np.column_stack([cells(column) for column in columns])
            else:
                values[name] = cells(columns)
        return values

    def stan_data(
        self, rows: Sample, prior: dict[str, Any], without: Sequence[str] = ()
    ) -> dict[str, Any]:
        program = rows.program
        assert program
        if program.values is None:
            values = self._from_table(rows, program)
        else:
            values = self._first_rows(rows, program.values, program.size)
        values = values | self.constants | prior | {"prior_only": 0}
        inputs = {name: kind for name, kind in program.inputs.items() if name not in without}
        if missing := [name for name in inputs if name not in values]:
            raise UserError(
                f"{self.stan_file} needs '{missing[0]}', which neither the data, 'constants' nor "
                f"this prior gives.{did_you_mean(missing[0], program.unused)}"
            )
        return {name: as_declared(name, values[name], inputs[name]) for name in inputs}
