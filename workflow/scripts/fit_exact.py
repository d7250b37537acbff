"""Computes one closed-form fit."""

from bayesmake.engines.exact import fit_exactly
from bayesmake.runtime.inputs import the_case
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fit_exactly(the_case(job)).save(job.output("fit"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
