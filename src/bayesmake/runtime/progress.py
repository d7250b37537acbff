"""Cuts Snakemake's running commentary down to progress and to errors that nobody else explains."""

import logging
import time

from bayesmake.resources import SCRIPTS
from bayesmake.runtime.folders import ERRORS

PROGRESS_SECONDS = 3


class ProgressFilter(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._last_progress: float | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "job_started" and self._last_progress is None:
            self._last_progress = time.monotonic()
        if self._last_progress is None:
            return record.levelno > logging.INFO or str(record.msg).startswith("Nothing to be")
        if event == "progress" and time.monotonic() > self._last_progress + PROGRESS_SECONDS:
            self._last_progress = time.monotonic()
            return True
        return record.levelno > logging.INFO and not _is_explained_later(record, event)


def _is_explained_later(record: logging.LogRecord, event: str) -> bool:
    """The run ends with its own jobs' errors, but not with those of a study's own rules."""
    if event == "job_error":
        is_ours = (SCRIPTS / f"{getattr(record, 'rule_name', '')}.py").exists()
        return is_ours and any(ERRORS.glob("*"))
    text = str(record.msg)
    is_exit_of_script = "CalledProcessError" in text and str(SCRIPTS.parent / "rules") in text
    return is_exit_of_script or text.startswith("Exiting because a job")
