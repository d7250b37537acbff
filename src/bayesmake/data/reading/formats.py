"""Tell a file's format from its first bytes, within the limits on size."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from bayesmake.data.fetch import CHUNK_BYTES, MAX_FILE_BYTES, check_file_size
from bayesmake.data.reading.table import Request, Source
from bayesmake.data.reading.text import TextSource
from bayesmake.errors import UserError

GZIP, ZIP, XLS, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
ALWAYS_UNPACKED_BYTES = 250 * 10**6
MAX_PACKING_RATIO = 200
DAMAGE = (OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile, pa.ArrowException)


@contextmanager
def open_source(path: Path, name: str, request: Request) -> Iterator[Source]:
    try:
        check_file_size(path.stat().st_size, name)
        if _signature(path).startswith(GZIP):
            with TemporaryDirectory() as folder:
                yield _source(_gunzip(path, Path(folder, "data"), name), name, request)
        else:
            yield _source(path, name, request)
    except DAMAGE as error:
        raise UserError(f"{name} is damaged or cannot be read ({error}).") from None


def _source(path: Path, name: str, request: Request) -> Source:
    signature = _signature(path)
    if signature == PARQUET:
        from bayesmake.data.reading.parquet import ParquetSource

        return ParquetSource(path, name, request)
    if signature == ZIP:
        _check_zip(path, name)
    if signature in (ZIP, XLS):
        from bayesmake.data.reading.workbook import open_sheet

        return open_sheet(path, name, request)
    return TextSource(path, name, request)


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _gunzip(path: Path, target: Path, name: str) -> Path:
    with gzip.open(path) as packed, target.open("wb") as unpacked:
        while chunk := packed.read(CHUNK_BYTES):
            _check_unpacked_size(unpacked.tell() + len(chunk), path, name)
            unpacked.write(chunk)
    return target


def _check_zip(path: Path, name: str) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_unpacked_size(sum(part.file_size for part in archive.infolist()), path, name)
            # A part that is longer than it claims fails its checksum here.
            if part := archive.testzip():
                raise zipfile.BadZipFile(f"bad part {part}")
    except RuntimeError as error:  # encrypted, or packed by an unknown method
        raise zipfile.BadZipFile(error) from None


def _check_unpacked_size(size: int, packed: Path, name: str) -> None:
    plausible = max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed.stat().st_size)
    limit = min(plausible, MAX_FILE_BYTES)
    if size > limit:
        raise UserError(
            f"{name} unpacks to more than {limit / 1e6:,.0f} MB, the limit for a file of its size. "
            "Save it as plain CSV."
        )
