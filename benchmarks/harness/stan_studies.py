"""Whole runs with Stan, against CmdStanPy and ArviZ on the same cores."""

import inputs
import numpy as np
import pandas as pd
from outcomes import Row, Trial, compared, disagreement
from processes import CORES
from sides import contender, own_program, peer_executable, posterior, rebuild, write_study

from bayesmake.config.sampling import Gate
from bayesmake.engines.stan.engine import REFIT_DRAWS_PER_CHAIN
from bayesmake.engines.stan.gate import MIN_BFMI, MOST_ATTEMPTS

ROWS = 40
LEAST_OWN_SECONDS = 30
TOTALS = {
    "model": "student_t_totals",
    "kinds": inputs.GARDEN,
    "priors": {"stated": inputs.PRIOR},
    "whole_numbers": False,
}
OURS = "Ours is all of `bayesmake run`, with its checks, figures and report."
LOOP = f"Theirs is a loop over the plain model in {len(CORES)} processes"


def _plain_model() -> dict[str, object]:
    executable = peer_executable("plain_totals")
    return {"executable": executable, "total_mean": inputs.TOTAL_MEAN, "warmup": 300}


def groups(trial: Trial) -> list[Row]:
    count, request, keys = trial.size(200, 3), _plain_model(), ["group", "parameter"]
    table = inputs.grouped(inputs.totals(ROWS * count), count)
    folder = write_study(trial.folder, table, **TOTALS, by=["group"])

    def loop() -> float:
        posterior(folder).groupby("group")["ess_bulk"].min().to_csv(folder / "wanted.csv")
        return contender("loop_groups", folder, request).seconds

    times = trial.medians(lambda: rebuild(folder).seconds, loop)
    theirs = pd.read_csv(folder / "theirs.csv", index_col=keys)
    objection = disagreement(posterior(folder).set_index(keys), theirs)
    note = f"{OURS} {LOOP}: each group drawn until it has our bulk ESS, then ArviZ's summary."
    return [
        compared(f"{count} Stan groups", *times, "s", at_least=3, objection=objection, note=note)
    ]


def calibration(trial: Trial) -> list[Row]:
    # The loop's replicates are independent and slow, so a part of them stands for all.
    count, looped = trial.size(1000, 20), trial.size(200, 6)
    folder = write_study(
        trial.folder, inputs.totals(ROWS), **TOTALS, calibration={"replicates": count}
    )
    request = _plain_model() | {
        "replicates": looped,
        "rows": ROWS,
        "draws": REFIT_DRAWS_PER_CHAIN,
        "attempts": MOST_ATTEMPTS,
        "gate": Gate().model_dump() | {"min_bfmi": MIN_BFMI},
    }

    def loop() -> float:
        usage = contender("loop_calibration", folder, request)
        return usage.seconds + float(usage.output.split()[-1]) * (count / looped - 1)

    times = trial.medians(lambda: rebuild(folder).seconds, loop)
    ours = pd.read_csv(folder / "results/main/calibration.csv", index_col="parameter")
    theirs = pd.read_csv(folder / "theirs.csv").groupby("parameter")["covered"]
    coverages = (
        pd.DataFrame({"mean": coverage, "mcse_mean": np.sqrt(0.95 * 0.05 / n)})
        for coverage, n in ((ours["coverage"], count), (theirs.mean(), looped))
    )
    note = (
        f"{OURS} {LOOP}: 4 chains of {REFIT_DRAWS_PER_CHAIN} draws, our gate computed by "
        f"ArviZ, and up to {MOST_ATTEMPTS} attempts. It is timed on {looped} replicates and, "
        "but for its "
        "start-up, scaled. Coverages are compared. Replicates that never passed: "
        f"{ours['failed'].max()} of our {count}, {looped - theirs.size().max()} of their {looped}."
    )
    work, objection = f"{count:,} calibration replicates", disagreement(*coverages)
    return [compared(work, *times, "s", at_least=3, objection=objection, note=note)]


def own_stan(trial: Trial) -> list[Row]:
    rows, sites = trial.size(100_000, 1000), trial.size(50, 10)
    folder = write_study(trial.folder, inputs.regression(rows, sites), **own_program("multilevel"))
    request = {"executable": peer_executable("multilevel")}
    times = trial.medians(
        lambda: rebuild(folder).seconds, lambda: contender("own_program", folder, request).seconds
    )
    theirs = pd.read_csv(folder / "theirs.csv", index_col="parameter")
    objection = disagreement(posterior(folder).set_index("parameter"), theirs)
    note = f"{OURS} Theirs is CmdStanPy's default sampling on the same cores, then ArviZ's summary."
    if times[1] < LEAST_OWN_SECONDS:
        note += (
            f" The target is meant for programs of {LEAST_OWN_SECONDS} s or more; this took less."
        )
    work = f"Own Stan program, {rows:,} rows"
    return [compared(work, *times, "s", at_most=1.15, objection=objection, note=note)]
