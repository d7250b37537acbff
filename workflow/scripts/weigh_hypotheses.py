"""Computes the hypotheses' probabilities under every fit of an analysis."""

from bayesmake.posterior.hypotheses import COLUMNS, weigh_hypotheses
from bayesmake.posterior.tables import of_fit, read_table, stacked, write_table
from bayesmake.runtime.inputs import the_fits
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    texts, size = job.settings["hypotheses"], job.settings["draws"]
    whole = read_table(*job.inputs("whole"))
    parts = [
        weigh_hypotheses(
            fit, texts, fit.prior_among(job.inputs("priors")), of_fit(whole, fit), size
        )
        for fit in (the_fits(job) if texts else [])
    ]
    write_table(job.output("table"), stacked(parts, COLUMNS))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
