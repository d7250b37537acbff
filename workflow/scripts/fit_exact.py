"""Computes one closed-form fit."""

from bayesmake.engines.exact import ExactEngine
from bayesmake.report.remarks import describe
from bayesmake.runtime.fitting import the_case
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    ExactEngine().fit(the_case(job)).save(job.output("fit"), describe)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
