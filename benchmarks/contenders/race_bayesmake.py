"""What bayesmake does to get the draws of a fit's first attempt."""

import json
from pathlib import Path

from protocol import REQUEST, Draws, counts, race

from bayesmake.data.sample import Sample
from bayesmake.engines.stan.gate import DEFAULTS
from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.sampler import Stan
from bayesmake.models.student_t_totals import TotalsSpec

spec = TotalsSpec(kinds=REQUEST["kinds"])
prior = spec.Prior(**REQUEST["prior"])
heads, feet = counts()
snapshot = Path("program.json")
snapshot.write_text(json.dumps({"files": Program.read(spec.stan_program()).files}))
stan = Stan(snapshot, 1, print)


def sample(seed: int) -> Draws:
    problem = spec.bind(Sample.of(heads=heads, feet=feet), prior).stan_problem()
    return stan.sample(problem, DEFAULTS | problem.sampler, seed).draws.variables


race({"bayesmake": sample})
