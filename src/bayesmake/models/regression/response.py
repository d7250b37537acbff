"""A regression's response as its family needs it, with its trials, exposure and censoring."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.categories import label_meaning
from bayesmake.data.prepare import refuse_cells
from bayesmake.data.reading import Table
from bayesmake.data.reading.header import listed, nearest
from bayesmake.data.sample import Sample, label_column
from bayesmake.data.selection import BadCells
from bayesmake.errors import UserError
from bayesmake.maths.expression import Expression, parse_condition
from bayesmake.models.base import whole_and_not_negative
from bayesmake.models.regression.columns import CENSORING, KNOWN_ERROR, RESPONSE, SIZE
from bayesmake.models.regression.variables import evaluated

if TYPE_CHECKING:
    from bayesmake.models.regression.spec import RegressionSpec

MAX_CATEGORIES = 200
SIDES = {"above": 1, "below": -1}


def conditions(spec: "RegressionSpec") -> dict[str, Expression]:
    """Those of `censored`, by side."""
    found = {}
    for side in SIDES:
        if text := getattr(spec.censored, side, None):
            try:
                found[side] = parse_condition(text)
            except UserError as error:
                raise UserError(f"censored.{side}: {error}") from None
    return found


def add_response(spec: "RegressionSpec", table: Table, rows: Sample) -> None:
    """Adds the reserved columns to a sample that is still being put together."""
    left, columns = spec.parsed.left, rows.columns
    if size := spec.trials or spec.exposure:
        columns[SIZE] = rows[size]
    if spec.se:
        columns[KNOWN_ERROR] = rows[spec.se]
    if not left.is_categorical(rows):
        columns[RESPONSE] = left.values(rows)[0]
        for column, is_bad, rule in _bad_cells(spec, rows):
            if column == RESPONSE:
                rule += "" if left.kind == "column" else f" (it is the value of {left.name})"
            place = left.expression.names[0] if column == RESPONSE else column
            refuse_cells(table, place, rows[column], is_bad, rule)
        if spec.is_ordinal:
            values, codes = np.unique(rows[RESPONSE], return_inverse=True)
            _set_categories(rows, [f"{value + 0:.0f}" for value in values], codes, left.name)
    elif spec.is_ordinal:
        labels = rows.levels[left.name]
        if left.name not in spec.categories and not all(map(str.isdecimal, labels)):
            raise UserError(
                f"The labels of '{left.name}' ({listed(labels)}) need an order. List them from "
                f"lowest to highest, as in categories: {{{left.name}: [low, middle, high]}}."
            )
        _set_categories(rows, labels, rows[label_column(left.name)], left.name)
    elif spec.likelihood.support == "successes":
        _set_successes(spec, rows)
    else:
        raise UserError(_needs_numbers(spec, rows.levels[left.name]))
    _add_censoring(spec, table, rows)


def _needs_numbers(spec: "RegressionSpec", labels: list[str]) -> str:
    advice = (
        "For two labels, use 'family: binomial' with 'success'."
        if len(labels) <= 2
        else "If they have an order, use 'family: ordinal' and list them in 'categories'. "
        f'Otherwise ask about one, as in I({spec.parsed.response.text} == "{labels[0]}") with '
        "'family: binomial'."
    )
    return (
        f"The response '{spec.parsed.response_name}' holds labels ({listed(labels[:5])}), and the "
        f"family {spec.family} needs numbers. {advice}"
    )


def _bad_cells(spec: "RegressionSpec", rows: Sample) -> Iterator[BadCells]:
    y, support = rows[RESPONSE], spec.likelihood.support
    if support == "positive":
        yield BadCells(RESPONSE, y <= 0, f"greater than 0 in the family {spec.family}")
    elif support == "categories":
        yield BadCells(RESPONSE, y != np.floor(y), "a whole number, or listed in 'categories'")
    elif support == "successes" and not spec.trials:
        rule = "0 or 1, unless you name 'trials', or the one of two values that is a 'success'"
        yield BadCells(RESPONSE, (y != 0) & (y != 1), rule)
    elif support != "numbers":
        yield whole_and_not_negative(y, RESPONSE)
    if spec.trials:
        yield whole_and_not_negative(rows[spec.trials], spec.trials)
        yield BadCells(RESPONSE, y > rows[spec.trials], f"at most '{spec.trials}'")
    if positive := spec.exposure or spec.se:
        yield BadCells(positive, rows[positive] <= 0, "greater than 0")


def _set_categories(rows: Sample, labels: list[str], codes: Array, name: str) -> None:
    if len(labels) > MAX_CATEGORIES:
        raise UserError(
            f"'{name}' has {len(labels):,} categories, and the limit for an ordinal response is "
            f"{MAX_CATEGORIES}. Use a family for numbers or counts."
        )
    rows.levels[RESPONSE], rows.columns[RESPONSE] = labels, codes + 1.0


def _set_successes(spec: "RegressionSpec", rows: Sample) -> None:
    name = spec.parsed.response_name
    labels, success = rows.levels[name], spec.success
    if spec.trials:
        raise UserError(
            f"With 'trials', '{name}' should hold counts, not labels: {listed(labels)}."
        )
    if len(labels) > 2:
        raise UserError(_needs_numbers(spec, labels).replace("needs numbers", "needs two"))
    meanings = [label_meaning(label) for label in labels]
    if success is None and set(meanings) <= {0, 1}:
        success = "1"
    if success is None:
        raise UserError(
            f"'{name}' holds the labels {listed(labels)}. Name the one that counts, as in "
            f"'success: {labels[-1]}'."
        )
    is_success = [label == success for label in labels]
    is_success = (
        is_success if any(is_success) else [it == label_meaning(success) for it in meanings]
    )
    if sum(is_success) != 1 and not (spec.success is None and len(labels) == 1):
        raise UserError(
            f"success: '{name}' has {listed(labels)}, but not '{success}'."
            + nearest(success, labels)
        )
    rows.columns[RESPONSE] = np.array(is_success, float)[rows[label_column(name)]]
    if len(labels) == 2:
        rows.levels[RESPONSE] = labels if is_success[1] else labels[::-1]


def _add_censoring(spec: "RegressionSpec", table: Table, rows: Sample) -> None:
    name = spec.parsed.response.names[0]
    sides = table.sides.get(name, np.zeros(rows.size)).astype(float)
    for side, condition in conditions(spec).items():
        holds = evaluated(condition, rows) == 1
        if holds.all():
            raise UserError(
                f"censored.{side}: '{condition.text}' holds in every row, so no value is known. "
                "It should name only the rows whose recorded value is a limit."
            )
        if not holds.any():
            table.remarks.unmatched_conditions[side] = condition.text
        if (clashes := holds & (sides == -SIDES[side])).any():
            raise UserError(
                f"{table.locate(int(clashes.argmax()), name)}: the value would be censored both "
                f"above and below. Check censored.{side}, '{condition.text}'."
            )
        sides[holds] = SIDES[side]
    if spec.censored or sides.any():
        rows.columns[CENSORING] = sides
