"""Computes the contrasts under every fit of an analysis."""

from bayesmake.runtime.inputs import the_fits
from bayesmake.runtime.job import Job, run
from bayesmake.summaries.contrasts import COLUMNS, contrast
from bayesmake.summaries.tables import stacked, write_table


def main(job: Job) -> None:
    wanted, interval, size = (job.settings[key] for key in ("contrasts", "interval", "draws"))
    parts = [contrast(fit, wanted, interval, size) for fit in the_fits(job)]
    write_table(job.output("table"), stacked(parts, COLUMNS))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
