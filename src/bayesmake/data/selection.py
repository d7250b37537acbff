"""What an analysis and its model ask of a data file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bayesmake.arrays import Array
from bayesmake.data.origin import Origin, ProgramData


class DataFile(NamedTuple):
    path: Path
    origin: Origin
    options: dict[str, Any]
    """Those of the config's `data` that concern reading."""
    where: dict[str, list[str]]
    by: list[str]
    program: ProgramData | None = None


class Columns(NamedTuple):
    """As in the reader's `Request`."""

    numbers: Sequence[str]
    labels: Sequence[str] = ()
    booleans: Sequence[str] = ()
    either: Sequence[str] = ()
    limits: Sequence[str] = ()
    counts: Sequence[str] = ()


class BadCells(NamedTuple):
    column: str
    rows: Array
    """True where the cell breaks the rule."""
    rule: str
