"""Draws from one prior."""

from bayesmake.models.abilities import PriorRunsOnStan
from bayesmake.posterior.draws_file import write_draws
from bayesmake.posterior.prior import load_prior, save_prior
from bayesmake.runtime.fitting import the_case, the_stan_engine
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    case, size, sampled = the_case(job), job.settings["draws"], {}
    if isinstance(case.model, PriorRunsOnStan):
        groups = job.progress(range(len(case.sample.labels)), "groups")
        sampled = the_stan_engine(job).sample_prior(case, groups)
    save_prior(job.output("prior"), size, sampled)
    prior = load_prior(case, case.possible, job.output("prior")).with_size(size)
    write_draws(job.output("draws"), prior, case.possible.rows.labels, case.sample.has_groups)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
