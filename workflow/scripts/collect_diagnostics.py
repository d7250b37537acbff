"""Tabulates how every fit of an analysis fared."""

from bayesmake.posterior.tables import stacked, write_table
from bayesmake.report.diagnostics import COLUMNS, diagnose
from bayesmake.runtime.inputs import the_fits
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    write_table(job.output("table"), stacked(map(diagnose, the_fits(job)), COLUMNS))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
