"""Reads the columns that a formula names, each as numbers or as categories."""

import re
from typing import TYPE_CHECKING

import numpy as np

from bayesmake.data import categories
from bayesmake.data.prepare import grouped, read_columns, ungrouped
from bayesmake.data.reading import Labels, Table
from bayesmake.data.reading.header import MissingColumnError, listed, nearest, quoted
from bayesmake.data.sample import Sample
from bayesmake.data.selection import Columns, DataFile
from bayesmake.errors import UserError, not_among
from bayesmake.maths.expression import Expression
from bayesmake.maths.syntax import Chain, Name, walk
from bayesmake.maths.tokens import as_typed
from bayesmake.models.regression.columns import LINE
from bayesmake.models.regression.design import Design
from bayesmake.models.regression.obstacle_words import describe_obstacle
from bayesmake.models.regression.obstacles import MAX_LEVELS, obstacle, refuse_too_many_groups
from bayesmake.models.regression.response import add_response, conditions
from bayesmake.models.regression.variables import Variable, evaluated

if TYPE_CHECKING:
    from bayesmake.models.regression.spec import RegressionSpec

DATE_OR_TIME = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|\d\d?[- ][^\W\d]{3,9}[- ]\d{2,4}"
    r"|[^\W\d]{3,9} \d\d?, \d{4}|\d{4}-(0\d|1[0-2])|\d\d?:\d\d(:\d\d)?)([T ]\d\d?:.*)?"
)
WITH_UNIT = re.compile(r"[-+−]?\d[\d.,]*\s*([^\d\s.,].*)")
MOST_DOSES = 10


def read_rows(spec: "RegressionSpec", file: DataFile) -> Sample:
    formula, wanted = spec.parsed, _wanted(spec, file)
    try:
        table = read_columns(file, wanted)
    except MissingColumnError as error:
        raise UserError(f"{error}{_spelling_advice(spec, error.column)}") from None
    guessed = [name for name in wanted.either if name not in table.numbers]
    for name in guessed:
        if name != formula.response_name:
            _refuse_quantities(table, name)
    labels = {name: _categories(spec, table, name) for name in [*wanted.labels, *guessed]}
    rows = ungrouped(file, table, labels)
    for expression in _expressions(spec):
        _refuse_absent_labels(expression, rows)
    for variable in [formula.left, *formula.variables]:
        if variable.kind not in ("column", "factor"):
            _settle_transform(variable, table, rows)
    add_response(spec, table, rows)
    rows.columns[LINE] = table.lines()

    design = Design(formula, rows)
    refuse_too_many_groups(design, rows)
    if found := obstacle(spec, design, rows):
        raise UserError(f"{file.origin.source}: {describe_obstacle(found)}")
    listed_by = [name for name in file.by if name in spec.categories]
    ranked = {it: categories.as_listed(table, it, spec.categories[it]) for it in listed_by}
    return grouped(rows, [ranked.get(it, table.labels[it]) for it in file.by], [*ranked.values()])


def _spelling_advice(spec: "RegressionSpec", absent: str) -> str:
    for expression in _expressions(spec):
        for node in walk(expression.tree):
            match node:
                case Chain(("==" | "!=" as sign,), (Name(column), Name(label))) if label == absent:
                    return f' A label goes in quotes, as in {as_typed(column)} {sign} "{label}".'
    return ""


def _expressions(spec: "RegressionSpec") -> list[Expression]:
    variables = [spec.parsed.left, *spec.parsed.variables]
    transforms = [it.expression for it in variables if it.kind not in ("column", "factor")]
    return [*transforms, *conditions(spec).values()]


def _wanted(spec: "RegressionSpec", file: DataFile) -> Columns:
    formula, expressions = spec.parsed, _expressions(spec)
    left, variables = formula.left, [formula.left, *formula.variables]
    response = left.expression.column if left.kind in ("column", "factor") else None
    if spec.success and not response:
        raise UserError(f"success: the response {left.name} gives numbers, not labels.")
    size = spec.trials or spec.exposure

    compared = [name for it in expressions for name in it.labels]
    plain = [it.name for it in variables if it.kind == "column"]
    categorical = [it.name for it in variables if it.kind == "factor"]
    categorical += [it for it in plain if it in spec.categories or it in compared]
    categorical += [left.name] * bool(spec.success)
    computed = [name for it in expressions for name in it.numbers]
    numbers = [*computed, *filter(None, [size, spec.se])]
    if size and response and response not in categorical:
        numbers.append(response)
    in_terms = [name for it in variables if it.kind != "factor" for name in it.expression.numbers]
    for name in numbers:
        if (name in spec.categories and name in in_terms) or (
            name in plain and name in categorical
        ):
            raise UserError(
                f"'{name}' is categorical here, so it cannot also be used as a number. To compare "
                f'it with a label, put that in quotes, as in {as_typed(name)} == "1".'
            )
    labels = [*categorical, *compared, *formula.grouping_columns]
    for name in spec.categories.keys() - {*labels, *file.by}:
        used = dict.fromkeys([*plain, *labels, *file.by])
        raise UserError(f"categories: {not_among(name, used, 'column in the formula called')}")

    on_the_right = [name for it in formula.variables for name in it.expression.names]
    takes_limits = "censored" in spec.likelihood.keys and response not in on_the_right
    return Columns(
        numbers=list(dict.fromkeys(numbers)),
        labels=list(dict.fromkeys(labels)),
        booleans=[*computed, left.name],
        either=[it for it in dict.fromkeys(plain) if it not in categorical and it not in numbers],
        limits=[response] if response and takes_limits else [],
        counts=[response, size] if size and response and response in numbers else [],
    )


def _categories(spec: "RegressionSpec", table: Table, name: str) -> Labels:
    formula = spec.parsed
    is_predictor = any(it.name == name for it in formula.variables)
    if (size := len(table.labels[name].names)) > MAX_LEVELS:
        advice = f" An id that recurs is no predictor: write (1 | {as_typed(name)})." * is_predictor
        raise UserError(f"'{name}' has {size:,} labels, and the limit is {MAX_LEVELS:,}.{advice}")
    if name not in spec.categories:
        categories.refuse_two_spellings(table, name, are_ids=name in formula.grouping_columns)
        return categories.as_sorted(table, name)
    labels = categories.as_listed(table, name, spec.categories[name])
    if is_predictor or name in formula.grouping_columns:
        # A reference that no row has is refused, not passed on to the next label.
        return categories.without_unused(labels, keeps_first=is_predictor)
    return labels


def _refuse_quantities(table: Table, name: str) -> None:
    """Dates and numbers with a unit are text, but seldom meant as categories."""
    names = table.labels[name].names
    if len(names) > 2 and all(map(DATE_OR_TIME.fullmatch, names)):
        raise UserError(
            f"{table.locate(0, name)}: {quoted(names[0])} is a date or a time. For a trend, give "
            "the file a column of numbers, such as days since the start. For an effect of each "
            f"one, write factor({as_typed(name)}) or (1 | {as_typed(name)})."
        )
    first = WITH_UNIT.fullmatch(names[0]) if len(names) > MOST_DOSES else None
    if first and all((it := WITH_UNIT.fullmatch(label)) and it[1] == first[1] for label in names):
        raise UserError(
            f"{table.locate(0, name)}: {quoted(names[0])} is text. For a slope, remove "
            f"{quoted(first[1])} from the cells. For {len(names):,} categories, write "
            f"factor({as_typed(name)})."
        )


def _refuse_absent_labels(expression: Expression, rows: Sample) -> None:
    for name, labels in expression.labels.items():
        present = rows.levels[name]
        for label in (label for label in labels if label not in present):
            raise UserError(
                f"'{expression.text}' names a label that no row has. Column '{name}' has "
                f"{listed(present)}, but not {quoted(label)}.{nearest(label, present[:10_000])}"
            )


def _settle_transform(variable: Variable, table: Table, rows: Sample) -> None:
    """Refuses values that are not finite, and fixes the constants of scale() and poly()."""
    expression = variable.expression
    values = evaluated(expression, rows)
    if not (is_finite := np.isfinite(values)).all():
        row = int(is_finite.argmin())
        inputs = " and ".join(f"{name} is {rows[name][row]:.12g}" for name in expression.numbers)
        raise UserError(
            f"{table.locate(row, expression.names[0])}: {variable.name} is not a finite number "
            f"where {inputs}. Correct the cell, or change the formula."
        )
    if variable.kind in ("scale", "poly"):
        if (distinct := len(np.unique(values))) <= variable.degree:
            raise UserError(
                f"formula: {variable.name} needs at least {variable.degree + 1} different values "
                f"of {expression.text}, and the rows have {distinct}."
            )
        rows.constants[variable.name] = variable.constants(values)
