"""What a run ends with: the answers and the report's path, then whatever went wrong."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from bayesmake.errors import printable
from bayesmake.runtime.folders import ERRORS, RESULTS
from bayesmake.runtime.ledger import Ledger

ANSWERS = RESULTS / "answers.json"
REPORT = RESULTS / "report.html"
Jobs = set[tuple[str, ...]]
"""Each job that the targets need: its rule, then its wildcards' values."""


def show(lines: list[str]) -> None:
    if lines:
        sys.stderr.flush()
        text = printable("\n".join(["", *lines])).encode(sys.stdout.encoding, "replace")
        print(text.decode(sys.stdout.encoding), flush=True)


def answers(jobs: Jobs, ledger: Ledger) -> list[str]:
    if not _has_report(jobs, ledger):
        return []
    return [*json.loads(ANSWERS.read_bytes())["lines"], f"Report: {REPORT.absolute()}"]


def failures(jobs: Jobs, ledger: Ledger) -> list[str]:
    """Of the fits that the targets rest on, those that failed their gate."""
    if not _has_report(jobs, ledger):
        return list(_failed_fits(jobs, ledger))
    names = ", ".join(json.loads(ANSWERS.read_bytes())["failures"])
    return [f"Error: there are no results for {names}; see above for why."] if names else []


def _has_report(jobs: Jobs, ledger: Ledger) -> bool:
    return ("write_report",) in jobs and all(_stands(path, ledger) for path in (ANSWERS, REPORT))


def _stands(path: Path, ledger: Ledger) -> bool:
    return path.exists() and ledger.is_sound(str(path))


def _failed_fits(jobs: Jobs, ledger: Ledger) -> Iterator[str]:
    for _, analysis, prior, n in sorted(job for job in jobs if job[0] == "fit_stan"):
        path = RESULTS / analysis / "fits" / prior / f"n-{n}" / "stan" / "fit.json"
        groups = json.loads(path.read_bytes())["groups"] if _stands(path, ledger) else {}
        if failed := [group["reason"] for group in groups.values() if group["status"] == "failed"]:
            yield f"Error: a fit of '{analysis}' (prior {prior}, n {n}) failed: {failed[0]}"


def job_errors() -> list[str]:
    errors = {tuple(json.loads(file.read_bytes() or "[]")) for file in ERRORS.glob("*")}
    return [
        f"Error in analysis '{analysis}': {text}" if analysis else f"Error: {text}"
        for analysis, text in sorted(filter(None, errors), key=str)
    ]
