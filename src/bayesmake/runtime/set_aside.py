"""Takes files out of view. Only a job's own bytes are ever replaced; all else is kept for good."""

import itertools
import json
import os
import shutil
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from bayesmake.numerals import counted
from bayesmake.runtime import ledger
from bayesmake.runtime.folders import KEPT, MOVES, OUTDATED, RESULTS

MOST_NAMED = 10


def keep_if_foreign(path: Path) -> None:
    if ledger.is_foreign(path):
        keep(path)


def keep(path: Path, *, is_unverifiable: bool = False) -> None:
    first = KEPT / path.relative_to(RESULTS)
    numbered = (first.with_stem(f"{first.stem}.{number}") for number in itertools.count(2))
    target = next(p for p in itertools.chain([first], numbered) if not os.path.lexists(p))
    _move(path, target)
    # A file, since a job may be the mover, and a killed run leaves the telling to the next.
    MOVES.parent.mkdir(parents=True, exist_ok=True)
    with MOVES.open("a") as moves:
        print(json.dumps([str(path), str(target), is_unverifiable]), file=moves)


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)  # A folder under results/ may be a link to another disk.


def set_aside(records: ledger.Ledger, sources: Container[Path]) -> list[Path]:
    """Moves what is edited or out of date, unless the study reads it. Returns the latter."""
    outdated = []
    for output, record in records.records.items():
        path = Path(os.path.normpath(output))
        if records.is_sound(output) or path.resolve() in sources:
            continue
        if path.is_relative_to(RESULTS) and os.path.lexists(path):
            target = OUTDATED / path.relative_to(RESULTS)
            if records.is_edited(output) or target.resolve() in sources:
                keep(path, is_unverifiable="sha256" not in record)
            else:
                keep_if_foreign(target)
                ledger.enter(target, {"sha256": record["sha256"]})
                _move(path, target)
                outdated.append(path)
            with suppress(OSError):
                os.removedirs(path.parent)
        if not records.is_current(output):
            ledger.forget(Path(output))
    return outdated


def tell_moves() -> Iterator[str]:
    """Where files were kept since this was last asked."""
    moves = []
    with suppress(FileNotFoundError, ValueError):
        for line in MOVES.read_text().splitlines():
            moves.append(json.loads(line))
    named = [(path, target) for path, target, is_unverifiable in moves if not is_unverifiable]
    for path, target in named[:MOST_NAMED]:
        yield f"{path} was edited, or was not written by bayesmake. It is now {target}."
    if rest := named[MOST_NAMED:]:
        yield f"{KEPT} also has {counted(len(rest), 'more such file')}."
    if len(named) < len(moves):
        yield f"The results of an earlier version, with any edits to them, are now in {KEPT}."
    MOVES.unlink(missing_ok=True)
