import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bayesmake.data import fetch as fetching
from bayesmake.data.fetch import fetch
from bayesmake.errors import UserError

DATA = b"y\n1.5\n2.5\n"
DIGEST = hashlib.sha256(DATA).hexdigest()
PACKED = gzip.compress(DATA, mtime=0)


class Handler(BaseHTTPRequestHandler):
    """Plays the server's script, one step for each request."""

    def do_GET(self):
        step = self.server.script.pop(0)
        if step == "silent":
            self.server.finished.wait()
            return
        body = {"page": b"\n<!DOCTYPE html><html>Sign in</html>", "empty": b""}.get(step, DATA)
        self.send_response(step if isinstance(step, int) else 200)
        if step == "gzip":
            body = PACKED
            self.send_header("Content-Encoding", "gzip")
        length = {"cut": 99, "stall": 99, "huge": 10**12}.get(step, len(body))
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)
        if step == "stall":
            self.server.finished.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "FIRST_PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.finished = threading.Event()
        server.url = f"http://ann:secret@127.0.0.1:{server.server_port}/y.csv?token=secret"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


def test_transient_failures_are_retried(server, tmp_path):
    server.script = [503, "cut", 429, 200]
    assert fetch(server.url, tmp_path / "y", sha256=DIGEST, retries=3, timeout=5) == DIGEST
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [DATA]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([404], "answered 404 Not Found"),
        ([500, 500], r"tried 2 times\): the server answered 500"),
        (["cut", "cut"], "cut short"),
        (["silent", "stall"], "timed out after 0.3 s"),
        (["stall", "silent"], "timed out after 0.3 s"),
        (["page"], "web page"),
        (["empty", "empty"], "sent an empty file"),
        (["huge"], "limit of 4 GB"),
        ([200], f"checksum {DIGEST}, but data.sha256 is 000"),
    ],
)
def test_failure_names_its_cause_and_leaves_no_file(server, tmp_path, script, message):
    server.script = list(script)
    timeout = 0.3 if "silent" in script else 5
    with pytest.raises(UserError, match=message) as error:
        fetch(server.url, tmp_path / "y", sha256="0" * 64, retries=1, timeout=timeout)
    assert "/y.csv" in str(error.value)
    assert "secret" not in str(error.value)
    assert server.script == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("pinned", "saved"), [(PACKED, PACKED), (DATA, DATA), (None, DATA)])
def test_checksum_may_be_of_the_packed_or_the_unpacked_file(server, tmp_path, pinned, saved):
    server.script = ["gzip"]
    sha256 = pinned and hashlib.sha256(pinned).hexdigest()
    digest = fetch(server.url, tmp_path / "y", sha256=sha256, retries=0, timeout=5)
    assert digest == hashlib.sha256(saved).hexdigest()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]


def test_links_and_pointers_to_absent_files_are_named(tmp_path):
    (tmp_path / "link").symlink_to("moved.csv")
    (tmp_path / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    for name, message in [("link", "a link to moved.csv"), ("pointer", "Git LFS")]:
        with pytest.raises(UserError, match=message):
            fetch(str(tmp_path / name), tmp_path / "y", sha256=None, retries=0, timeout=1)


def test_local_file_is_copied(tmp_path):
    source, target = tmp_path / "y.csv", tmp_path / "new" / "y"
    source.write_bytes(DATA)
    assert fetch(str(source), target, sha256=DIGEST.upper(), retries=0, timeout=1) == DIGEST
    assert target.read_bytes() == DATA


@pytest.mark.parametrize("source", ["absent.csv", "."])
def test_path_that_is_no_file_is_refused(tmp_path, source):
    with pytest.raises(UserError, match="There is no file"):
        fetch(str(tmp_path / source), tmp_path / "y", sha256=None, retries=0, timeout=1)
    assert list(tmp_path.iterdir()) == []
