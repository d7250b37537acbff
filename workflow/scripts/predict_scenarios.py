"""Predicts each scenario from one regression, and checks how far that strays from the data."""

from bayesmake.checks.extrapolation import check_predictions
from bayesmake.posterior.regression.predictions import predict
from bayesmake.posterior.tables import write_table
from bayesmake.report.regression.answers_extrapolation import worded
from bayesmake.runtime.inputs import the_fit
from bayesmake.runtime.job import Job, run
from bayesmake.runtime.questions import the_scenarios


def main(job: Job) -> None:
    fit, settings = the_fit(job), job.settings
    scenarios = the_scenarios(settings, fit.case)
    groups = job.progress(range(len(fit.sample.labels)), "groups")
    table = predict(fit, scenarios, groups, settings["interval"], settings["draws"])
    write_table(job.output("table"), table)
    write_table(job.output("checks"), worded(check_predictions(fit, scenarios, table)))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
