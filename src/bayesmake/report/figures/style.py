"""One look for every figure: colours that colour-blind readers tell apart, and a fixed layout."""

import math
import unicodedata
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayesmake.errors import printable

# Okabe and Ito's palette.
PRIOR, POSTERIOR, DATA, TRUTH, WARNING = "#E69F00", "#0072B2", "#555555", "#000000", "#D55E00"
CHAINS = ("#0072B2", "#56B4E9", "#009E73", "#CC79A7")
DASHES = ("-", "--", ":", "-.")
WIDTH = 7.2
INCHES_PER_LETTER = 0.075

_japanese = find_spec("matplotlib_fontja")
assert _japanese and _japanese.origin
font_manager.fontManager.addfont(Path(_japanese.origin).parent / "fonts" / "ipaexg.ttf")
matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "font.family": ["DejaVu Sans", "IPAexGothic", "sans-serif"],
        "font.size": 8.5,
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#888888",
        "axes.titlesize": 8.5,
        "axes.titley": 1.0,
        "axes.formatter.limits": (-4, 6),
        "axes.formatter.offset_threshold": 6,
        "xtick.color": "#888888",
        "ytick.color": "#888888",
        "xtick.labelcolor": "#222222",
        "ytick.labelcolor": "#222222",
        "lines.linewidth": 1.4,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "bayesmake",
        "pdf.fonttype": 42,
        "savefig.dpi": 144,
    }
)


class Drawn(NamedTuple):
    figure: Figure
    caption: str


class NothingToDraw(Exception):
    """Its message takes the figure's place, and the report leaves the figure out."""


def _letters(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def shortened(text: str, most: int = 30) -> str:
    """On one line, with the middle cut out if it is too long."""
    text = " ".join(printable(text).split())
    keep = min(len(text), most) // 2
    short = text
    while _letters(short) > most:
        short, keep = f"{text[:keep]}…{text[len(text) - keep :]}", keep - 1
    return short


def margin_for(labels: Sequence[str]) -> float:
    return 0.25 + INCHES_PER_LETTER * max(map(_letters, labels), default=0)


def panels(
    count: int, *, across: int = 3, height: float = 1.35, left: float = 0.3, gap: float = 0.3
) -> tuple[Figure, list[Axes]]:
    """Margins are fixed in inches: matplotlib's automatic layout would double the drawing time."""
    across = 2 if count == 4 and across == 3 else min(count, across)
    down = math.ceil(count / across)
    top, above, below = 0.3, 0.25, 0.6
    total = top + down * (above + height + below)
    width = (WIDTH - left - 0.3 - gap * (across - 1)) / across
    figure = Figure((WIDTH, total))
    axes = []
    for index in range(count):
        row, column = divmod(index, across)
        x, y = left + column * (width + gap), (down - 1 - row) * (above + height + below) + below
        panel = figure.add_axes((x / WIDTH, y / total, width / WIDTH, height / total))
        panel.xaxis.set_major_locator(MaxNLocator(max(3, int(1.3 * width)), steps=[1, 2, 5, 10]))
        panel.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.append(panel)
    return figure, axes


def label(axes: Axes, x: str = "", title: str = "", y: str = "") -> None:
    room = int(axes.get_position().width * WIDTH / INCHES_PER_LETTER) + 3
    inches = axes.figure.bbox.height / axes.figure.dpi
    axes.set_xlabel(shortened(x, room))
    axes.xaxis.set_label_coords(0.5, -0.27 / (axes.get_position().height * inches))
    axes.set_title(shortened(title, room))
    axes.set_ylabel(shortened(y))
    # Lower than usual, so that an offset such as +1e9 clears the axis's label.
    axes.xaxis.OFFSETTEXTPAD = 15


def without_heights(axes: Axes) -> None:
    """For densities, whose heights mean nothing to most readers."""
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)


def mark_truth(axes: Axes, value: float | None) -> None:
    if value is not None:
        axes.axvline(value, color=TRUTH, linestyle="--", linewidth=1, label="truth")


def legend(figure: Figure) -> None:
    """One row above the panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries = dict(zip(labels, handles, strict=True)) | entries
    if entries:
        room = int(WIDTH / INCHES_PER_LETTER / len(entries)) - 5
        names = [shortened(name, max(room, 8)) for name in entries]
        figure.legend(
            entries.values(), names, loc="upper center", ncols=len(names), columnspacing=1.2
        )
