"""Compiles a Stan program into the cache, once its data are known to suit it."""

import json

from bayesmake.data.sample import Sample
from bayesmake.families import load_family
from bayesmake.pipeline.job import Job, run
from bayesmake.stan.compiler import executable
from bayesmake.stan.program import Program
from bayesmake.stan.toolchain import provide


def main(job: Job) -> None:
    for rows in job.inputs("rows"):
        family, first_group = load_family(job.settings["model"]), Sample.load(rows).group(0)
        for prior in job.settings["priors"]:
            family.stan_problem(prior and family.Prior(**prior), first_group)
    program = Program.load(job.input("program"))
    executable(program, provide(job.say), job.say)
    job.output("compiled").write_text(json.dumps({"sha256": program.checksum}))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
