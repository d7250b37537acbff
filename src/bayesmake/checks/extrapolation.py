"""Whether a regression's predictions stay within what its rows can tell."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.arrays import Array
from bayesmake.checks.findings import findings
from bayesmake.data.reading.header import folded
from bayesmake.models.regression.columns import CENSORING, RESPONSE
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.regression import predictions
from bayesmake.posterior.regression.scenarios import Scenarios
from bayesmake.posterior.tables import matching, stacked
from bayesmake.remarks import Remark, remark

Found = Iterator[tuple[str, float, str, Remark]]
"""Subject, value, status and facts."""


def check_predictions(fit: Fit, wanted: list[Scenarios], predicted: pd.DataFrame) -> pd.DataFrame:
    parts = []
    of_group = dict(list(predicted.groupby("group", sort=False)))
    for model in fit.model.groups() if of_group else ():
        assert isinstance(model, Regression)
        rows = of_group[model.label]
        found = [it for scenarios in wanted for it in _of_scenarios(model, scenarios)]
        found += _not_finite(model, wanted, rows)
        if wanted and all(status != "flagged" for _, _, status, _ in found):
            found.append(("", np.nan, "ok", remark("within range")))
        checks = {"censored_median": list(_of_medians(model, rows)), "extrapolation": found}
        for check in filter(checks.get, checks):
            subject, value, status, facts = map(list, zip(*checks[check], strict=True))
            parts.append(findings(fit, model.rows, check, subject, value, status, facts=facts))
    return stacked(parts, ["check", "subject", "value", "status", "facts"])


def _about(kind: str, scenarios: Scenarios, which: Array, **facts: Any) -> Remark:
    first = scenarios.names[int(which.argmax())]
    return remark(kind, name=first, table=scenarios.table, others=int(which.sum()) - 1, **facts)


def _of_scenarios(model: Regression, scenarios: Scenarios) -> Found:
    design, own = model.design, "" if scenarios.table else f"{scenarios.names[0]}: "
    for column in (it for it in design.predictors if it in scenarios.setting):
        values, low, high = scenarios.setting[column], *model.rows.extremes(column)
        if (is_outside := (values < low) | (values > high)).any():
            value = float(values[is_outside][0])
            facts = {"column": column, "value": value, "low": low[0], "high": high[0]}
            yield own + column, value, "flagged", _about("outside", scenarios, is_outside, **facts)
    if (is_lacking := predictions.lacks_category(model, scenarios)).any():
        yield own + "category", np.nan, "flagged", _about("lacking", scenarios, is_lacking)
    for term in (it for it in design.groups if all(map(scenarios.sets, it.columns))):
        if (is_new := predictions.fitted_positions(model, term, scenarios) < 0).any():
            label = predictions.group_labels(term, scenarios)[int(is_new.argmax())]
            facts = {"term": term.name, "label": label}
            yield own + term.name, np.nan, "note", _about("new group", scenarios, is_new, **facts)
    unused = [it for it in scenarios.header if folded(it) not in map(folded, design.predictors)]
    for column in scenarios.left_out(design) if scenarios.table else ():
        alike = get_close_matches(column, unused, n=1, cutoff=0.7)
        facts = {"table": scenarios.table, "column": column, "alike": "".join(alike)}
        yield column, np.nan, "flagged" if alike else "note", remark("averaged", **facts)


def _not_finite(model: Regression, wanted: list[Scenarios], rows: pd.DataFrame) -> Found:
    empty = rows.loc[rows["median"].isna(), "name"]
    for scenarios in wanted if len(empty) else ():
        is_empty = pd.Index(scenarios.names).isin(empty)
        if (is_empty := is_empty & ~predictions.lacks_category(model, scenarios)).any():
            subject = scenarios.table or scenarios.names[0]
            yield subject, np.nan, "flagged", _about("not finite", scenarios, is_empty)


def _of_medians(model: Regression, rows: pd.DataFrame) -> Found:
    for row in matching(rows, kind="median").itertuples():
        y, sides = model.rows[RESPONSE], model.rows[CENSORING]
        for side, record in ((1, y.max()), (-1, y.min())):
            if side * row.median > side * record and side in sides:
                facts = remark("beyond records", name=row.name, side=side, record=record)
                yield f"median of {row.name}", row.median, "flagged", facts
