"""Joins one table of every fit of an analysis."""

from bayesmake.posterior.tables import join_files
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    join_files(job.output("table"), job.inputs("parts"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
