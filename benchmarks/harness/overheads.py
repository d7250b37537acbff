"""What the pipeline itself costs: rebuilds, a run with nothing to do, and large exact fits."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import numpy as np
from outcomes import Row, Trial, compared, figure
from processes import measure
from sides import bayesmake, contender, posterior, rebuild, write_study

from bayesmake.engines.stan.toolchain import locate


def warm_rebuild(trial: Trial) -> list[Row]:
    bayesmake(trial.folder, "init", ".")
    (seconds,) = trial.medians(lambda: rebuild(trial.folder).seconds, usual_repeats=3)
    return [
        {"work": "Full rebuild of the shipped study, models compiled", "ours": figure(seconds, "s")}
    ]


def cold_rebuild(trial: Trial) -> list[Row]:
    def with_empty_cache() -> float:
        with TemporaryDirectory() as cache:
            if (toolchain := locate()).is_managed:
                Path(cache, toolchain.prefix.name).symlink_to(toolchain.prefix)
            return rebuild(trial.folder, variables={"BAYESMAKE_CACHE": cache}).seconds

    bayesmake(trial.folder, "init", ".")
    (seconds,) = trial.medians(with_empty_cache)
    return [
        {
            "work": "Full rebuild of the shipped study, nothing compiled",
            "ours": figure(seconds, "s"),
        }
    ]


def nothing_to_do(trial: Trial) -> list[Row]:
    study, empty = trial.folder / "study", trial.folder
    (empty / "Snakefile").touch()
    bayesmake(empty, "init", study.name)
    rebuild(study)
    built = (study / "results/report.html").stat().st_mtime_ns
    times = trial.medians(
        lambda: bayesmake(study, "run").seconds,
        lambda: measure([sys.executable, "-m", "snakemake", "--cores", "all"], empty).seconds,
        usual_repeats=5,
    )
    objection = "" if (study / "results/report.html").stat().st_mtime_ns == built else "jobs ran"
    work = "Shipped study with nothing to do, against an empty Snakefile"
    return [compared(work, *times, "s", at_most=1.5, objection=objection)]


def _wrong_means(folder: Path, expected: object) -> str:
    """Under the reference prior, the posterior mean of mu is the mean of the rows."""
    found = posterior(folder).query("parameter == 'mu'").sort_values("group")["mean"]
    return "" if np.allclose(found, expected, rtol=1e-9) else "the means differ from pandas's"


def exact_groups(trial: Trial) -> list[Row]:
    count = trial.size(10_000, 100)
    table, small = (inputs.grouped(inputs.measurements(20 * n), n) for n in (count, 10))
    many = write_study(trial.folder / "many", table, **inputs.NORMAL, by=["group"])
    few = write_study(trial.folder / "few", small, **inputs.NORMAL, by=["group"])
    times = trial.medians(
        lambda: rebuild(many).seconds, lambda: rebuild(few).seconds, usual_repeats=3
    )
    objection = _wrong_means(many, table.groupby("group")["y"].mean())
    return [
        compared(f"{count:,} exact groups, against 10", *times, "s", at_most=3, objection=objection)
    ]


def many_rows(trial: Trial) -> list[Row]:
    rows = trial.size(10_000_000, 10_000)
    large = write_study(trial.folder / "large", inputs.measurements(rows), **inputs.NORMAL)
    small = write_study(trial.folder / "small", inputs.measurements(100), **inputs.NORMAL)
    whole, fixed, reading = trial.medians(
        lambda: rebuild(large).seconds,
        lambda: rebuild(small).seconds,
        lambda: float(contender("read_csv", large, {}).output.split()[-2]),
        usual_repeats=3,
    )
    ours, theirs = rebuild(large, memory=True), contender("read_csv", large, {}, memory=True)
    limit = {"at_most": 2, "objection": _wrong_means(large, float(theirs.output.split()[-1]))}
    note = (
        f"Ours is the whole run, {figure(whole, 's')}, less the fixed cost, {figure(fixed, 's')} "
        "on 100 rows. Theirs is the call alone. Memory is of whole processes, in separate runs."
    )
    work = f"{rows:,} rows, exact model, against pandas.read_csv"
    return [
        compared(f"{work}: time", max(whole - fixed, 0), reading, "s", **limit, note=note),
        compared(f"{work}: memory", ours.megabytes, theirs.megabytes, "MB", **limit),
    ]
