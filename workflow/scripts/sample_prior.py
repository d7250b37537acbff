"""Draws from one prior."""

import functools

from bayesmake.engines.stan.sampler import Stan
from bayesmake.posterior.archive import Archive, write_archive
from bayesmake.posterior.draws_file import write_archived_draws
from bayesmake.posterior.prior import sample_priors
from bayesmake.runtime.inputs import the_case
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    case = the_case(job)
    stan = functools.cache(lambda: Stan(job.input("program"), job.threads, job.say))
    groups = job.progress(range(len(case.sample.labels)), "groups")
    write_archive(job.output("archive"), sample_priors(case, groups, job.settings, stan))
    write_archived_draws(job.output("draws"), Archive([job.output("archive")]), case.sample.labels)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
