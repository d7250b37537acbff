"""Draws a figure by name and saves it, the same bytes every time."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.backends.backend_agg
import matplotlib.backends.backend_svg  # noqa: F401 - loaded once, before jobs are forked
import numpy as np
from matplotlib.figure import Figure

from bayesmake.errors import printable
from bayesmake.report.figures import (
    chains,
    checks,
    distributions,
    fitted,
    intervals,
    regression,
    style,
    whole_numbers,
)
from bayesmake.report.figures.figure_data import FigureData

MODULES = (distributions, fitted, intervals, whole_numbers, checks, chains, regression)


def draw(name: str, results: FigureData, path: Path, file_format: str) -> None:
    """An SVG carries its caption as its description, where the report finds it."""
    function: Callable[[FigureData], style.Drawn]
    function = next(vars(module)[name] for module in MODULES if name in vars(module))
    try:
        with np.errstate(all="ignore"):
            figure, caption = function(results)
        style.legend(figure)
    except style.NothingToDraw as why:
        figure, caption = Figure((style.WIDTH, 0.8)), ""
        figure.text(0.5, 0.5, textwrap.fill(printable(str(why)), 100), ha="center", va="center")
    metadata: dict[str, dict[str, Any]] = {
        "svg": {"Date": None, "Description": printable(caption) or None},
        "pdf": {"CreationDate": None},
        "png": {},
    }
    figure.savefig(path, format=file_format, metadata=metadata[file_format])
