"""Computes one fit's posterior over whole counts."""

from bayesmake.posterior.tables import write_table
from bayesmake.posterior.whole_numbers import whole_numbers
from bayesmake.report.whole_numbers import SKIPPED
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fit = the_fit(job)
    groups = job.progress(range(len(fit.sample.labels)), "groups")
    table = whole_numbers(fit, groups, job.settings["interval"])
    if fit.sample.labels and table.empty:
        job.say(SKIPPED)
    write_table(job.output("table"), table)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
