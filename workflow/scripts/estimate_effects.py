"""Estimates the effects of one regression's predictors."""

from bayesmake.posterior.regression.effects import estimate_effects
from bayesmake.posterior.tables import write_table
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fit = the_fit(job)
    groups = job.progress(range(len(fit.sample.labels)), "groups")
    write_table(job.output("table"), estimate_effects(fit, groups, job.settings["interval"]))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
