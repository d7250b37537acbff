"""A record, kept beside the results, of each file's content and of what it was made from.

Snakemake's own record is lost with .snakemake/, and says nothing of files that no target needs.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from bayesmake.runtime.checksums import digest, sha256
from bayesmake.runtime.fit_store import is_intact
from bayesmake.runtime.folders import LEDGER, OUTDATED

Record = dict[str, Any]


def _record_path(output: Path) -> Path:
    # Records of files that were set aside are apart, since no run needs to read them all.
    folder = LEDGER / "outdated" if output.is_relative_to(OUTDATED) else LEDGER
    return folder / f"{digest(str(output))}.json"


def _read(path: Path) -> Record:
    # A record that a full disk or a kill cut short vouches for nothing.
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())
    return {}


def record_of(output: Path) -> Record:
    return _read(_record_path(output))


def enter(output: Path, record: Record) -> None:
    path = _record_path(output)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record | {"output": str(output)}))


def forget(output: Path) -> None:
    _record_path(output).unlink(missing_ok=True)


def is_foreign(path: Path, record: Record | None = None) -> bool:
    """Whether something is there that is not, byte for byte, what a job wrote."""
    if not os.path.lexists(path):
        return False
    recorded = (record or record_of(path)).get("sha256")
    return not (recorded and path.is_file() and sha256(path) == recorded)


class Ledger:
    """The records as they are now, judged against today's settings."""

    def __init__(self, settings: Callable[[str, dict[str, str]], str | None]) -> None:
        self._settings = settings
        # Each ledger remembers its own verdicts, and a later one looks afresh.
        self.is_current, self.is_edited = cache(self._is_current), cache(self._is_edited)

    @cached_property
    def records(self) -> dict[str, Record]:
        found = filter(None, map(_read, LEDGER.glob("*.json")))
        return {record["output"]: record for record in found}

    @cached_property
    def _outputs(self) -> dict[str, list[str]]:
        outputs: dict[str, list[str]] = {}
        for output, record in self.records.items():
            outputs.setdefault(digest([record["step"], record["wildcards"]]), []).append(output)
        return outputs

    def _is_current(self, output: str) -> bool:
        """Of what the job wrote. An edit since then has not reached anything made from it."""
        record = self.records.get(output, {})
        return (
            "sha256" in record
            and record["settings"] == digest(self._settings(record["step"], record["wildcards"]))
            and all(
                self.is_current(path) and self.records[path]["key"] == key
                for path, key in record["inputs"].items()
            )
        )

    def _is_edited(self, output: str) -> bool:
        return is_foreign(Path(output), self.records[output])

    def is_sound(self, output: str) -> bool:
        return self.is_current(output) and not self.is_edited(output)

    def vouches_for(self, step: str, wildcards: dict[str, str]) -> bool:
        outputs = self._outputs.get(digest([step, wildcards]), [])
        stored = {Path(file) for path in outputs for file in self.records[path].get("stored", [])}
        return bool(outputs) and all(map(self.is_sound, outputs)) and all(map(is_intact, stored))
