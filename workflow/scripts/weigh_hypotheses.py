"""Computes the hypotheses' probabilities under every fit of an analysis."""

from bayesmake.posterior.hypotheses import COLUMNS, Quantities, weigh_hypotheses
from bayesmake.posterior.tables import of_fit, read_table, stacked, write_table
from bayesmake.posterior.whole_numbers import weigher
from bayesmake.runtime.inputs import the_fits
from bayesmake.runtime.job import Job, run
from bayesmake.runtime.questions import the_quantities


def main(job: Job) -> None:
    texts, size = job.settings["hypotheses"], job.settings["draws"]
    own, parts = read_table(*job.inputs("own")), []
    is_asked = any(job.settings.get(key) for key in ("hypotheses", "truth", "published"))
    fits = the_fits(job) if is_asked else []
    quantities = the_quantities(job.settings, fits[0].case) if fits else Quantities()
    for fit in fits if texts else []:
        own_way = weigher(fit, of_fit(own, fit), size) if job.inputs("own") else None
        prior = fit.prior(job.inputs("priors"))
        parts.append(weigh_hypotheses(fit, texts, prior, size, own_way, quantities))
    write_table(job.output("table"), stacked(parts, COLUMNS))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
