"""Summarises one fit."""

from bayesmake.posterior.estimates import summarise
from bayesmake.posterior.tables import write_table
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fit = the_fit(job)
    table = summarise(fit, fit.prior(job.inputs("priors")), job.settings["interval"])
    write_table(job.output("table"), table)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
