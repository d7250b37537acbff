"""Checked Bayesian estimates, figures and a report from one config file."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesmake.loading import StudyResults

__version__ = "0.2.0"


def load(folder: str | PathLike[str] = ".") -> "StudyResults":
    """The tables and fits that the last run of the study in this folder left."""
    from bayesmake.loading import StudyResults  # The command line needs none of its imports.

    return StudyResults.of(folder)
