"""Stands in for `python script.py`: see warm.py. It runs once a job, so it imports little."""

import _socket
import marshal
import os
import sys


def main(address: str, scripts: str, *arguments: str) -> int:
    # Snakemake names its copy of fit.py something like tmp1a2b.fit.py.
    name = arguments[0].rpartition("/")[2].partition(".")[2] if len(arguments) == 1 else ""
    connection = _socket.socket(_socket.AF_UNIX)
    if name not in os.listdir(scripts) or connection.connect_ex(address):  # noqa: PTH208
        os.execv(sys.executable, [sys.executable, *arguments])
    streams = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in (0, 1, 2))
    connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    connection.sendall(marshal.dumps((arguments[0], os.getcwd(), dict(os.environ))))  # noqa: PTH109
    return (connection.recv(1) or b"\1")[0]


if __name__ == "__main__":
    try:
        os._exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        os._exit(130)
