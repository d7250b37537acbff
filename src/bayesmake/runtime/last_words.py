"""What a run ends with: the answers and the report's path, then whatever went wrong."""

import json
from collections.abc import Iterator
from pathlib import Path

from bayesmake.runtime.job import ERRORS
from bayesmake.runtime.ledger import RESULTS, Ledger

ANSWERS = RESULTS / "answers.json"
REPORT = RESULTS / "report.html"
Jobs = set[tuple[str, ...]]
"""Each job that the targets need: its rule, then its wildcards' values."""


def last_words(jobs: Jobs, has_run: bool, ledger: Ledger) -> tuple[list[str], bool]:
    """The lines to print, and whether the targets rest on a fit that failed its gate."""
    lines, failures = [], []
    if ("write_report",) in jobs and all(_stands(path, ledger) for path in (ANSWERS, REPORT)):
        answers = json.loads(ANSWERS.read_bytes())
        lines = [*answers["lines"], f"Report: {REPORT.absolute()}"]
        if names := ", ".join(answers["failures"]):
            failures = [f"Error: there are no results for {names}; see above for why."]
    else:
        failures = list(_failed_fits(jobs, ledger))
    return [*lines, *failures, *(_job_errors() if has_run else [])], bool(failures)


def _stands(path: Path, ledger: Ledger) -> bool:
    """A run that stopped before it began has not set anything aside."""
    return path.exists() and ledger.is_current(str(path))


def _failed_fits(jobs: Jobs, ledger: Ledger) -> Iterator[str]:
    for _, analysis, prior, n in sorted(job for job in jobs if job[0] == "fit_stan"):
        path = RESULTS / analysis / "fits" / prior / f"n-{n}" / "stan" / "fit.json"
        groups = json.loads(path.read_bytes())["groups"] if _stands(path, ledger) else {}
        if failed := [group["reason"] for group in groups.values() if group["status"] == "failed"]:
            yield f"Error: a fit of '{analysis}' (prior {prior}, n {n}) failed: {failed[0]}"


def _job_errors() -> Iterator[str]:
    errors = {tuple(json.loads(file.read_bytes() or "[]")) for file in ERRORS.glob("*")}
    for analysis, text in sorted(filter(None, errors), key=str):
        yield f"Error in analysis '{analysis}': {text}" if analysis else f"Error: {text}"
