"""Checks one fit."""

from bayesmake.checks.suite import check_fit
from bayesmake.posterior.tables import write_table
from bayesmake.report import findings
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fit = the_fit(job)
    groups = job.progress(range(len(fit.sample.labels)), "groups")
    found = check_fit(fit, fit.prior(job.inputs("priors")), groups)
    write_table(job.output("table"), findings.of_fit(found, fit.case.spec))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
