"""Draws from one closed-form fit."""

from bayesmake.posterior.draws_file import write_draws
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fit = the_fit(job)
    posterior = fit.posterior.with_size(job.settings["draws"])
    write_draws(job.output("draws"), posterior, fit.sample.labels, fit.case.sample.has_groups)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
