"""Runs the workflow's scripts in Python processes that have already done their imports.

Importing SciPy, pandas and matplotlib takes several times longer than most jobs. Snakemake still
writes each job's script and waits for it; warm_client.py hands that file to warm_server.py.
"""

import functools
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from bayesmake.resources import SCRIPTS

LONGEST_SOCKET_PATH = 100
_cleanup = ExitStack()


@functools.cache
def start() -> Path | None:
    """Starts the server, once, and returns its stand-in for `python`; None where it cannot run."""
    folder = Path(tempfile.mkdtemp(prefix="bayesmake"))
    _cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    launcher, address = folder / "python", str(folder / "socket")
    client = [sys.executable, "-I", "-S", str(Path(__file__).with_name("warm_client.py"))]
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*client, address, str(SCRIPTS)])} "$@"\n')
    launcher.chmod(0o700)
    # Forking is safe only on Linux, and Snakemake does not quote the launcher's path.
    is_plain = shlex.quote(address) == address and len(address) < LONGEST_SOCKET_PATH
    if not (sys.platform == "linux" and is_plain and os.access(launcher, os.X_OK)):
        return None
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(1024)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "bayesmake.runtime.warm_server", str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            process_group=0,
        )
    _cleanup.callback(server.terminate)
    return launcher


def stop() -> None:
    _cleanup.close()
    start.cache_clear()
