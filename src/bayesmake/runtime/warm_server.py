"""Imports what the scripts need, and forks a worker whenever a job finds none idle: see warm.py."""

import gc
import importlib
import marshal
import os
import resource
import runpy
import select
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from bayesmake.resources import SCRIPTS

# What the scripts import only on first use, and what Snakemake's preamble imports.
LATE_IMPORTS = (
    "bayesmake.data.prepare",
    "snakemake.iocontainers",
    "snakemake.logging",
    "scipy.optimize.elementwise",
)
GRACE_SECONDS = 2
RETIRE_ABOVE_KB = 400_000
"""A worker that a large job has made this big exits, which gives the memory back."""


def preload() -> None:
    gc.disable()
    # If an import fails, the job that needs it will meet the same error and report it.
    with suppress(Exception):
        for module in LATE_IMPORTS:
            importlib.import_module(module)
        for script in SCRIPTS.glob("*.py"):
            runpy.run_path(str(script))
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


def serve(listener: socket.socket) -> None:
    """Until standard input closes, which it does however Snakemake ends."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system reaps retired workers.
    idle: list[socket.socket] = []
    busy: list[socket.socket] = []
    process_groups: dict[socket.socket, int] = {}
    while sys.stdin not in (ready := select.select([listener, sys.stdin, *busy, *idle], [], [])[0]):
        idle = [channel for channel in idle if channel not in ready]  # The others were killed.
        for channel in [channel for channel in busy if channel in ready]:
            busy.remove(channel)
            if _is_ready_for_more(channel):
                idle.append(channel)
            else:
                with suppress(ProcessLookupError):  # A killed worker leaves its Stan running.
                    os.killpg(process_groups.pop(channel), signal.SIGKILL)
        if listener in ready:
            with listener.accept()[0] as connection:
                if not idle:
                    channel, process_groups[channel] = _fork([listener, connection, *busy])
                    idle.append(channel)
                busy.append(idle.pop())
                with suppress(OSError):
                    socket.send_fds(busy[-1], [b"."], [connection.fileno()])


def _is_ready_for_more(channel: socket.socket) -> bool:
    with suppress(ConnectionResetError):
        return bool(channel.recv(1))
    return False


def _fork(inherited: list[socket.socket]) -> tuple[socket.socket, int]:
    ours, theirs = socket.socketpair()
    if (worker := os.fork()) == 0:
        try:
            for unwanted in (ours, *inherited):
                unwanted.close()
            _work(theirs)
        finally:
            os._exit(0)
    theirs.close()
    return ours, worker


def _work(channel: socket.socket) -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    while descriptors := socket.recv_fds(channel, 1, 1)[1]:
        client, finished = socket.socket(fileno=descriptors[0]), threading.Event()
        client.set_inheritable(False)
        status = _run_job(client, finished)
        finished.set()
        is_fit = not status and resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < RETIRE_ABOVE_KB
        # The server hears first, so that the next job finds this worker idle.
        channel.send(b"." * is_fit)
        client.send(bytes([status]))
        if not is_fit:
            return


def _run_job(client: socket.socket, finished: threading.Event) -> int:
    def end_with_client() -> None:
        with suppress(OSError), client:
            client.recv(1)
        if not finished.is_set():
            os.killpg(0, signal.SIGINT)
            time.sleep(GRACE_SECONDS)
            os.killpg(0, signal.SIGKILL)

    for target, descriptor in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(descriptor, target)
        os.close(descriptor)
    with client.makefile("rb") as request:
        script, folder, variables = marshal.load(request)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    threading.Thread(target=end_with_client, daemon=True).start()
    search_path = list(sys.path)
    try:
        runpy.run_path(script, run_name="__main__")
        sys.stdout.flush()
    except (SystemExit, KeyboardInterrupt):
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    sys.path[:] = search_path
    return 0


if __name__ == "__main__":
    preload()
    inherited = socket.socket(fileno=int(sys.argv[1]))
    serve(inherited)
    # Snakemake was killed, or it would have removed the folder and ended this process itself.
    shutil.rmtree(Path(inherited.getsockname()).parent, ignore_errors=True)
    os._exit(0)  # Tearing down the imports would only take time.
