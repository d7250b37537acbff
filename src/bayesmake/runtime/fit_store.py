"""The store of fits: each once, under a key made of whatever shapes its draws."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from bayesmake.runtime.checksums import sha256
from bayesmake.runtime.folders import FITS


@dataclass
class FitStore:
    """A key's folder holds one file, named by its SHA-256, so that damage shows."""

    folder: Path = FITS
    used: list[Path] = field(default_factory=list)

    def obtain(self, key: str, write: Callable[[Path], None]) -> Path:
        folder = self.folder / key
        folder.mkdir(parents=True, exist_ok=True)
        # Another job, or node, that wants the same fit waits for it. A kill releases the lock.
        with FileLock(folder / ".lock"):
            stored = next(filter(is_intact, folder.glob("*.h5")), None) or _add(folder, write)
        self.used.append(stored)
        return stored


def is_intact(path: Path) -> bool:
    return path.is_file() and sha256(path) == path.stem


def _add(folder: Path, write: Callable[[Path], None]) -> Path:
    draft = folder / ".new"
    try:
        write(draft)
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        for damaged in folder.glob("*.h5"):
            damaged.unlink()
        return draft.replace(folder / f"{sha256(draft)}.h5")
    finally:
        draft.unlink(missing_ok=True)
