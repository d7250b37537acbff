"""Cuts Snakemake's running commentary down to progress and to errors that nobody else explains."""

import logging
import time

from bayesmake.runtime.job import ERRORS

PROGRESS_SECONDS = 3


class Brief(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._last_progress: float | None = None
        self._errors = ERRORS

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "job_started" and self._last_progress is None:
            self._last_progress, self._errors = time.monotonic(), ERRORS.absolute()
        if self._last_progress is None:
            return record.levelno > logging.INFO or str(record.msg).startswith("Nothing to be")
        if event == "progress" and time.monotonic() > self._last_progress + PROGRESS_SECONDS:
            self._last_progress = time.monotonic()
            return True
        return record.levelno > logging.INFO and not any(self._errors.glob("*"))
