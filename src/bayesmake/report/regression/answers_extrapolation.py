"""The messages of the checks `extrapolation` and `censored_median`."""

from typing import Any

import pandas as pd

from bayesmake.checks.findings import COLUMNS
from bayesmake.posterior.regression.predictions import ALL_ROWS
from bayesmake.posterior.tables import stacked
from bayesmake.remarks import Remark

WORDS = {
    "within range": "Every scenario lies within the range of the data.",
    "outside": "{who} sets {column} to {value:.12g}, outside the range of the data ({low:.12g} to "
    "{high:.12g}), so its prediction rests on the model's form alone.{more}",
    "lacking": "{who} sets a category that none of these rows has, so it has no prediction.{more}",
    "new group": "{who} sets {term} to '{label}', which these rows lack, so it counts as a new "
    "group.{more}",
    "not finite": "{who} has a prediction that is not always a finite number, so that is left "
    "empty.{more}",
    "averaged": "{table} has no column '{column}', so its predictions average over that.{hint}",
    "beyond records": "The median{of} lies {beyond} record ({record:.12g}), so it rests on the "
    "model's form, not on the data.",
}


def worded(found: pd.DataFrame) -> pd.DataFrame:
    return stacked([found.assign(message=list(map(_message, found["facts"])))], COLUMNS)


def _message(about: Remark) -> str:
    facts: dict[str, Any] = about.facts
    name, table, others = facts.get("name"), facts.get("table"), facts.get("others")
    return WORDS[about.kind].format(
        **facts,
        who=f"Row {name} of {table}" if table else f"The scenario '{name}'",
        more=f" The same goes for {others:,} more of its rows." if others else "",
        hint=f" If its '{facts['alike']}' is meant, rename that." if facts.get("alike") else "",
        of=f" of '{name}'" * (name != ALL_ROWS),
        beyond="beyond the last" if facts.get("side") == 1 else "below the lowest",
    )
