"""Simulation-based calibration, with each replicate held to bayesmake's gate.

Prints the seconds that the loop took.
"""

import time
from multiprocessing import Pool

import arviz as az
import numpy as np
import pandas as pd
from plain_stan import sample_totals
from protocol import PARAMETERS, REQUEST, Draws


def draw_truth(rng: np.random.Generator) -> list[float]:
    # Flat counts give their total S the density S * Normal(S | mean, sd).
    totals = rng.normal(REQUEST["total_mean"], 10, 1000).clip(0)
    total, share, nus = (
        rng.choice(totals, p=totals / totals.sum()),
        rng.random(),
        rng.gamma(2, 10, 20),
    )
    return [total * share, total * (1 - share), *10 * abs(rng.standard_t(3, 2)), nus[nus >= 2][0]]


def has_mixed(draws: Draws) -> bool:
    gate = REQUEST["gate"]
    return az.bfmi(draws["energy__"]).min() >= gate["min_bfmi"] and all(
        az.rhat(draws[name]) <= gate["max_rhat"]
        and min(az.ess(draws[name]), az.ess(draws[name], method="tail")) >= gate["min_ess"]
        for name in PARAMETERS
    )


def replicate(index: int) -> list[dict[str, object]]:
    """No rows if every attempt fails the gate."""
    rng = np.random.default_rng(index)
    truth = cranes, turtles, sigma_heads, sigma_feet, nu = draw_truth(rng)
    heads = cranes + turtles + sigma_heads * rng.standard_t(nu, REQUEST["rows"])
    feet = 2 * cranes + 4 * turtles + sigma_feet * rng.standard_t(nu, REQUEST["rows"])
    settings, smaller_steps = {"iter_sampling": REQUEST["draws"]}, iter((0.95, 0.99, 0.999))
    for _ in range(REQUEST["attempts"]):
        draws = sample_totals(heads, feet, seed=int(rng.integers(2**31)), **settings)
        if draws["divergent__"].sum() > REQUEST["gate"]["max_divergences"]:
            settings["adapt_delta"] = next(smaller_steps, 0.999)
        elif not has_mixed(draws):
            settings |= {"iter_sampling": 3 * settings["iter_sampling"], "iter_warmup": 1000}
        else:
            levels = {
                p: np.mean(draws[p] < value) for p, value in zip(PARAMETERS, truth, strict=True)
            }
            return [{"parameter": p, "covered": 0.025 <= q <= 0.975} for p, q in levels.items()]
    return []


if __name__ == "__main__":
    start = time.perf_counter()
    with Pool(REQUEST["cores"]) as pool:
        replicates = pool.map(replicate, range(REQUEST["replicates"]), 1)
    pd.DataFrame([row for rows in replicates for row in rows]).to_csv("theirs.csv", index=False)
    print(time.perf_counter() - start)
