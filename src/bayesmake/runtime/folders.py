"""Where a study keeps things, from its own folder."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bayesmake.errors import UserError

RESULTS = Path("results")
LEDGER = RESULTS / ".ledger"
OUTDATED = RESULTS / ".outdated"
KEPT = RESULTS / ".kept"
STORE = RESULTS / ".store"
FITS = STORE / "fits"

STATE = Path(".snakemake") / "bayesmake"
"""What only this copy of the study needs. Losing it loses no result."""
CHECKSUMS = STATE / "checksums"
ERRORS = STATE / "errors"
MOVES = STATE / "moves.jsonl"
FROZEN_CONFIG = STATE / "config.json"
FORCED_DOWNLOADS = STATE / "forced-downloads.json"
ALWAYS_NEW = STATE / "settings-changed"


def locked_results() -> AbstractContextManager[Any]:
    if RESULTS.is_symlink() and not RESULTS.exists():
        raise UserError(f"{RESULTS} is a link to {RESULTS.readlink()}, which does not exist.")
    RESULTS.mkdir(exist_ok=True)
    try:
        # The system drops this lock when its holder dies, so there is never one to clear.
        return FileLock(RESULTS / ".lock", timeout=0).acquire()
    except Timeout:
        raise UserError("another run is working in this folder. Wait for it, or stop it.") from None
