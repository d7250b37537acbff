"""The words for obstacles. They serve a refusal of the whole table, and the report's reason for
skipping a group."""

from collections.abc import Callable

from bayesmake.numerals import counted, listing
from bayesmake.remarks import Remark


def _repeating(term: str, column: str, others: list[str]) -> str:
    subject = term if column == term else f"{term} (its column {column})"
    if others:
        return (
            f"{subject} follows exactly from {listing(others[:10])}, so their effects cannot be "
            "told apart. Remove one of them from the formula."
        )
    return (
        f"{subject} adds nothing to the intercept and the term's other columns, so its effect "
        "cannot be estimated." + " Write a*b for a:b, or start with 0 +." * (":" in term)
    )


def _empty_cell(term: str, labels: dict[str, str]) -> str:
    cell = listing([f"{name} '{label}'" for name, label in labels.items()])
    return (
        f"No row has {cell}, so the interaction {term} cannot be estimated. Remove it, merge "
        f"labels, or pool the combinations with (1 | {':'.join(labels)})."
    )


WORDS: dict[str, Callable[..., str]] = {
    "all censored": "Every value of {response} is censored on the same side, so none is "
    "known.".format,
    "one category": "Every row has {response} '{label}'; an ordinal response needs two "
    "categories or more.".format,
    "constant response": "{response} is {value:.12g} in every row, so there is nothing to "
    "explain.".format,
    "too few rows": lambda rows, coefficients: (
        f"There are too few rows ({rows:,}) for {counted(coefficients, 'coefficient')}. Add rows"
        + ", remove terms, or pool a column that names groups, as in (1 | id)" * (coefficients > 1)
        + "."
    ),
    "perfect fit": "The predictors give {response} exactly, which leaves no scatter to estimate. "
    "Was it calculated from them?".format,
    "constant predictor": "{term} is {value} in every row, so its effect cannot be "
    "estimated.".format,
    "lacks the reference": "No row has {column} '{label}', the reference that its other labels "
    "are compared with. The reference is the first label in 'categories'.".format,
    "label per row": "{column} has a different label in every row, so as a predictor it would "
    "explain everything. Remove it. An id that recurs goes in as (1 | {typed}); numbers go "
    "without their unit.".format,
    "one level": "The group {group} has the single level '{label}', so there is no spread between "
    "groups to estimate.".format,
    "group per row": "The group {group} has a level for each row, so its spread cannot be told "
    "from the rows' own. Remove that group term.".format,
    "predictor and group": "{group} is both a categorical predictor and a group, which leaves no "
    "spread between groups to estimate. Keep one of the two.".format,
    "same groups": "The groups {first} and {second} divide the rows in the same way, so their "
    "spreads cannot be told apart. Keep one of the two.".format,
    "too large": "The values of {term} are too large to compute with. Use another unit, or a "
    "logarithm.".format,
    "repeating columns": _repeating,
    "empty cell": _empty_cell,
}


def describe_obstacle(obstacle: Remark) -> str:
    return WORDS[obstacle.kind](**obstacle.facts)
