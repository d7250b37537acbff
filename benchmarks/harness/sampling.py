"""Least bulk ESS per second on the totals model, against the best of three peers."""

from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from outcomes import Row, Trial, compared, disagreement, figure
from sides import contender, peer_executable

MANY_ROWS = 10_000
PATIENCE_SECONDS = 90


def ess_per_second(rows: int, target: float, trial: Trial, whole: bool = True) -> list[Row]:
    rows = trial.size(rows, min(rows, 100))
    inputs.totals(rows, whole).to_csv(trial.folder / "data.csv", index=False)
    warmup, draws = (150, 350) if rows > MANY_ROWS or trial.is_quick else (400, 2000)
    request = {
        "kinds": inputs.GARDEN,
        "prior": inputs.PRIOR,
        "total_mean": inputs.TOTAL_MEAN,
        "executable": peer_executable("plain_totals"),
        "warmup": warmup,
        "draws": draws,
        "least_runs": trial.repeats or 1,
        "least_seconds": trial.size(3, 0),
    }
    contender("race_bayesmake", trial.folder, request, one_core=True)
    limit, stopped = PATIENCE_SECONDS * request["least_runs"], ""
    for script in ("race_stan", "race_pymc", "race_numpyro"):
        try:
            contender(script, trial.folder, request, one_core=True, limit=limit)
        except TimeoutError:
            stopped += f" {script}.py was stopped after {limit} s; only its finished runs count."
    folders = sorted({run.parent for run in trial.folder.glob("draws/*/*.npz")})
    scores = {folder.name: score(folder) for folder in folders}
    our_speed, ours = scores.pop("bayesmake")
    if not scores:
        raise RuntimeError(f"no peer finished a run in {limit} s")
    best = max(scores, key=lambda name: scores[name][0])
    objections = {name: disagreement(ours, theirs) for name, (_, theirs) in scores.items()}
    speeds = ", ".join(f"{name} {figure(speed, 'ESS/s')}" for name, (speed, _) in scores.items())
    kind = "whole-number rows" if whole else "rows with no ties"
    return [
        compared(
            f"Totals model, {rows:,} {kind}, against {best}",
            our_speed,
            scores[best][0],
            "ESS/s",
            at_least=target,
            objection="; ".join(f"{name}: {why}" for name, why in objections.items() if why),
            note="Every side runs 4 chains pinned to one core, timed with warm-up and without "
            f"compilation. We use our defaults; peers take {warmup} warm-up steps and {draws} "
            f"draws from rough estimates. {speeds}.{stopped}",
        )
    ]


def score(folder: Path) -> tuple[float, pd.DataFrame]:
    """The speed over all of a sampler's runs, and the estimates of its first."""
    runs = [dict(np.load(file)) for file in sorted(folder.glob("*.npz"))]
    seconds = sum(float(run.pop("seconds")) for run in runs)
    ess = sum(min(array_stats.ess(v, method="bulk") for v in run.values()) for run in runs)
    estimates = {
        name: {
            "mean": v.mean(),
            "sd": v.std(),
            "mcse_mean": float(array_stats.mcse(v)),
            "ess_bulk": float(array_stats.ess(v, method="bulk")),
        }
        for name, v in runs[0].items()
    }
    return ess / seconds, pd.DataFrame(estimates).T
