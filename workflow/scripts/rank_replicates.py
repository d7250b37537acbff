"""Runs one shard of a fit's calibration."""

from bayesmake.checks.calibration import rank_replicates
from bayesmake.checks.refits import Refitter
from bayesmake.posterior.tables import write_table
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    refit = Refitter.of(job.inputs("program"), job.settings, job.say)
    replicates = job.shard(job.settings["calibration"]["replicates"])
    counted = job.progress(replicates, "replicates of a shard")
    table = rank_replicates(the_fit(job), counted, refit, job.settings["interval"])
    write_table(job.output("table"), table)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
