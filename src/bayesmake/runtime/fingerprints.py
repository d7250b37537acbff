"""Checksums of data and code, so that an edit reruns the steps that it can affect."""

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from bayesmake.data.fetch import check_file_size, refuse_broken_link
from bayesmake.errors import UserError, did_you_mean
from bayesmake.resources import PACKAGE
from bayesmake.runtime.checksums import digest, sha256

LIBRARIES = {
    *("arviz_stats", "chardet", "cmdstanpy", "h5netcdf", "h5py", "jinja2", "matplotlib"),
    *("numpy", "pandas", "pyarrow", "python_calamine", "scipy", "xarray"),
}
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
installed_version = cache(version)


@cache
def of_data(path: Path) -> str:
    """Of the content: a replacement with an older timestamp is still a change."""
    refuse_broken_link(path)
    if not path.is_file():
        nearby = map(str, path.parent.glob("*"))
        raise UserError(
            f"there is no file {path}.{did_you_mean(str(path), nearby)} Paths start from the "
            f"study's folder, {Path.cwd()}."
        )
    check_file_size(path.stat().st_size, str(path))
    try:
        return sha256(path)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}.") from None


@cache
def of_code(*roots: Path) -> str:
    """Of these files, all that they import from bayesmake, and the libraries that those use."""
    seen, waiting, parts = set(roots), list(roots), set()
    while waiting:
        checksums, imports = _scan(waiting.pop())
        parts |= checksums
        waiting.extend(imports - seen)
        seen |= imports
    return digest(sorted(parts))


@cache
def _scan(path: Path) -> tuple[set[str], set[Path]]:
    # A module's templates are named after it: page.py, page.html, page.css.
    own = (path.with_suffix(suffix) for suffix in (".py", ".html", ".css"))
    checksums = {hashlib.sha256(file.read_bytes()).hexdigest() for file in own if file.exists()}
    imports = set()
    for parent, members, plain in _IMPORT.findall(path.read_text("utf-8")):
        top, *rest = (parent or plain).split(".")
        if top in LIBRARIES:
            checksums.add(f"{top} {installed_version(top)}")
        elif top == "bayesmake":
            imports |= _modules(PACKAGE.joinpath(*rest), members)
    return checksums, imports


@cache
def _modules(stem: Path, members: str) -> set[Path]:
    if not stem.is_dir():
        return {stem.with_suffix(".py")}
    inside = (stem / f"{member}.py" for member in re.findall(r"\w+", members))
    return {file if file.exists() else stem / "__init__.py" for file in inside}
