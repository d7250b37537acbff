"""Samples one shard of a fit's groups with Stan."""

from bayesmake.engines.stan.engine import sample_groups
from bayesmake.engines.stan.sampler import Stan
from bayesmake.posterior.archive import write_archive
from bayesmake.runtime.inputs import the_case
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    case, stan = the_case(job), Stan(job.input("program"), job.threads, job.say)
    groups = job.progress(job.shard(len(case.sample.labels)), "groups of a shard")
    write_archive(job.output("chains"), sample_groups(case, groups, stan, job.settings, job.say))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
