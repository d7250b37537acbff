"""Fits a finished study's case again with other seeds. Prints CmdStan's share of the CPU time."""

import json
from pathlib import Path

from protocol import Draws, cpu_of_children, cpu_seconds, race

from bayesmake.data.sample import Sample
from bayesmake.posterior.case import Case
from bayesmake.runtime.fitting import the_stan_engine
from bayesmake.runtime.job import Job

ANALYSIS = Path("results/main")
(fit_file,), (program,) = ANALYSIS.glob("fits/*/*/stan/fit.json"), ANALYSIS.rglob("program.json")
settings = json.loads(fit_file.read_bytes())["settings"]
job = Job({"program": [program]}, {}, {"sampler": {}, "gate": {}})


def sample(seed: int) -> Draws:
    rows = Sample.load(ANALYSIS / "data/rows.arrow")
    fit = the_stan_engine(job).fit(Case.of(settings | {"seed": settings["seed"] + seed}, rows))
    if (outcome := fit.outcomes[""]).status != "ok":
        raise SystemExit(f"The fit failed: {outcome.remarks}")
    kinds = ("intercept", "b[", "sd[", "sigma")
    return {name: it for name, it in fit.draws("").elements.items() if name.startswith(kinds)}


sample(0)  # The store has this one, so it only does the imports.
before = cpu_of_children()
spent = race({"bayesmake": sample}, names=None, clock=cpu_seconds)
print((cpu_of_children() - before) / spent)
