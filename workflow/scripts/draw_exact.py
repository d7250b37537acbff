"""Draws from one closed-form fit."""

from functools import partial

from bayesmake.posterior.draws_file import write_draws
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fit = the_fit(job)
    draws = partial(fit.draws, size=job.settings["draws"])
    write_draws(job.output("draws"), fit.sample.labels, draws, fit.case.sample.has_groups)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
