"""Samples one shard of a fit's groups with Stan."""

from bayesmake.report.remarks import describe
from bayesmake.runtime.fitting import the_case, the_stan_engine
from bayesmake.runtime.job import Job, run
from bayesmake.runtime.questions import refuse_before_sampling


def main(job: Job) -> None:
    case = the_case(job)
    refuse_before_sampling(case)
    groups = job.progress(job.shard(len(case.sample.labels)), "groups of a shard")
    the_stan_engine(job).fit(case, groups).save(job.output("shard"), describe)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
