"""Time and memory of each feature, through the user's commands, at two sizes."""

import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import inputs
import pandas as pd
from inputs import NORMAL, events, grouped, measurements, regression, totals
from outcomes import Row, Trial, figure
from processes import Usage
from sides import bayesmake, configure, own_program, rebuild, write_study

Job = Callable[[Path, int], Usage]
"""Sets up a study of some size in an empty folder, then measures one command."""

KNOWN_VARIANCE = {"model": "normal_known_variance", "column": "y", "sigma": 7}
BINOMIAL = {"model": "binomial", "successes": "events", "trials": "trials"}
POISSON = {"model": "poisson", "column": "events", "exposure": "trials"}
ALL_PAIRS = {"by": ["group"], "contrasts": "pairs"}
STUDENT_T = {"model": "student_t", "column": "y"}
TOTALS = {"model": "student_t_totals", "kinds": inputs.GARDEN}
FOUR_KINDS = {
    "beetles": {"heads": 1, "feet": 6, "wings": 4},
    "cranes": {"heads": 1, "feet": 2, "wings": 2},
    "spiders": {"heads": 1, "feet": 8},
    "turtles": {"heads": 1, "feet": 4, "tails": 1},
}


class Feature(NamedTuple):
    usual_size: int
    unit: str
    job: Job


def _study(table: Callable[[int], pd.DataFrame], **analysis: Any) -> Job:
    return lambda folder, size: rebuild(write_study(folder, table(size), **analysis), memory=True)


def _in_groups(groups: int) -> pd.DataFrame:
    return grouped(measurements(30 * groups), groups)


def _four_totals(rows: int) -> pd.DataFrame:
    """Of 20 beetles, 30 cranes, 10 spiders and 25 turtles."""
    return totals(rows, heads=85, feet=360, wings=140, tails=25)


def _workbook(folder: Path, rows: int) -> Usage:
    measurements(rows).join(events(rows)).to_excel(folder / "data.xlsx", index=False)
    configure(folder, {"main": NORMAL | {"data": "data.xlsx"}})
    return rebuild(folder, memory=True)


def _comparison(folder: Path, rows: int) -> Usage:
    analyses = {"normal": NORMAL, "robust": STUDENT_T}
    configure(write_study(folder, measurements(rows)), analyses, comparisons={"tails": [*analyses]})
    return rebuild(folder, memory=True)


def _forecast(analysis: dict[str, Any]) -> Job:
    def job(folder: Path, rows: int) -> Usage:
        # About half the present width, at either size.
        forecast = {"parameter": "mu", "width": 14 / rows**0.5}
        return _study(measurements, **analysis, forecast=forecast)(folder, rows)

    return job


def _own_stan(folder: Path, sites: int) -> Usage:
    keys = own_program("multilevel_pointwise")
    return rebuild(write_study(folder, regression(20 * sites, sites), **keys), memory=True)


def _target(name: str, *built_first: str) -> Job:
    def job(folder: Path, analyses: int) -> Usage:
        write_study(folder, measurements(200))
        configure(folder, {f"analysis{index}": NORMAL for index in range(analyses)})
        rebuild(folder, *built_first)
        return bayesmake(folder, "run", name, memory=True)

    return job


def _init(folder: Path, rows: int) -> Usage:
    measurements(rows).to_csv(folder / "data.csv", index=False)
    return bayesmake(folder, "init", "study", "--data", "data.csv", "--column", "y", memory=True)


FEATURES = {
    "normal": Feature(10_000, "rows", _study(measurements, **NORMAL)),
    "normal-stan": Feature(10_000, "rows", _study(measurements, **NORMAL, engines=["stan"])),
    "known-variance": Feature(10_000, "rows", _study(measurements, **KNOWN_VARIANCE)),
    "binomial": Feature(10_000, "rows", _study(events, **BINOMIAL)),
    "poisson": Feature(10_000, "rows", _study(events, **POISSON)),
    "student-t": Feature(10_000, "rows", _study(measurements, **STUDENT_T)),
    "totals": Feature(1000, "rows", _study(totals, **TOTALS)),
    "four-kinds": Feature(40, "rows", _study(_four_totals, **TOTALS | {"kinds": FOUR_KINDS})),
    "workbook": Feature(10_000, "rows", _workbook),
    "contrasts": Feature(6, "groups, all pairs", _study(_in_groups, **NORMAL, **ALL_PAIRS)),
    "loo": Feature(2000, "rows", _comparison),
    "forecast-exact": Feature(200, "rows", _forecast(NORMAL)),
    "forecast-stan": Feature(200, "rows", _forecast(STUDENT_T)),
    "own-stan": Feature(50, "sites of 20 rows", _own_stan),
    "figures": Feature(2, "analyses", _target("figures", "summaries", "checks")),
    "report": Feature(2, "analyses", _target("report", "summaries", "checks", "figures")),
    "init": Feature(100_000, "rows", _init),
}


def growth(name: str, trial: Trial) -> list[Row]:
    size, unit, job = FEATURES[name]
    size = trial.size(size, min(size, 20))
    sizes = (size, size * trial.size(10, 2))
    runs: dict[int, list[Usage]] = {n: [] for n in sizes}
    for turn in range(trial.repeats or 1):
        for n in sizes:
            (folder := trial.folder / f"{n}-{turn}").mkdir()
            runs[n].append(job(folder, n))
    row = {"feature": name, "size": f"{sizes[0]:,} → {sizes[1]:,} {unit}"}
    for heading, field, symbol in (("time", "seconds", "s"), ("memory", "megabytes", "MB")):
        usual, large = (statistics.median(getattr(run, field) for run in runs[n]) for n in sizes)
        row[heading] = f"{figure(usual, symbol)} → {figure(large, symbol)}"
        row[f"{heading} growth"] = f"{large / usual:.1f}x"
    return [row]
