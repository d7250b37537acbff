"""Gives the verdict on an analysis's calibration."""

from bayesmake.checks.calibration import judge_ranks
from bayesmake.posterior.tables import read_table, write_table
from bayesmake.report import findings
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    found = judge_ranks(read_table(*job.inputs("parts")))
    write_table(job.output("table"), findings.of_calibration(found))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
