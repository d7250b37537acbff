"""Whatever undermines or qualifies an analysis's answer, in sentences."""

import functools
import itertools
from typing import NamedTuple

import pandas as pd

from bayesmake.checks.findings import COLUMNS
from bayesmake.numerals import counted, listing
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import matching, stacked
from bayesmake.report import findings, rows_used
from bayesmake.report.remarks import describe
from bayesmake.report.results import AnalysisResults

MOST_REMARKED_GROUPS = 1_000


def _where(analysis: AnalysisResults, rows: pd.DataFrame) -> str:
    """Names the prior, size and groups that these rows of a table concern, as far as need be."""
    first, fits, parts = rows.iloc[0], analysis.fits, []
    if len({fit.case.prior_name for fit in fits}) > 1:
        parts.append(f"prior '{first['prior']}'")
    if rows["sample_size"].nunique() < len({fit.case.sample_size for fit in fits}):
        parts.append(f"n = {', '.join(rows['sample_size'].unique())}")
    if set(rows["engine"]) != {fit.engine for fit in fits if fit.case.prior_name == first["prior"]}:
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
    is_hypothesis = flagged["subject"].isin(analysis.options.hypotheses)
    # A bend, a spread and a sway are different faults, with different remedies.
    kind = flagged["subject"].str.split().str[0].where(flagged["check"] == "residuals", "")
    is_empty = (flagged["check"] == "extrapolation") & flagged["value"].isna()
    kind = kind.mask(is_empty, "no prediction")
    kinds = [
        *flagged[is_hypothesis].groupby(["prior", "subject"], sort=False),
        *flagged[~is_hypothesis].groupby(["prior", "check", kind[~is_hypothesis]], sort=False),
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
        # The fit of the most rows gives the answer, so its figures are quoted.
        of_first = matching(rows, group=rows["group"].iloc[0])
        message = of_first["message"].iloc[of_first["n"].to_numpy().argmax()]
        found.append(f"{_where(analysis, rows)}{message}{also}")
    if "stan" in analysis.options.engines and (loosened := analysis.options.gate.loosened()):
        found.append(f"The gate was loosened: {'; '.join(loosened)}.")
    return found


def _is_sorted(checks: pd.DataFrame) -> pd.Series:
    return checks["message"].str.startswith(findings.SORTED)


class Badge(NamedTuple):
    status: str
    name: str
    text: str


@functools.cache
def coverage(analysis: AnalysisResults) -> Badge:
    """How much was checked against the data: a lack of flags must not claim more."""
    fits = analysis.answering
    checks = stacked((analysis.table("checks", fit) for fit in fits), COLUMNS)
    groups = checks["group"].nunique()
    fitting = matching(checks, check="posterior_predictive")
    in_order = matching(checks, check="independence")
    tested = set(fitting.loc[fitting["status"] != "skipped", "group"])
    ordered = set(in_order.loc[in_order["status"].isin(["ok", "flagged"]), "group"])
    if groups and len(tested) == groups:
        hidden = f" {findings.SORTED}" * any(_is_sorted(in_order))
        return Badge("ok", "Checked", f"No check found a problem.{hidden}")
    why = "".join(matching(fitting, status="skipped")["message"][-1:])
    if not tested | ordered:
        subject = "The sampler converged, but the" if fits and fits[0].engine == "stan" else "The"
        return Badge(
            "note", "Unchecked", f"{subject} model was not checked against the data. {why}"
        )
    if missing := groups - len(tested | ordered):
        text = f"{missing:,} of {groups:,} groups could not be checked against the data."
    else:
        where = f" in {groups - len(tested):,} of {groups:,} groups" * bool(tested)
        text = f"Only the independence of the rows could be tested{where}. {why}"
    return Badge("note", "Partly checked", text)


def gaps(analysis: AnalysisResults) -> list[str]:
    """What the terminal says of an analysis that was not wholly checked."""
    badge = coverage(analysis)
    return [badge.text] if analysis.answering and badge.status != "ok" else []


def _of_checks(analysis: AnalysisResults, fit: Fit) -> list[str]:
    """The notes of checks that qualify the answer itself."""
    noted = matching(analysis.table("checks", fit), status="note")
    leans = (noted["check"] == "prior_sensitivity") & noted["subject"].isin(fit.headline_parameters)
    return [
        (f"[{counted(rows['group'].nunique(), 'group')}] " * fit.sample.has_groups)
        + rows["message"].iloc[0]
        for rows in (noted[_is_sorted(noted)], noted[leans])
        if len(rows)
    ]


@functools.cache
def notes(analysis: AnalysisResults) -> list[str]:
    found = _of_status(analysis, "skipped", "Not fitted.") + rows_used.notes(analysis)
    if not analysis.answering:
        return found
    fit = analysis.answering[0]
    found += _of_checks(analysis, fit)
    found += analysis.supplement.notes(fit)
    if fit.engine == "stan":
        remarked: dict[str, list[str]] = {}
        for model in itertools.islice(fit.model.groups(), MOST_REMARKED_GROUPS):
            for about in model.remarks():
                remarked.setdefault(describe([about]), []).append(model.label)
        for remark, (label, *others) in remarked.items():
            more = f" and {len(others):,} more" * bool(others)
            found.append(f"[group {label}{more}] {remark}" if label else remark)
    return found
