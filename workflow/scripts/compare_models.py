"""Runs every comparison of the study."""

from itertools import groupby

from bayesmake.checks.comparison import COLUMNS, compare
from bayesmake.posterior.tables import stacked, write_table
from bayesmake.report.comparisons import with_messages
from bayesmake.runtime.inputs import the_named_fits
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    parts = [
        with_messages(compare(name, the_named_fits(job, list(of_one_size))))
        for name, fits in job.settings["comparisons"]
        for _, of_one_size in groupby(fits, lambda fit: fit["n"])
    ]
    write_table(job.output("table"), stacked(parts, COLUMNS))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
