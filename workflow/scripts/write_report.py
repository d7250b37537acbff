"""Writes the report, and the answers that end the run."""

import json

from bayesmake.report.answers import terminal_answers
from bayesmake.report.page import render
from bayesmake.report.results import load_results
from bayesmake.runtime.inputs import the_named_fits
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fits = the_named_fits(job, job.settings["fits"])
    tables = job.inputs("tables") + job.inputs("checks")
    results = load_results(job.input("provenance"), fits, tables, job.settings["figures"])
    job.output("report").write_text(render(results), "utf-8")
    job.output("answers").write_text(json.dumps(terminal_answers(results), indent=1))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
