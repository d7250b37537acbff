"""Runs one shard of a fit's calibration."""

from bayesmake.checks.calibration import rank_replicates
from bayesmake.engines.exact import ExactEngine
from bayesmake.posterior.tables import write_table
from bayesmake.runtime.fitting import the_stan_engine
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    engine = the_stan_engine(job) if job.inputs("program") else ExactEngine()
    replicates = job.shard(job.settings["calibration"]["replicates"])
    counted = job.progress(replicates, "replicates of a shard")
    table = rank_replicates(the_fit(job), counted, engine, job.settings["interval"])
    write_table(job.output("table"), table)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
