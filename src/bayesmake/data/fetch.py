"""Copy a data file from a path or a URL, whole and verified or not at all."""

import gzip
import hashlib
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from bayesmake.data.sources import is_url, shown
from bayesmake.errors import UserError

MAX_FILE_BYTES = 4 * 10**9
CHUNK_BYTES = 2**20
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30
TRANSIENT_STATUSES = {408, 425, 429, 500, 502, 503, 504}
WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<[?!][^>]*>\s*)*<(!doctype html|html|head|body)[\s>]", re.IGNORECASE
)
LARGE_FILE_POINTERS = (b"version https://git-lfs", b"/annex/objects/")


class TransientError(Exception):
    """A failure that another attempt may not meet."""


def fetch(source: str, target: Path, *, sha256: str | None, retries: int, timeout: float) -> str:
    """Write `source` to `target` and return the SHA-256 of its bytes."""
    draft = target.with_name(f".{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        digest = _save_with_retries(source, draft, sha256, retries, timeout)
        if sha256 is not None and digest != sha256.lower():
            raise UserError(
                f"{shown(source)} has the checksum {digest}, but data.sha256 is {sha256}. "
                "If the file was meant to change, update data.sha256."
            )
        draft.replace(target)
    except OSError as error:
        raise UserError(f"Cannot copy {shown(source)}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()
    return digest


def _save_with_retries(
    source: str, target: Path, sha256: str | None, retries: int, timeout: float
) -> str:
    for attempt in range(retries + 1):
        if attempt:
            time.sleep(min(FIRST_PAUSE_SECONDS * 2 ** (attempt - 1), LONGEST_PAUSE_SECONDS))
        try:
            if is_url(source):
                return _download(source, target, sha256, timeout)
            return _save(_read(source), target, source)
        except TransientError as error:
            reason = str(error)
    tried = f"{retries + 1} times" if retries else "once"
    raise UserError(f"Cannot download {shown(source)} (tried {tried}): {reason}.")


def _save(chunks: Iterable[bytes], target: Path, name: str) -> str:
    digest = hashlib.sha256()
    with target.open("wb") as file:
        for chunk in chunks:
            check_file_size(file.tell() + len(chunk), name)
            digest.update(chunk)
            file.write(chunk)
    with target.open("rb") as file:
        opening = file.read(1024)
    if WEB_PAGE.match(opening):
        raise UserError(
            f"{name} is a web page (HTML), not data. "
            "Use the link to the raw file, one that needs no login."
        )
    if opening.startswith(LARGE_FILE_POINTERS):
        raise UserError(
            f"{name} is only a pointer to a file kept in Git LFS or git-annex. "
            "Get the file itself, as with `git lfs pull` or `git annex get`."
        )
    return digest.hexdigest()


def check_file_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB.")


def refuse_broken_link(path: Path) -> None:
    if path.is_symlink() and not path.exists():
        raise UserError(f"{path} is a link to {path.readlink()}, which does not exist.")


def _read(source: str) -> Iterator[bytes]:
    path = Path(source)
    refuse_broken_link(path)
    if not path.is_file():
        raise UserError(f"There is no file {source}. Paths are relative to the study's folder.")
    check_file_size(path.stat().st_size, source)
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def _download(url: str, target: Path, sha256: str | None, timeout: float) -> str:
    import requests  # slow to import, and most sources are local
    import urllib3

    # The library's own messages hold the whole URL, token included, so none is passed on.
    name = shown(url)
    try:
        with requests.get(
            url, headers={"Accept-Encoding": "gzip"}, stream=True, timeout=timeout
        ) as response:
            status = f"the server answered {response.status_code} {response.reason}"
            if response.status_code in TRANSIENT_STATUSES:
                raise TransientError(status)
            if response.status_code != 200:
                raise UserError(f"Cannot download {name}: {status}. Check data.source.")
            check_file_size(int(response.headers.get("Content-Length", 0)), name)
            is_packed = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
            body = response.raw.stream(CHUNK_BYTES, decode_content=not is_packed)
            digest = _save(body, target, name)
    except requests.exceptions.SSLError:
        raise UserError(f"Cannot download {name}: no trusted TLS connection was made.") from None
    except urllib3.exceptions.ProtocolError:
        raise TransientError("the download was cut short") from None
    except (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError) as error:
        if isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError):
            raise TransientError(f"timed out after {timeout:g} s (data.timeout)") from None
        raise TransientError("the connection to the server failed") from None
    except (requests.RequestException, ValueError) as error:
        raise UserError(
            f"Cannot download {name} ({type(error).__name__}). Check data.source."
        ) from None
    if not target.stat().st_size:
        raise TransientError("the server sent an empty file")
    # Servers say Content-Encoding both of a .gz file and of a file that they pack on the way.
    # Only the checksum tells which was meant.
    return _unpack(target, name) if is_packed and digest != (sha256 or "").lower() else digest


def _unpack(path: Path, name: str) -> str:
    packed = path.replace(path.with_name(f"{path.name}.gz"))
    try:
        with gzip.open(packed) as file:
            return _save(iter(partial(file.read, CHUNK_BYTES), b""), path, name)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise TransientError("the download was damaged") from None
    finally:
        packed.unlink()
