"""Computes the contrasts under every fit of an analysis."""

from bayesmake.posterior.contrasts import COLUMNS, contrast
from bayesmake.posterior.tables import stacked, write_table
from bayesmake.runtime.inputs import the_fits
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    wanted, interval, size = (job.settings[key] for key in ("contrasts", "interval", "draws"))
    parts = [contrast(fit, wanted, interval, size) for fit in the_fits(job)]
    write_table(job.output("table"), stacked(parts, COLUMNS))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
