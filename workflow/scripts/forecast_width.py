"""Forecasts the width of an interval from one fit."""

from bayesmake.checks.forecast import forecast
from bayesmake.posterior.tables import write_table
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fit = the_fit(job)
    groups = job.progress(range(len(fit.sample.labels)), "groups")
    table = forecast(fit, groups, job.settings["forecast"], job.settings["interval"])
    write_table(job.output("table"), table)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
