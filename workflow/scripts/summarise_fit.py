"""Summarises one fit."""

from bayesmake.posterior.archive import Archive
from bayesmake.posterior.estimates import summarise
from bayesmake.posterior.tables import write_table
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    table = summarise(the_fit(job), Archive(job.inputs("priors")), job.settings["interval"])
    write_table(job.output("table"), table)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
