"""Joins the checks of every fit of an analysis, and adds those across priors."""

from bayesmake.checks.findings import COLUMNS
from bayesmake.checks.sensitivity import hypotheses_across_priors
from bayesmake.posterior.tables import read_table, stacked, write_table
from bayesmake.report import findings
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    checks = read_table(*job.inputs("parts"), *job.inputs("of_predictions"))
    across = hypotheses_across_priors(read_table(job.input("hypotheses")), checks)
    write_table(job.output("table"), stacked([checks, findings.across_priors(across)], COLUMNS))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
