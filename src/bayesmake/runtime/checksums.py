"""Checksums of values and of files. A large file is read again only once it has been touched."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from bayesmake.runtime.folders import CHECKSUMS

SMALL_BYTES = 2**16
"""Reading a file of this size costs no more than looking up its checksum."""
COARSE_TICK, FINE_TICK = 2, 0.05
"""In seconds. A second write within one tick of a file system's clock leaves no trace."""


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def sha256(path: Path) -> str:
    status, memo = path.stat(), CHECKSUMS / digest(str(path))
    # A program can put the modification time back, but not the time of the last change.
    stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    tick = FINE_TICK if status.st_ctime_ns % 10**7 else COARSE_TICK
    is_remembered = status.st_size > SMALL_BYTES and time.time() > status.st_ctime + tick
    if is_remembered:
        with suppress(OSError, ValueError):
            known_stamp, known = json.loads(memo.read_bytes())
            if known_stamp == stamp:
                return known
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    # Only inside a study: `bayesmake.load` must leave no folder where it is called.
    if is_remembered and CHECKSUMS.parent.is_dir():
        with suppress(OSError):
            CHECKSUMS.mkdir(exist_ok=True)
            memo.write_text(json.dumps([stamp, found]))
    return found
