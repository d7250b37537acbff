"""Regressions from a formula, against Bambi with nutpie, rstanarm, lme4 and least squares."""

import json
import math
import re
import shutil
import statistics
from pathlib import Path
from typing import Any

import formulas
import numpy as np
import pandas as pd
from formulas import Problem
from outcomes import MOST_ERRORS, Row, Trial, compared, figure
from processes import CORES
from sampling import score
from sides import contender, posterior, r_contender, rebuild, write_study

MANY_ROWS = 5_000
RSTANARM_SECONDS = 60
ROOM_FOR_PRIORS = {"coefficient": 0.3, "spread": 0.6}
"""In posterior sds: each side has its own weak default priors, which move spreads the most."""
MOST_SD_RATIO = 1.35
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
COMPARED = r"intercept$|sigma$|b\[|sd\["

METHOD = (
    "ESS/s is the least bulk ESS of any coefficient or spread per CPU second on one core, with "
    "warm-up. Ours is all of `StanEngine.fit` with its set-up and gate, at our defaults. Bambi's "
    "is `nutpie.sample` alone, at the best of centred or not and diagonal or low-rank, with "
    "coefficients started at 0; it has no correlation between a group's effects. rstanarm has QR "
    "and adapt_delta 0.8. Each side has its default priors, but for Bambi's on log odds, which "
    "are widened to rstanarm's. So means must agree within Monte Carlo error and "
    f"{ROOM_FOR_PRIORS['coefficient']} posterior sds ({ROOM_FOR_PRIORS['spread']} for spreads)."
)
speeds: list[tuple[float, float, str]] = []
"""Ours, the best peer's and any objection, for each problem that has run."""


def against_samplers(name: str, trial: Trial) -> list[Row]:
    problem = trial.problems.get(name) or formulas.simulated(name)
    folder = _study(trial.folder, problem)
    rebuild(folder)  # It compiles the program, and leaves the rows that our contender reads.
    chains = 1 if len(problem.table) > MANY_ROWS else 4
    warmup, draws = trial.size(400, 200), trial.size(2000, 400)
    request = {
        "formula": problem.formula,
        "family": problem.family,
        "chains": chains,
        "warmup": warmup,
        "draws": draws,
        "least_runs": trial.repeats or 1,
        "least_seconds": trial.size(2, 0),
    }
    how = {"one_core": True, "variables": ONE_THREAD}
    share = float(contender("formula_bayesmake", folder, request, **how).output.split()[-1])
    contender("race_bambi", folder, request, **how)
    of_rstanarm = _race_rstanarm(folder, problem, request, how)

    scores = {path.name: score(path) for path in sorted(folder.glob("draws/*"))}
    our_speed, ours = scores.pop("bayesmake")
    best = max(scores, key=lambda peer: scores[peer][0])
    bambi = max((peer for peer in scores if peer != "rstanarm"), key=lambda peer: scores[peer][0])
    # A setting that lost may not have converged, which says nothing about our answer.
    checked = scores.keys() & {bambi, "rstanarm"}
    objection = "; ".join(
        f"{peer}: {why}" for peer in sorted(checked) if (why := _mismatch(ours, scores[peer][1]))
    )
    speeds.append((our_speed, scores[best][0], objection))
    each = ", ".join(f"{peer} {figure(speed, 'ESS/s')}" for peer, (speed, _) in scores.items())
    note = (
        f"`{problem.formula}`. CmdStan's processes alone: {figure(our_speed / share, 'ESS/s')}. "
        f"{each}. Bambi took {chains} × ({warmup} + {draws}) steps a run. {of_rstanarm}"
    )
    work = f"{problem.title}, {len(problem.table):,} rows"
    limit = {"at_least": 2, "objection": objection, "note": note}
    ess_per_draw = scores[bambi][1]["ess_bulk"].min() / (chains * draws)
    return [
        compared(f"{work}, against {best}", our_speed, scores[best][0], "ESS/s", **limit),
        _command_to_report(trial, work, request | {"setting": bambi}, ess_per_draw),
    ]


def overall() -> list[Row]:
    if not speeds:
        return []
    ours, theirs, objections = zip(*speeds, strict=True)
    work = f"Geometric mean of {len(speeds)} of the {len(formulas.SIMULATED)} regressions"
    means = map(statistics.geometric_mean, (ours, theirs))
    objection = "see its parts" if any(objections) else ""
    return [compared(work, *means, "ESS/s", at_least=5, objection=objection, note=METHOD)]


def _race_rstanarm(
    folder: Path, problem: Problem, request: dict[str, Any], how: dict[str, Any]
) -> str:
    """Leaves its draws beside the others', and returns what the note should say of it."""
    if not shutil.which("Rscript"):
        return "rstanarm is left out: R is not installed."
    chains, warmup, draws = request["chains"], request["warmup"], request["draws"]
    if is_short := "|" in problem.formula:
        chains, warmup, draws = min(chains, 2), warmup // 2, draws // 4
    arguments = problem.formula, problem.family, chains, warmup, draws
    steps = f"{'a short run of ' * is_short}{chains} × ({warmup} + {draws}) steps"
    try:
        usage = r_contender("race_rstanarm", folder, *arguments, limit=RSTANARM_SECONDS, **how)
    except TimeoutError:
        return f"rstanarm is left out: it did not finish {steps} in {RSTANARM_SECONDS} s."
    table = pd.read_csv(folder / "rstanarm.csv")
    found = {name: values.to_numpy().reshape(chains, -1) for name, values in table.items()}
    (folder / "draws/rstanarm").mkdir()
    np.savez(folder / "draws/rstanarm/1.npz", seconds=float(usage.output.split()[-1]), **found)
    return f"rstanarm took {steps}, once."


def _command_to_report(
    trial: Trial, work: str, request: dict[str, Any], ess_per_draw: float
) -> Row:
    folder, ours = trial.folder, _estimates(trial.folder)
    wanted = ours["ess_bulk"].min()
    draws = trial.size(max(math.ceil(wanted / ess_per_draw / 4), 100), 100)
    times = trial.medians(
        lambda: rebuild(folder).seconds,
        lambda: contender("bambi_script", folder, request | {"draws": draws}).seconds,
    )
    theirs = pd.read_csv(folder / "theirs.csv", index_col=0)
    note = (
        "Ours is all of `bayesmake run`, with its checks, figures and report, and has a least bulk "
        f"ESS of {wanted:,.0f}. Theirs is a script that fits with {request['setting']} on "
        f"{len(CORES)} cores and prints a summary. Its compile cache is warm, and its 4 × {draws} "
        f"draws, chosen for the same ESS, gave {theirs['ess_bulk'].min():,.0f}."
    )
    limit = {"at_least": 4, "objection": _mismatch(ours, theirs), "note": note}
    return compared(f"{work}: command to report", *times, "s", **limit)


def crossed_normal(trial: Trial) -> list[Row]:
    rows, students, teachers = (1500, 60, 25) if trial.is_quick else (73_000, 3_000, 1_100)
    problem, peaks = formulas.crossed_normal(rows, students, teachers), []
    folder = _study(trial.folder, problem)
    rebuild(_study(trial.folder / "compiling", formulas.simulated("intercepts")), "fits")

    def whole_run() -> float:
        usage = rebuild(folder, memory=True)
        peaks.append(usage.megabytes)
        return usage.seconds

    times = trial.medians(
        whole_run, lambda: float(r_contender("lmer", folder, problem.formula).output.split()[-1])
    )
    ours = _estimates(folder)
    objection = _mismatch(ours, pd.read_csv(folder / "theirs.csv", index_col=0))
    note = (
        f"Ours is the whole run on {len(CORES)} cores, slowed a little by watching its memory, "
        f"and has a least bulk ESS of {ours['ess_bulk'].min():,.0f}. Theirs is the call alone."
    )
    work = f"{problem.title}, {rows:,} rows, {students:,} + {teachers:,} levels"
    limit = {"at_most": 10, "objection": objection, "note": note}
    return [
        compared(f"{work}, against lme4::lmer", *times, "s", **limit),
        compared(f"{work}: memory, against 2 GB", max(peaks), 2000, "MB", at_most=1),
    ]


def million_rows(trial: Trial) -> list[Row]:
    rows, predictors = trial.size(1_000_000, 10_000), 20
    problem = formulas.linear(rows, predictors)
    large = _study(trial.folder / "large", problem)
    small = _study(trial.folder / "small", formulas.linear(100, predictors))
    whole, fixed, theirs = trial.medians(
        lambda: rebuild(large).seconds,
        lambda: rebuild(small).seconds,
        lambda: float(contender("least_squares", large, {}).output.split()[-1]),
        usual_repeats=3,
    )
    expected = pd.Series(json.loads((large / "theirs.json").read_bytes()))
    agrees = np.allclose(_estimates(large)["mean"][expected.index], expected, rtol=1e-7, atol=1e-9)
    note = (
        f"Ours is the whole run, {figure(whole, 's')}, less the fixed cost, {figure(fixed, 's')} "
        "on 100 rows. Theirs is the two calls alone."
    )
    work = f"{problem.title}, {rows:,} rows, {predictors} predictors, against read_csv and lstsq"
    limit = {"at_most": 3, "objection": "" if agrees else "the coefficients differ", "note": note}
    return [compared(work, max(whole - fixed, 0), theirs, "s", **limit)]


def _study(folder: Path, problem: Problem) -> Path:
    return write_study(folder, problem.table, formula=problem.formula, family=problem.family)


def _estimates(folder: Path) -> pd.DataFrame:
    table = posterior(folder).set_index("parameter")
    return table[table.index.str.match(COMPARED)]


def _mismatch(ours: pd.DataFrame, theirs: pd.DataFrame) -> str:
    """Empty if both have the same parameters and agree on them. A peer may lack some sds."""

    def plain(name: str) -> str:
        """b[arm=high], Bambi's b[arm[high]] and R's b[armhigh] are one coefficient."""
        return re.sub(r"\W", "", name)

    theirs = theirs.rename(index=plain)
    if strays := set(theirs.index) ^ set(map(plain, ours.index)):
        return f"only one side has {min(strays)}"
    for name, mine in ours.iterrows():
        other, is_spread = theirs.loc[plain(name)], name.startswith(("sd[", "sigma"))
        # Chains that have not mixed have errors so large that anything would agree with them.
        error = min(MOST_ERRORS * np.hypot(mine["mcse_mean"], other["mcse_mean"]), mine["sd"])
        room = ROOM_FOR_PRIORS["spread" if is_spread else "coefficient"] * mine["sd"]
        if not abs(mine["mean"] - other["mean"]) <= room + error:
            return f"mean of {name}: {mine['mean']:.5g} against {other['mean']:.5g}"
        if (
            abs(mine["sd"] - other["sd"])
            > (MOST_SD_RATIO - 1) * min(mine["sd"], other["sd"]) + error
        ):
            return f"sd of {name}: {mine['sd']:.5g} against {other['sd']:.5g}"
    return ""
