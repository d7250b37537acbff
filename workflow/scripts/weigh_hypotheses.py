"""Computes the hypotheses' probabilities under every fit of an analysis."""

from bayesmake.posterior.hypotheses import COLUMNS, weigh_hypotheses
from bayesmake.posterior.tables import of_fit, read_table, stacked, write_table
from bayesmake.posterior.whole_numbers import weigher
from bayesmake.runtime.inputs import the_fits
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    texts, size = job.settings["hypotheses"], job.settings["draws"]
    own, parts = read_table(*job.inputs("own")), []
    for fit in the_fits(job) if texts else []:
        own_way = weigher(fit, of_fit(own, fit), size) if job.inputs("own") else None
        parts.append(weigh_hypotheses(fit, texts, fit.prior(job.inputs("priors")), size, own_way))
    write_table(job.output("table"), stacked(parts, COLUMNS))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
