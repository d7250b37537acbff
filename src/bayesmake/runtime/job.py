"""What every script does around its `main`: logging, atomic outputs, the ledger, plain errors."""

import glob
import json
import os
import secrets
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeVar

from bayesmake.errors import UserError, printable
from bayesmake.runtime import ledger
from bayesmake.runtime.checksums import digest, sha256
from bayesmake.runtime.folders import ERRORS
from bayesmake.runtime.set_aside import keep_if_foreign

PROGRESS_SECONDS = 10
Item = TypeVar("Item")


@dataclass
class Job:
    named_inputs: dict[str, list[Path]]
    named_outputs: dict[str, Path]
    settings: dict[str, Any]
    wildcards: dict[str, str] = field(default_factory=dict)
    threads: int = 1
    terminal: TextIO | None = None
    stored: list[Path] = field(default_factory=list)
    """The files in the store that the outputs refer to."""
    _last_said: float = field(default_factory=time.monotonic)
    _drafts: dict[Path, Path] = field(default_factory=dict)

    def input(self, name: str) -> Path:
        return self.named_inputs[name][0]

    def inputs(self, name: str) -> list[Path]:
        return self.named_inputs.get(name, [])

    def output(self, name: str) -> Path:
        """Where to write; the file gets its real name only when the whole job has succeeded."""
        return self.draft(self.named_outputs[name])

    def draft(self, final: Path) -> Path:
        if final not in self._drafts:
            final.parent.mkdir(parents=True, exist_ok=True)
            for left_by_a_kill in final.parent.glob(f".{glob.escape(final.name)}.*.partial"):
                left_by_a_kill.unlink(missing_ok=True)
            self._drafts[final] = final.with_name(f".{final.name}.{secrets.token_hex(4)}.partial")
        return self._drafts[final]

    def complete(self, main: Callable[["Job"], None], record: ledger.Record | None = None) -> None:
        try:
            self._verify_inputs(record)
            main(self)
            self._verify_inputs(record)
            for final, draft in self._drafts.items():
                if record:
                    keep_if_foreign(final)
                    # The record comes first: it vouches only for a file with this checksum.
                    made = record | {"sha256": sha256(draft), "stored": list(map(str, self.stored))}
                    ledger.enter(final, made | {"key": digest(made)})
                draft.replace(final)
        finally:
            for draft in self._drafts.values():
                draft.unlink(missing_ok=True)

    def _verify_inputs(self, record: ledger.Record | None) -> None:
        for path in record["inputs"] if record else ():
            if ledger.is_foreign(Path(path)):
                raise UserError(f"{path} changed during the run, so it was not used. Run again.")

    @property
    def subject(self) -> str:
        names = [self.wildcards.get("analysis")]
        if "prior" in self.wildcards:
            names.append(f"(prior {self.wildcards['prior']}, n {self.wildcards['n']})")
        return " ".join(filter(None, names))

    def say(self, message: str) -> None:
        line = printable(f"{self.subject}: {message}" if self.subject else message)
        self._last_said = time.monotonic()
        for stream in filter(None, (sys.stdout, self.terminal)):
            print(line, file=stream, flush=True)

    def progress(self, items: Sequence[Item], noun: str) -> Iterator[Item]:
        for done, item in enumerate(items):
            if time.monotonic() > self._last_said + PROGRESS_SECONDS:
                self.say(f"{done:,} of {len(items):,} {noun} done.")
            yield item

    @contextmanager
    def heartbeat(self, step: str) -> Iterator[None]:
        """For a long step that has nothing to count."""
        started, finished = time.monotonic(), threading.Event()

        def beat() -> None:
            while not finished.wait(PROGRESS_SECONDS):
                elapsed = time.monotonic() - started
                if time.monotonic() - self._last_said > max(2.5 * PROGRESS_SECONDS, elapsed / 5):
                    self.say(f"{step} is still running, after {elapsed:.0f} s.")

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def shard(self, size: int) -> range:
        """This job's share of `size` things."""
        return range(int(self.wildcards["shard"]), size, self.settings["shards"])


def run(main: Callable[[Job], None], snakemake: Any) -> None:
    def paths(value: str | list[str]) -> list[Path]:
        return [Path(value)] if isinstance(value, str) else [Path(item) for item in value]

    settings, wildcards = snakemake.params.settings, dict(snakemake.wildcards.items())
    inputs = {name: paths(v) for name, v in snakemake.input.items() if name != "due"}
    outputs = {name: Path(value) for name, value in snakemake.output.items()}
    terminal = os.fdopen(os.dup(2), "w", errors="replace")
    job = Job(inputs, outputs, json.loads(settings), wildcards, snakemake.threads, terminal)
    error_file = ERRORS / digest([snakemake.rule, wildcards])
    record = {
        "step": snakemake.rule,
        "wildcards": wildcards,
        "settings": digest(settings),
        "inputs": {str(p): ledger.record_of(p).get("key") for ps in inputs.values() for p in ps},
    }

    def leave_error(message: str) -> None:
        ERRORS.mkdir(parents=True, exist_ok=True)
        error_file.write_text(json.dumps([wildcards.get("analysis"), message]))

    try:
        # A job that is killed cannot say so afterwards.
        leave_error(f"{snakemake.rule} was stopped. If not by you, it may have run out of memory.")
        with Path(snakemake.log[0]).open("w") as log:
            for descriptor in (1, 2):
                os.dup2(log.fileno(), descriptor)
        with job.heartbeat(snakemake.rule):
            job.complete(main, record)
        error_file.unlink(missing_ok=True)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        message = str(error)
        if not isinstance(error, UserError):
            cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
            message = f"{snakemake.rule} failed: {cause[:300]}. Details: {snakemake.log[0]}"
        # The run repeats this at its end. If the disk is full, only the terminal is left.
        try:
            print(message if isinstance(error, UserError) else traceback.format_exc(), flush=True)
            leave_error(message)
        except OSError:
            with suppress(OSError):
                print(printable(message), file=terminal, flush=True)
        sys.exit(1)
