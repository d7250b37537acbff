"""Runs the workflow's scripts as forks of one Python that has already done their imports.

Importing SciPy, pandas and matplotlib takes several times longer than most jobs. Each job is
still a process of its own, running the very file that Snakemake wrote for it.
"""

import gc
import importlib
import marshal
import os
import runpy
import select
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bayesmake.resources import SCRIPTS

# What the scripts import only on first use, and what Snakemake's preamble imports.
PRELOADED = (
    "snakemake.iocontainers",
    "snakemake.logging",
    "scipy.stats",
    "scipy.optimize.elementwise",
)
GRACE_SECONDS = 2
LONGEST_SOCKET_PATH = 100


@contextmanager
def interpreter() -> Iterator[None]:
    """Within this, Snakemake starts scripts through a launcher that hands ours to the server."""
    with TemporaryDirectory(prefix="bayesmake") as folder:
        launcher, address, python = Path(folder, "python"), f"{folder}/socket", sys.executable
        client = [python, "-I", "-S", str(Path(__file__).with_name("warm_client.py"))]
        launcher.write_text(
            f'#!/bin/sh\nexec {shlex.join([*client, address, str(SCRIPTS)])} "$@"\n'
        )
        launcher.chmod(0o700)
        # Forking is safe only on Linux, and Snakemake does not quote the launcher's path.
        is_plain = shlex.quote(address) == address and len(address) < LONGEST_SOCKET_PATH
        if not (sys.platform == "linux" and is_plain and os.access(launcher, os.X_OK)):
            yield
            return
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen(1024)
            server = subprocess.Popen(
                [python, "-P", "-m", __name__, str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                process_group=0,
            )
        sys.executable = str(launcher)
        try:
            with server:
                yield
        finally:
            sys.executable = python


def serve(listener: socket.socket) -> None:
    """Until standard input closes, which it does however Snakemake ends."""
    gc.disable()
    prepared: set[str] = set()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        with connection, suppress(EOFError):
            _, streams, _, _ = socket.recv_fds(connection, 1, 3)
            name, script, folder, variables = marshal.load(connection.makefile("rb"))
            if name not in prepared:
                _import_for(name, is_first=not prepared)
                prepared.add(name)
            if os.fork() == 0:
                listener.close()
                os._exit(_run_job(connection, streams, script, folder, variables))
            for descriptor in streams:
                os.close(descriptor)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    with suppress(ChildProcessError):
        while os.wait():
            pass


def _import_for(script: str, is_first: bool) -> None:
    # If an import fails, the job will meet the same error and report it.
    with suppress(Exception):
        for module in PRELOADED if is_first else ():
            importlib.import_module(module)
        runpy.run_path(str(SCRIPTS / script))
    gc.freeze()


def _run_job(
    connection: socket.socket,
    streams: list[int],
    script: str,
    folder: str,
    variables: dict[str, str],
) -> int:
    def end_with_client() -> None:
        with suppress(OSError):
            connection.recv(1)
        os.killpg(0, signal.SIGINT)
        time.sleep(GRACE_SECONDS)
        os.killpg(0, signal.SIGKILL)

    status = 1
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for target, descriptor in enumerate(streams):
            os.dup2(descriptor, target)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        gc.enable()
        threading.Thread(target=end_with_client, daemon=True).start()
        runpy.run_path(script, run_name="__main__")
        status = 0
    except (SystemExit, KeyboardInterrupt):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(OSError, KeyboardInterrupt):
            sys.stdout.flush()
        with suppress(OSError, KeyboardInterrupt):
            connection.send(bytes([status]))
    return status


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # Tearing down the imports would keep the user waiting.
