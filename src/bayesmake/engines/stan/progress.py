"""Says how far a long run of the sampler has come, from the draws that it has written."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayesmake.numerals import counted

FIRST_SECONDS = 10.0


@contextmanager
def progress(folder: Path, settings: dict[str, Any], say: Callable[[str], None]) -> Iterator[None]:
    started, finished = time.monotonic(), threading.Event()
    read: Counter[Path] = Counter()
    draws: Counter[Path] = Counter()

    def watch() -> None:
        while not finished.wait(max(FIRST_SECONDS, (time.monotonic() - started) / 4)):
            for path in folder.glob("*.csv"):
                with path.open("rb") as file:
                    file.seek(read[path])
                    for line in (line for line in file if line.endswith(b"\n")):
                        read[path] += len(line)
                        draws[path] += not line.startswith((b"#", b"lp__"))
            warmup, chains = settings["iter_warmup"], settings["chains"]
            done = sum(warmup + count for count in draws.values() if count)
            share = done / (chains * (warmup + settings["iter_sampling"]))
            if 0 < share < 1:
                left = _duration((time.monotonic() - started) * (1 - share) / share)
                say(f"sampling is {share:.0%} done; about {left} to go.")

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _duration(seconds: float) -> str:
    if seconds < 100:
        return counted(5 * (1 + int(seconds / 5)), "second")
    return counted(round(seconds / 60), "minute")
