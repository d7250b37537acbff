"""Samples one shard of a fit's groups with Stan."""

from bayesmake.fitting.archive import write_archive
from bayesmake.fitting.mcmc import sample_groups
from bayesmake.runtime.inputs import the_case
from bayesmake.runtime.job import Job, run
from bayesmake.stan.sampler import Stan


def main(job: Job) -> None:
    case, stan = the_case(job), Stan(job.input("program"), job.threads, job.say)
    groups = job.progress(job.shard(len(case.sample.labels)), "groups of a shard")
    write_archive(job.output("chains"), sample_groups(case, groups, stan, job.settings, job.say))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
