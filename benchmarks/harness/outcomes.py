"""What a benchmark is given, and the rows that it gives back."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from formulas import Problem

MOST_ERRORS = 5
"""Standard errors between two answers; a benchmark may compare a thousand pairs."""

Row = dict[str, str]
"""Cells by their column's heading. A cell called "note" is printed below the table."""


@dataclass(frozen=True)
class Trial:
    folder: Path
    is_quick: bool
    repeats: int | None
    problems: dict[str, Problem]
    """Regressions that stand in for the simulated ones of these names."""

    def size(self, full: int, quick: int) -> int:
        return quick if self.is_quick else full

    def medians(self, *sides: Callable[[], float], usual_repeats: int = 1) -> list[float]:
        """The sides take turns, so that a drift in the machine's speed reaches them alike."""
        turns = range(self.repeats or self.size(usual_repeats, 1))
        rounds = [[side() for side in sides] for _ in turns]
        return [statistics.median(values) for values in zip(*rounds, strict=True)]


def figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def compared(
    work: str,
    ours: float,
    theirs: float,
    unit: str,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    objection: str = "",
    note: str = "",
) -> Row:
    """`at_least` bounds how many times faster we are, and `at_most` how many times dearer."""
    ratio = theirs / ours if at_least and unit == "s" else ours / theirs
    is_met = ratio >= at_least if at_least else ratio <= at_most
    return {
        "work": work,
        "ours": figure(ours, unit),
        "theirs": figure(theirs, unit),
        "ratio": f"{ratio:.2f}x {'the speed' if at_least else 'the cost'}",
        "target": f"at least {at_least:g}x" if at_least else f"at most {at_most:g}x",
        "met?": f"VOID: {objection}" if objection else "yes" if is_met else "no",
        "note": note,
    }


def disagreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> str:
    """Empty if the means, and any sds, agree within Monte Carlo error. Rows pair by index."""
    ours, theirs = ours.align(theirs, axis=0)
    error = np.hypot(ours["mcse_mean"], theirs["mcse_mean"])
    # The sd of a skewed posterior is known less well than its mean.
    for column, slack in (("mean", 1), ("sd", 2)):
        if column in ours:
            agrees = (ours[column] - theirs[column]).abs() <= slack * MOST_ERRORS * error
            if not agrees.all():
                at = agrees.idxmin()
                return f"{column} of {at}: {ours[column][at]:.5g} against {theirs[column][at]:.5g}"
    return ""
