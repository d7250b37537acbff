"""Records what the results were made from."""

import json

from bayesmake.report.provenance import provenance
from bayesmake.runtime.inputs import the_named_fits
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    fits = the_named_fits(job, job.settings["fits"])
    record = provenance(job.settings["config"], fits, job.inputs("programs"))
    job.output("provenance").write_text(json.dumps(record, indent=1, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    run(main, globals()["snakemake"])
