"""Where a study keeps things, from its own folder."""

from pathlib import Path

RESULTS = Path("results")
LEDGER = RESULTS / ".ledger"
OUTDATED = RESULTS / ".outdated"
KEPT = RESULTS / ".kept"
STORE = RESULTS / ".store"

STATE = Path(".snakemake") / "bayesmake"
"""What only this copy of the study needs. Losing it loses no result."""
CHECKSUMS = STATE / "checksums"
ERRORS = STATE / "errors"
MOVES = STATE / "moves.jsonl"
FROZEN_CONFIG = STATE / "config.json"
FORCED_DOWNLOADS = STATE / "forced-downloads.json"
ALWAYS_NEW = STATE / "settings-changed"
