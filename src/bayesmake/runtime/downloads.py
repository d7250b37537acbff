"""The store of downloads: every content that a URL has served, under the URL's checksum."""

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from bayesmake.runtime.checksums import sha256
from bayesmake.runtime.folders import STORE
from bayesmake.runtime.set_aside import keep


class Downloads:
    """Of one URL. Each file is named by its SHA-256, and `latest` holds the newest one's name."""

    def __init__(self, address: str) -> None:
        self._folder = STORE / "downloads" / address
        self._latest = self._folder / "latest"

    def obtain(
        self, download: Callable[[Path], object], wanted: str | None, *, is_forced: bool
    ) -> Path:
        """The stored file with the wanted checksum, or else the latest; downloaded if need be."""
        with self._lock():
            stored = None if is_forced else self._find(wanted or self._latest_name())
            return stored or self._add(download)

    def take_in(self, copy: Path) -> None:
        with self._lock():
            latest = self._latest_name()
            self._add(lambda target: shutil.copyfile(copy, target))
            if latest:
                self._name_latest(latest)

    def _lock(self) -> FileLock:
        self._folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self._folder / ".lock")

    def _latest_name(self) -> str:
        return self._latest.read_text().strip() if self._latest.exists() else ""

    def _name_latest(self, name: str) -> None:
        draft = self._folder / ".latest"
        draft.write_text(name)
        draft.replace(self._latest)

    def _find(self, checksum: str) -> Path | None:
        path = self._folder / checksum
        if path.is_file() and sha256(path) != checksum:
            keep(path)
        return path if path.is_file() else None

    def _add(self, write: Callable[[Path], object]) -> Path:
        draft = self._folder / ".new"
        write(draft)
        checksum = sha256(draft)
        stored = self._find(checksum) or draft.replace(self._folder / checksum)
        draft.unlink(missing_ok=True)
        self._name_latest(checksum)
        return stored
