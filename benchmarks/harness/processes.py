"""Runs a command, and measures its wall time and memory."""

import math
import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

CORES = sorted(os.sched_getaffinity(0))
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    output: str


def measure(
    command: list[str],
    folder: Path,
    *,
    variables: dict[str, str] | None = None,
    one_core: bool = False,
    memory: bool = False,
    limit: float = math.inf,
) -> Usage:
    """Memory is watched only on request, since watching takes some of the processor."""
    start, peak, output = time.perf_counter(), 0, None
    with subprocess.Popen(
        ["taskset", "--cpu-list", str(CORES[-1])] * one_core + command,
        cwd=folder,
        env=os.environ | (variables or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    ) as process:
        try:
            while output is None:
                if time.perf_counter() - start > limit:
                    raise TimeoutError
                peak = max(peak, _bytes_of_tree(process.pid)) if memory else 0
                with suppress(subprocess.TimeoutExpired):
                    output, _ = process.communicate(timeout=POLL_SECONDS)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise RuntimeError(f"exit status {process.returncode}:\n{output[-2000:]}")
    return Usage(time.perf_counter() - start, peak / 1e6, output)


def _bytes_of_tree(pid: int) -> int:
    """By PSS: forked jobs share most of their pages, which RSS would count once for each."""
    root, total = psutil.Process(pid), 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total
