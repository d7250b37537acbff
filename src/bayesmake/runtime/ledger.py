"""A record, kept beside the results, of the settings and inputs that each file was made from.

Snakemake's own record is lost with .snakemake/, and says nothing of files that no target needs.
"""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

RESULTS = Path("results")
FOLDER = RESULTS / ".ledger"
OUTDATED = RESULTS / ".outdated"
Record = dict[str, Any]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _record_path(output: str) -> Path:
    return FOLDER / f"{digest(output)}.json"


def _read(path: Path) -> Record | None:
    # A record that a full disk or a kill cut short vouches for nothing.
    with suppress(FileNotFoundError, ValueError):
        record: Record = json.loads(path.read_bytes())
        return record
    return None


def key_of(output: str) -> str | None:
    return (_read(_record_path(output)) or {}).get("key")


def enter(output: Path, record: Record) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    _record_path(str(output)).write_text(json.dumps(record | {"output": str(output)}))


class Ledger:
    """The records as they are now, judged against today's settings."""

    def __init__(self, settings: Callable[[str, dict[str, str]], str | None]) -> None:
        self._settings = settings
        self._verdicts: dict[str, bool] = {}

    @cached_property
    def _records(self) -> dict[str, Record]:
        found = filter(None, map(_read, FOLDER.glob("*.json")))
        return {record["output"]: record for record in found}

    @cached_property
    def _outputs(self) -> dict[str, list[str]]:
        outputs: dict[str, list[str]] = {}
        for output, record in self._records.items():
            outputs.setdefault(digest([record["step"], record["wildcards"]]), []).append(output)
        return outputs

    def is_current(self, output: str) -> bool:
        if output not in self._verdicts:
            record = self._records.get(output)
            self._verdicts[output] = bool(
                record
                and record["key"]
                and record["settings"]
                == digest(self._settings(record["step"], record["wildcards"]))
                and all(
                    self.is_current(path) and self._records[path]["key"] == key
                    for path, key in record["inputs"].items()
                )
            )
        return self._verdicts[output]

    def vouches_for(self, step: str, wildcards: dict[str, str]) -> bool:
        outputs = self._outputs.get(digest([step, wildcards]), [])
        return bool(outputs) and all(map(self.is_current, outputs))

    def set_aside_outdated(self) -> list[Path]:
        """Moves, and never deletes; and moves only files that a job has written."""
        moved = []
        for output in [path for path in self._records if not self.is_current(path)]:
            path = Path(os.path.normpath(output))
            if path.is_relative_to(RESULTS) and path.is_file():
                target = OUTDATED / path.relative_to(RESULTS)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
                moved.append(path)
                with suppress(OSError):
                    os.removedirs(path.parent)
            _record_path(output).unlink()
        return moved
