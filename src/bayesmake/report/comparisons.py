"""The outcome of each model comparison, in sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from bayesmake.checks.comparison import COLUMNS, is_clearly_worse
from bayesmake.numerals import counted, listing
from bayesmake.posterior.tables import stacked
from bayesmake.report.remarks import describe
from bayesmake.report.results import Results

MOST_LISTED = 6


def with_messages(found: pd.DataFrame) -> pd.DataFrame:
    """comparisons.csv, from the scores."""

    def message(row: Any) -> str:
        if row.status == "refused":
            return describe(row.reason)
        if row.rank == 1:
            text = "Predicts best." if row.rivals else "The others could not be fitted."
        elif is_clearly_worse(row.elpd_diff, row.se_diff):
            text = f"Predicts clearly worse than {row.best}."
        else:
            text = f"The data do not clearly separate it from {row.best}."
        return text + (
            " Its score is unreliable, and probably too kind: it is swayed by "
            f"{counted(row.bad_pareto_k, 'row')} (Pareto k above {row.k_limit:.2f})."
        ) * bool(row.bad_pareto_k)

    return stacked([found.assign(message=list(map(message, found.itertuples())))], COLUMNS)


def comparison_answers(results: Results) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each comparison's name, sentences and cautions."""
    if results.comparisons.empty:
        return
    for name, table in results.comparisons.groupby("comparison", sort=False):
        has_priors = (table.groupby("analysis")["prior"].nunique() > 1).any()
        names = table["analysis"] + (" (" + table["prior"] + ")" if has_priors else "")
        table = table.assign(model=names, place=_places(table))
        scored = table[table["status"] != "refused"].groupby(["sample_size", "group"], sort=False)
        verdicts = [_verdict(list(rows.itertuples())) for _, rows in scored]
        doubts = [
            f"Refused: {row.message}"
            if row.status == "refused"
            else f"{row.place}{row.model}: {row.message}"
            for row in table[table["status"] != "ok"].itertuples()
        ]
        yield str(name), _first_few(verdicts), _first_few(list(dict.fromkeys(doubts)))


def _places(table: pd.DataFrame) -> list[str]:
    has_sizes = table["sample_size"].nunique() > 1
    parts = (
        [f"group {row.group}" * bool(row.group), f"n = {row.n}" * has_sizes]
        for row in table.itertuples()
    )
    return [f"[{'; '.join(filter(None, each))}] " * any(each) for each in parts]


def _verdict(ranked: list[Any]) -> str:
    best, *others = ranked
    worse = [row.model for row in others if is_clearly_worse(row.elpd_diff, row.se_diff)]
    close = [row.model for row in others if row.model not in worse]
    clauses = [f"{best.model} predicts clearly better than {listing(worse)}"] * bool(worse)
    clauses += [f"the data do not clearly separate {listing([best.model, *close])}"] * bool(close)
    text = "; ".join(clauses) or f"only {best.model} could be fitted"
    return f"{best.place}{text if worse else text[0].upper() + text[1:]}."


def _first_few(sentences: list[str]) -> list[str]:
    left = len(sentences) - MOST_LISTED
    return sentences[:MOST_LISTED] + [f"{left:,} more are in comparisons.csv."] * (left > 0)
