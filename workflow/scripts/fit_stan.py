"""Gathers a Stan fit's shards, and keeps rejected draws apart from sound ones."""

from bayesmake.posterior.distributions import Outcome, Sampled
from bayesmake.posterior.draws_file import write_draws
from bayesmake.posterior.fit import Fit, load_fits
from bayesmake.report.remarks import describe
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    shards = load_fits(job.inputs("shards"), job.input("rows"))
    case, found = shards[0].case, {k: v for shard in shards for k, v in shard.outcomes.items()}
    outcomes, has_groups = {k: found[k] for k in case.sample.labels}, case.sample.has_groups
    Fit.sampled(case, outcomes).save(job.output("fit"), describe)
    write_draws(job.output("draws"), Sampled(outcomes), case.sample.labels, has_groups)
    if failed := {
        k: Outcome(chains=it.chains) for k, it in outcomes.items() if it.status == "failed"
    }:
        path = job.named_outputs["draws"].with_name("rejected_draws.parquet")
        write_draws(job.draft(path), Sampled(failed), list(failed), has_groups)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
