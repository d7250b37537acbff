"""What a run ends with: the answers and the report's path, then whatever went wrong."""

import json
from collections.abc import Iterator

from bayesmake.pipeline.job import ERRORS
from bayesmake.pipeline.ledger import RESULTS

ANSWERS = RESULTS / "answers.json"
REPORT = RESULTS / "report.html"
Jobs = set[tuple[str, ...]]
"""Each job that the targets need: its rule, then its wildcards' values."""


def last_words(jobs: Jobs, has_run: bool) -> tuple[list[str], bool]:
    """The lines to print, and whether the targets rest on a fit that failed its gate."""
    lines, failures = [], []
    if ("write_report",) in jobs and ANSWERS.exists() and REPORT.exists():
        answers = json.loads(ANSWERS.read_bytes())
        lines = [*answers["lines"], f"Report: {REPORT.absolute()}"]
        if names := ", ".join(answers["failures"]):
            failures = [f"Error: there are no results for {names}; see above for why."]
    else:
        failures = list(_failed_fits(jobs))
    return [*lines, *failures, *(_job_errors() if has_run else [])], bool(failures)


def _failed_fits(jobs: Jobs) -> Iterator[str]:
    for _, analysis, prior, n in sorted(job for job in jobs if job[0] == "fit_stan"):
        path = RESULTS / analysis / "fits" / prior / f"n-{n}" / "stan" / "fit.json"
        groups = json.loads(path.read_bytes())["groups"] if path.exists() else {}
        if failed := [group["reason"] for group in groups.values() if group["status"] == "failed"]:
            yield f"Error: a fit of '{analysis}' (prior {prior}, n {n}) failed: {failed[0]}"


def _job_errors() -> Iterator[str]:
    errors = {tuple(json.loads(file.read_bytes() or "[]")) for file in ERRORS.glob("*")}
    for analysis, text in sorted(filter(None, errors), key=str):
        yield f"Error in analysis '{analysis}': {text}" if analysis else f"Error: {text}"
