"""The report's tables, as text: rounded for reading, and cut short where the CSV file goes on."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bayesmake.maths.hypothesis import parameter_named
from bayesmake.numerals import measured, percent, share
from bayesmake.posterior.tables import matching
from bayesmake.report.known_values import recomputed, truth_checks
from bayesmake.report.results import AnalysisResults

MOST_ROWS = 200
Cells = dict[str, str]
KEY_HEADINGS = {"prior": "Prior", "n": "Rows", "engine": "Engine", "group": "Group"}
STATISTICS = {
    "mean": "mean",
    "sd": "sd",
    "median": "median",
    "eti_low": "lower limit",
    "eti_high": "upper limit",
    "hdi_low": "HDI lower limit",
    "hdi_high": "HDI upper limit",
}


@dataclass(frozen=True)
class Table:
    caption: str
    headings: list[str]
    rows: list[list[str]]
    remainder: str = ""


def _table(caption: str, rows: Iterable[Cells], remainder: str = "") -> Table | None:
    """Columns that are empty throughout are left out."""
    if not (cells := list(rows)):
        return None
    headings = [h for h in dict.fromkeys(itertools.chain(*cells)) if any(r.get(h) for r in cells)]
    return Table(
        caption, headings, [[row.get(h, "") for h in headings] for row in cells], remainder
    )


def from_csv(
    caption: str,
    table: pd.DataFrame,
    file: str,
    cells: Callable[[Any], Cells],
    most: int = MOST_ROWS,
) -> Table | None:
    """Leads with those of prior, rows, engine and group that differ between the rows."""
    keys = [key for key in KEY_HEADINGS if table[key].nunique() > 1 or key == "group"]
    rows = (
        {KEY_HEADINGS[key]: str(getattr(row, key)) for key in keys} | cells(row)
        for row in table[:most].itertuples()
    )
    left = len(table) - most
    return _table(caption, rows, f"{left:,} more rows are in {file}.csv." if left > 0 else "")


def _plain(value: Any, form: str = "") -> str:
    """To three significant digits, unless a format is given."""
    if pd.isna(value):
        return ""
    return format(value, form) if form else measured(value, abs(value), 3)


def _spread(row: Any) -> float:
    return float(min((row.eti_high - row.eti_low) / 4, math.inf if pd.isna(row.sd) else row.sd))


def _interval(row: Any) -> Cells:
    low, high = (measured(end, _spread(row)) for end in (row.eti_low, row.eti_high))
    return {f"{share(row.interval)} interval": f"{low} to {high}"}


def _parameter(analysis: AnalysisResults, name: str) -> Cells:
    return {"Parameter": f"{name} ({unit})" if (unit := analysis.unit(name)) else name}


def _without_details(analysis: AnalysisResults, table: pd.DataFrame) -> pd.DataFrame:
    names = table.get("parameter", [])
    return table.loc[[not analysis.supplement.is_detail(name) for name in names]]


def estimates(analysis: AnalysisResults) -> Table | None:
    def cells(row: Any) -> Cells:
        figures = {k.title(): measured(getattr(row, k), _spread(row)) for k in ("mean", "median")}
        spread = {"SD": measured(row.sd, _spread(row))}
        figures |= spread | _interval(row) | analysis.supplement.ratio(row)
        return _parameter(analysis, row.parameter) | figures

    every = matching(analysis.of_leading("summary"), stage="posterior")
    table = _without_details(analysis, every)
    details = ", but for the groups' departures in summary.csv" * (len(table) < len(every))
    return from_csv(f"Posterior estimates{details}", table, "summary", cells)


def before_and_after(analysis: AnalysisResults) -> Table | None:
    def cells(row: Any) -> Cells:
        spread = _spread(row)
        hdi = [measured(end, spread) for end in (row.hdi_low, row.hdi_high)]
        return _parameter(analysis, row.parameter) | {
            "Stage": row.stage,
            "Mean": measured(row.mean, spread, 3),
            "Variance": _plain(row.sd**2),
            "SD": _plain(row.sd),
            "Shortest interval": " to ".join(hdi) if all(hdi) else "",
            "Bulk ESS": _plain(row.ess_bulk, ",.0f"),
            "R-hat": _plain(row.rhat, ".3f"),
        }

    caption = "Prior and posterior under every engine. A moment that does not exist is blank"
    return from_csv(
        caption, _without_details(analysis, analysis.table("summary")), "summary", cells
    )


def _factor(row: Any) -> str:
    return measured(row.bayes_factor, row.bayes_factor, 3 if row.basis == "closed form" else 2)


def hypotheses(analysis: AnalysisResults) -> Table | None:
    table = analysis.table("hypotheses")
    rows: dict[tuple[str, ...], Cells] = {}
    for row in table.itertuples():
        key = (row.hypothesis, row.sample_size, row.engine, row.group)
        if key in rows or len(rows) < MOST_ROWS:
            about = {"Hypothesis": row.hypothesis, "Group": row.group, "Rows": str(row.n)}
            cells = rows.setdefault(key, about | {"From": row.basis})
            extras = [
                f"{percent(row.prior_probability, 1e-3)} before" * pd.notna(row.prior_probability),
                f"Bayes factor {_factor(row)}" * pd.notna(row.bayes_factor),
            ]
            detail = f" ({'; '.join(filter(None, extras))})" * any(extras)
            cells[f"Prior '{row.prior}'"] = percent(row.probability, row.mcse) + detail
    remainder = "The rest is in hypotheses.csv." * (len(rows) == MOST_ROWS)
    return _table("Probability of each hypothesis, under each prior", rows.values(), remainder)


def contrasts(analysis: AnalysisResults) -> Table | None:
    def cells(row: Any) -> Cells:
        return {
            "Minus": row.minus,
            **_parameter(analysis, row.parameter),
            "Difference": measured(row.mean, _spread(row)),
            **_interval(row),
            "Probability positive": percent(row.probability_positive, row.mcse),
        }

    table = _without_details(analysis, analysis.table("contrasts"))
    return from_csv("Differences between groups", table, "contrasts", cells)


def truth(analysis: AnalysisResults) -> Table | None:
    def rows() -> Iterator[Cells]:
        for fit in reversed(analysis.leading):
            for check in truth_checks(analysis, fit):
                spread = 10 if check.basis else (check.high - check.low) / 4
                value, low, high = (measured(x, spread) for x in check[3:6])
                yield {
                    "Fit": analysis.name_of(fit),
                    "Group": check.group,
                    **_parameter(analysis, check.parameter),
                    "Truth": f"{check.truth:.12g}",
                    "Estimate": value,
                    "Interval": f"{low} to {high}",
                    "Inside": "yes" if check.is_inside else "no",
                    "From": check.basis,
                }
        for name in analysis.options.truth if analysis.answering else ():
            known = analysis.answering[0].parameters
            if parameter_named(name, known) not in known:
                yield {"Parameter": name, "Estimate": "the model has no such parameter"}

    return _table("Estimates against the truth", itertools.islice(rows(), MOST_ROWS))


def published(analysis: AnalysisResults) -> Table | None:
    def rows() -> Iterator[Cells]:
        for entry in analysis.options.published:
            fit, ours = recomputed(analysis, entry) or (None, None)
            theirs, mine = [], []
            for key, value in entry.figures().items():
                name = f"{STATISTICS[key]} " if key in STATISTICS else ""
                theirs.append(name + (f"{value:.12g}" if name else share(value)))
                if ours and name:
                    mine.append(name + measured(getattr(ours, key), _spread(ours), 3))
                elif ours:
                    mine.append(percent(ours.probability, ours.mcse))
            yield {
                "Fit": analysis.name_of(fit) if fit else "",
                "Group": entry.group or "",
                "Quantity": entry.parameter or f"P({entry.hypothesis})",
                "Published": "\n".join(theirs),
                "Recomputed": "\n".join(mine) or "no fit matches",
                "Note": entry.note or "",
            }

    return _table("Published figures beside the recomputed ones", rows())


def forecast(analysis: AnalysisResults) -> Table | None:
    def cells(row: Any) -> Cells:
        return {
            "Total rows": f"{row.total_n:,}",
            "Likely width": _plain(row.width_median),
            "95% of forecasts": f"{row.width_low:.3g} to {row.width_high:.3g}",
            "Chance of the target": percent(row.probability, 0.01) * (row.basis != "observed"),
            "Failed refits": str(row.failed or ""),
            "From": row.basis,
        }

    return from_csv("Interval width with more data", analysis.table("forecast"), "forecast", cells)


def checks(analysis: AnalysisResults) -> Table | None:
    def cells(row: Any) -> Cells:
        about = {"Check": row.check.replace("_", " "), "Of": row.subject}
        return about | {"Result": row.status, "Meaning": row.message}

    table = analysis.table("checks")
    is_first = table.index.isin(analysis.of_leading("checks").index)
    table = table[is_first | (table["check"] == "engine_agreement")]
    urgency = table["status"].map({"flagged": 0, "note": 1, "skipped": 2, "ok": 3})
    table = table.iloc[urgency.argsort(kind="stable")]
    return from_csv("Every check, the most urgent first", table, "checks", cells)


def diagnostics(analysis: AnalysisResults) -> Table | None:
    def cells(row: Any) -> Cells:
        return {
            "Result": row.status,
            "Attempts": str(row.attempts or ""),
            "Divergences": _plain(row.divergences, ".0f"),
            "Worst R-hat": _plain(row.max_rhat, ".3f"),
            "Least bulk ESS": _plain(row.min_ess_bulk, ",.0f"),
            "Least tail ESS": _plain(row.min_ess_tail, ",.0f"),
            "Reason": row.reason,
        }

    table = analysis.table("diagnostics")
    table = table[(table["engine"] == "stan") | (table["status"] != "ok")]
    table = table.iloc[(table["status"] == "ok").argsort(kind="stable")]
    return from_csv("How the fits fared at the gate", table, "diagnostics", cells)


def calibration(analysis: AnalysisResults) -> Table | None:
    def cells(row: Any) -> Cells:
        return {
            "Parameter": row.parameter,
            "Replicates": _plain(row.replicates, ",.0f"),
            "Failed": _plain(row.failed, ",.0f"),
            f"Truth inside the {share(row.interval)} interval": percent(row.coverage, 0.004),
            "Result": row.status,
            "Meaning": row.message,
        }

    return from_csv("Calibration", analysis.table("calibration"), "calibration", cells)


def comparisons(table: pd.DataFrame) -> Table | None:
    def cells(row: Any) -> Cells:
        return {
            "Comparison": row.comparison,
            "Analysis": row.analysis,
            "Score (elpd)": f"{row.elpd_loo:.1f} ± {row.se:.1f}" * pd.notna(row.se),
            "Behind the best": f"{abs(row.elpd_diff):.1f} ± {row.se_diff:.1f}" * (row.rank > 1),
            "Largest Pareto k": _plain(row.max_pareto_k, ".2f"),
            "Meaning": row.message,
        }

    caption = "How well each model predicts a row that it has not seen (PSIS-LOO; higher is better)"
    return from_csv(caption, table, "comparisons", cells)
