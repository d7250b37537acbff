"""Where a sample's rows came from, and how their file was read."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Remarks:
    """How a file was read, and what in it was passed over."""

    line_noun: str = "line"
    encoding: str | None = None
    title_lines: list[int] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)  # units, comments and notes, by line
    short_lines: list[int] = field(default_factory=list)  # the first and the last
    hidden_lines: list[int] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # % or a currency, by column
    likely_codes: dict[str, float] = field(default_factory=dict)  # that data.missing leaves in
    unmatched_conditions: dict[str, str] = field(default_factory=dict)  # of `censored`, by side


@dataclass(frozen=True)
class Reading:
    rows_read: int
    rows_excluded: int
    rows_missing: int
    first_missing_lines: list[int]
    remarks: Remarks


@dataclass(frozen=True)
class Origin:
    source: str = ""
    sha256: str = ""
    reading: Reading | None = None
    """None if the file is not a table."""


@dataclass(frozen=True)
class ProgramData:
    """A user's Stan program, and whatever its data file holds besides rows."""

    files: dict[str, str]
    inputs: dict[str, dict[str, Any]]
    """The type and dimensions of each data variable."""
    outputs: list[str]
    set_by_priors: list[str]
    values: dict[str, Any] | None = None
    """The variables of a Stan JSON file."""
    unused: list[str] = field(default_factory=list)
    size: int = 0
    """The number of rows that the JSON file has."""
