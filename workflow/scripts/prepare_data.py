"""Turns a fetched file into the rows that the model sees."""

import json

from bayesmake.data.prepare import prepare
from bayesmake.models import load_family
from bayesmake.numerals import counted
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    settings, family = job.settings, load_family(job.settings["model"])
    about = json.loads(job.input("receipt").read_bytes())
    about |= {"source": settings["source"], "where": settings["where"]}
    for program in job.inputs("program"):
        about["program"] = family.declared(json.loads(program.read_bytes()), settings["supplied"])
    sample = prepare(job.input("source"), family, about, settings["by"], settings["reading"])
    family.check_mapping(sample.group(0))
    if dropped := sample.about.get("rows_missing"):
        job.say(f"dropped {counted(dropped, 'row')} with a missing value.")
    sample.save(job.output("rows"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
