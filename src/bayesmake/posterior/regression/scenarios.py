"""`predict`: named scenarios or a table of new rows, as settings of a regression's columns."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from bayesmake.arrays import Values
from bayesmake.config.regression_keys import settable_columns
from bayesmake.data.categories import label_meaning
from bayesmake.data.reading import Labels, Request, Table, read_table
from bayesmake.data.reading.cells import BOOLEANS
from bayesmake.data.reading.formats import open_source
from bayesmake.data.reading.header import folded, listed, nearest, quoted
from bayesmake.data.sample import Sample, label_column
from bayesmake.data.sources import shown
from bayesmake.errors import UserError
from bayesmake.models.regression.columns import KNOWN_ERROR, SIZE
from bayesmake.models.regression.design import Design
from bayesmake.models.regression.spec import RegressionSpec
from bayesmake.posterior.regression.products import Products

MOST_ROWS = 100_000
MOST_AVERAGED = 1_000


@dataclass(frozen=True)
class Scenarios:
    """Those that set the same columns."""

    names: list[str]
    setting: Values
    """As in a sample, with a value for each scenario."""
    levels: dict[str, list[str]]
    """Of each column of labels that is set: the data's labels, and then those of new groups."""
    table: str = ""
    header: list[str] = field(default_factory=list)

    def sets(self, name: str) -> bool:
        return name in self.setting or name in self.levels

    def left_out(self, design: Design) -> list[str]:
        """The predictors that are averaged over."""
        return [name for name in design.predictors if not self.sets(name)]

    def part(self, at: slice) -> Self:
        setting = {name: values[at] for name, values in self.setting.items()}
        return replace(self, names=self.names[at], setting=setting)

    def subject(self, index: int) -> str:
        name = self.names[index]
        return f"predict: row {name} of {self.table}" if self.table else f"predict.{name}"


def read_scenarios(
    predict: str | Iterable[tuple[str, Mapping[str, str]]],
    reading: Mapping[str, Any],
    spec: RegressionSpec,
    rows: Sample,
) -> list[Scenarios]:
    """`reading` has the keys of `data` that also serve a table of new rows."""
    design = Design(spec.parsed, rows)
    if isinstance(predict, str):
        found = [_of_table(Path(predict).expanduser(), shown(predict), reading, spec, rows)]
    else:
        found = [_named(name, cells, spec, rows) for name, cells in predict]
    for scenarios in found:
        _refuse_bad_values(scenarios, spec, design, rows)
    return found


def _named(name: str, cells: Mapping[str, str], spec: RegressionSpec, rows: Sample) -> Scenarios:
    numbers = {}
    for column in (it for it in cells if it in rows.columns):
        numbers[column] = np.array([math.nan])
        with suppress(ValueError):
            numbers[column][0] = float(BOOLEANS.get(cells[column].lower(), cells[column]))
        if not np.isfinite(numbers[column][0]):
            raise UserError(f"predict.{name}.{column}: {quoted(cells[column])} is not a number.")
    labels = {
        column: Labels(np.zeros(1, np.int32), [unicodedata.normalize("NFC", text.strip())])
        for column, text in cells.items()
        if column in rows.levels
    }
    return _coded([name], numbers, labels, spec, rows)


def _of_table(
    path: Path, name: str, reading: Mapping[str, Any], spec: RegressionSpec, rows: Sample
) -> Scenarios:
    header = _header(path, name, settable_columns(spec), reading["encoding"])
    present = set(map(folded, header))
    columns = [it for it in settable_columns(spec) if folded(it) in present]
    missing = reading["missing"]
    if isinstance(missing, Mapping):
        missing = {column: codes for column, codes in missing.items() if column in columns}
    numbers = [it for it in columns if it in rows.columns]
    labels = [it for it in columns if it in rows.levels]
    options = {**reading, "missing": missing, "is_all_data": True}
    try:
        table = read_table(path, name, Request(numbers, labels, booleans=numbers, **options))
    except UserError as error:
        # That key would cut the rows that are fitted, not these.
        raise UserError(re.sub(r"[;.] [^;.]*data\.lines[^.]*\.", ".", str(error))) from None
    _refuse_gaps(table, name)
    names = [str(number) for number in range(1, table.rows_read + 1)]
    found = _coded(names, dict(table.numbers), table.labels, spec, rows)
    left_out = found.left_out(Design(spec.parsed, rows))
    if len(names) > (most := MOST_AVERAGED if left_out else MOST_ROWS):
        reason = f" for a table without {listed(left_out)}" * bool(left_out)
        raise UserError(
            f"predict: {name} has {len(names):,} rows, and the limit{reason} is {most:,}."
        )
    return replace(found, table=name, header=header)


def _header(path: Path, name: str, columns: list[str], encoding: str | None) -> list[str]:
    """The reader finds a header by a column in it, and any one of these may be left out."""
    problems = []
    for column in columns:
        try:
            with open_source(path, name, Request(either=[column], encoding=encoding)) as source:
                return source.header
        except UserError as error:
            problems.append(str(error))
    raise UserError(f"predict: {problems[0] if problems else 'the formula has no column to set.'}")


def _refuse_gaps(table: Table, name: str) -> None:
    """A dropped row would shift the numbers of those after it."""
    if table.rows_missing:
        raise UserError(
            f"predict: {name}, {table.remarks.line_noun} {table.first_missing_lines[0]}, lacks a "
            "value. Fill it in, or remove the row; or remove the column, to average over it."
        )


def _coded(
    names: list[str], setting: Values, labels: dict[str, Labels], spec: RegressionSpec, rows: Sample
) -> Scenarios:
    levels = {}
    for column, (codes, typed) in labels.items():
        known = {it: k for k, it in enumerate(rows.levels[column])}
        alike: dict[object, list[str]] = {}
        for label in known if not known.keys() >= set(typed) else ():
            alike.setdefault(label_meaning(label), []).append(label)
        recoded = []
        for label in typed:
            same = [label] if label in known else alike.get(label_meaning(label), [])
            recoded.append(known.setdefault(same[0] if len(same) == 1 else label, len(known)))
        setting[label_column(column)], levels[column] = np.array(recoded)[codes], list(known)
    for key, reserved in ((spec.trials or spec.exposure, SIZE), (spec.se, KNOWN_ERROR)):
        if key in setting:
            setting[reserved] = setting[key]
    return Scenarios(names, setting, levels)


def _refuse_bad_values(
    scenarios: Scenarios, spec: RegressionSpec, design: Design, rows: Sample
) -> None:
    setting = scenarios.setting

    def refuse(is_bad: Any, problem: str) -> None:
        if is_bad.any():
            raise UserError(f"{scenarios.subject(int(is_bad.argmax()))}: {problem}")

    for column in (it for it in scenarios.levels if design.is_categorical(it)):
        known = rows.levels[column]
        for code, label in enumerate(scenarios.levels[column][len(known) :], len(known)):
            problem = f"column '{column}' has {listed(known)}, but not {quoted(label)}."
            refuse(setting[label_column(column)] == code, problem + nearest(label, known))
    whole = [term for term in design.groups if all(map(scenarios.sets, term.columns))]
    serving = {*design.predictors, *(column for term in whole for column in term.columns)}
    for term in design.groups:
        for column in (it for it in term.columns if scenarios.sets(it) and it not in serving):
            others = listed([it for it in term.columns if not scenarios.sets(it)])
            refuse(np.ones(1), f"'{column}' names no group of {term.name} alone. Set {others} too.")
    if spec.trials in setting:
        is_count = (setting[SIZE] >= 1) & (setting[SIZE] % 1 == 0) & (setting[SIZE] < 2**53)
        refuse(~is_count, f"'{spec.trials}' should be a whole number, 1 or more.")
    if (positive := spec.exposure or spec.se) in setting:
        refuse(setting[positive] <= 0, f"'{positive}' should be greater than 0.")
    at = Products(rows, setting)
    for variable in (it for it in design.formula.variables if not it.is_categorical(rows)):
        if all(map(scenarios.sets, variable.expression.names)):
            with np.errstate(all="ignore"):
                is_finite = np.isfinite(variable.values(at.rows)).all(axis=0)
            refuse(~is_finite, f"{variable.name} is not a finite number there.")
