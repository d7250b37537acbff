"""Fits each group until it has the bulk ESS asked for, and summarises it with ArviZ."""

import math
from multiprocessing import Pool

import arviz as az
import numpy as np
import pandas as pd
from plain_stan import sample_totals
from protocol import CHAINS, PARAMETERS, REQUEST

ESS_PER_DRAW = 0.8


def summarise(group: int, rows: pd.DataFrame, wanted_ess: float) -> pd.DataFrame:
    runs, reached = [], 0.0
    # A shortfall is topped up, so that no draw is wasted.
    while reached < wanted_ess:
        size = max(math.ceil((wanted_ess - reached) / ESS_PER_DRAW / CHAINS), 200)
        heads, feet = rows["heads"].to_numpy(), rows["feet"].to_numpy()
        runs.append(sample_totals(heads, feet, seed=100 * group + len(runs), iter_sampling=size))
        draws = {name: np.hstack([run[name] for run in runs]) for name in PARAMETERS}
        reached = min(az.ess(values) for values in draws.values())
    return az.summary(draws, round_to="none").assign(group=group)


if __name__ == "__main__":
    wanted = pd.read_csv("wanted.csv", index_col="group")["ess_bulk"]
    work = [
        (group, rows, wanted[group]) for group, rows in pd.read_csv("data.csv").groupby("group")
    ]
    with Pool(REQUEST["cores"]) as pool:
        pd.concat(pool.starmap(summarise, work, 1)).to_csv("theirs.csv", index_label="parameter")
