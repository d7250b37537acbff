"""Whatever undermines or qualifies an analysis's answer, in sentences."""

import functools

import pandas as pd

from bayesmake.numerals import counted, listing
from bayesmake.report import rows_used
from bayesmake.report.results import AnalysisResults
from bayesmake.summaries import whole_numbers
from bayesmake.summaries.tables import matching

MOST_REMARKED_GROUPS = 1_000


def _where(analysis: AnalysisResults, rows: pd.DataFrame) -> str:
    """Names the prior, size and groups that these rows of a table concern, as far as need be."""
    first, fits, parts = rows.iloc[0], analysis.fits, []
    if len({fit.case.prior_name for fit in fits}) > 1:
        parts.append(f"prior '{first['prior']}'")
    if rows["sample_size"].nunique() < len({fit.case.sample_size for fit in fits}):
        parts.append(f"n = {', '.join(rows['sample_size'].unique())}")
    if set(rows["engine"]) != {fit.engine for fit in fits}:
        parts.append(f"engine {first['engine']}")
    if first["group"]:
        others = rows["group"].nunique() - 1
        parts.append(f"group {first['group']}{f' and {others:,} more' if others else ''}")
    return f"[{'; '.join(parts)}] " if parts else ""


def _of_status(analysis: AnalysisResults, status: str, opening: str) -> list[str]:
    rows = matching(analysis.table("diagnostics"), status=status)
    return [
        f"{_where(analysis, some)}{opening} {some['reason'].iloc[0]}"
        for _, some in rows.groupby("prior", sort=False)
    ]


@functools.cache
def failures(analysis: AnalysisResults) -> list[str]:
    return _of_status(analysis, "failed", "The fit failed, so it gives no estimates:")


@functools.cache
def flags(analysis: AnalysisResults) -> list[str]:
    """One sentence for each prior and check; what bears on a hypothesis comes first."""
    flagged = matching(analysis.table("checks"), status="flagged")
    is_hypothesis = flagged["subject"].isin(analysis.question.hypotheses)
    kinds = [
        *flagged[is_hypothesis].groupby(["prior", "subject"], sort=False),
        *flagged[~is_hypothesis].groupby(["prior", "check"], sort=False),
    ]
    if len(calibration := analysis.table("calibration")):
        wrong = matching(calibration, status="flagged").assign(
            group="", subject=calibration["parameter"]
        )
        kinds += list(wrong.dropna(subset="prior").groupby("prior", sort=False))
    found = []
    for _, rows in kinds:
        others = list(rows["subject"].unique()[1:])
        named = others[:4] + [f"{len(others) - 4:,} more"] * (len(others) > 4)
        also = f" Also flagged: {listing(named)}." * bool(others)
        found.append(f"{_where(analysis, rows)}{rows['message'].iloc[0]}{also}")
    if "stan" in analysis.question.engines and (loosened := analysis.question.gate.loosened()):
        found.append(f"The gate was loosened: {'; '.join(loosened)}.")
    return found


def all_clear(analysis: AnalysisResults) -> str:
    """For an analysis with no flag: it must not claim more than was checked."""
    checks = analysis.table("checks")
    done = set(checks.loc[checks["status"] != "skipped", "check"])
    if "posterior_predictive" in done:
        return "No check found a problem."
    converged = "The sampler converged, but the" if analysis.fits[0].engine == "stan" else "The"
    return f"{converged} model was not checked against the data; the list of checks says why."


@functools.cache
def notes(analysis: AnalysisResults) -> list[str]:
    found = _of_status(analysis, "skipped", "Not fitted.") + rows_used.notes(analysis)
    if not analysis.answering:
        return found
    fit = analysis.answering[0]
    if analysis.family.whole_parameters():
        covered = analysis.table("integer_posterior", fit)["group"].nunique()
        if missing := len(fit.sample.labels) - covered:
            where = f"[{counted(missing, 'group')}] " * fit.sample.has_groups
            found.append(where + whole_numbers.SKIPPED)
    if fit.engine == "stan" and analysis.family.simulates:
        remarked: dict[str, list[str]] = {}
        for rows, _ in zip(fit.sample.groups(), range(MOST_REMARKED_GROUPS), strict=False):
            for remark in analysis.family.remarks(fit.case.prior, rows):
                remarked.setdefault(remark, []).append(rows.labels[0])
        for remark, (label, *others) in remarked.items():
            more = f" and {len(others):,} more" * bool(others)
            found.append(f"[group {label}{more}] {remark}" if label else remark)
    return found
