"""The totals model in PyMC, sampled by nutpie with each of its mass matrices."""

from functools import partial

import nutpie
import pymc as pm
from protocol import CHAINS, PARAMETERS, REQUEST, Draws, counts, race, starting_point

heads, feet = counts()
with pm.Model() as model:
    cranes, turtles = pm.HalfFlat("cranes"), pm.HalfFlat("turtles")
    pm.Potential("total", pm.logp(pm.Normal.dist(REQUEST["total_mean"], 10), cranes + turtles))
    sigma_heads = pm.HalfStudentT("sigma_heads", nu=3, sigma=10)
    sigma_feet = pm.HalfStudentT("sigma_feet", nu=3, sigma=10)
    nu = pm.Truncated("nu", pm.Gamma.dist(2, 0.1), lower=2)
    pm.StudentT("heads", nu=nu, mu=cranes + turtles, sigma=sigma_heads, observed=heads)
    pm.StudentT("feet", nu=nu, mu=2 * cranes + 4 * turtles, sigma=sigma_feet, observed=feet)
compiled = nutpie.compile_pymc_model(
    model, initial_points=starting_point(heads, feet), jitter_rvs=set()
)
run = partial(nutpie.sample, compiled, cores=1, progress_bar=False, save_warmup=False)


def sample(is_low_rank: bool, seed: int) -> Draws:
    trace = run(
        draws=REQUEST["draws"],
        tune=REQUEST["warmup"],
        chains=CHAINS,
        seed=seed,
        low_rank_modified_mass_matrix=is_low_rank,
    )
    return {name: trace.posterior[name].to_numpy() for name in PARAMETERS}


run(draws=2, tune=2, chains=1, maxdepth=2)  # The first call still imports and compiles.
race({"nutpie (low rank)": partial(sample, True), "nutpie (diagonal)": partial(sample, False)})
