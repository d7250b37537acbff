"""Forecasts the width of an interval from one fit."""

from bayesmake.checks.forecast import forecast
from bayesmake.checks.refits import Refitter
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run
from bayesmake.summaries.tables import write_table


def main(job: Job) -> None:
    fit, refit = the_fit(job), Refitter.of(job.inputs("program"), job.settings, job.say)
    groups = job.progress(range(len(fit.sample.labels)), "groups")
    table = forecast(fit, groups, refit, job.settings["forecast"], job.settings["interval"])
    write_table(job.output("table"), table)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
