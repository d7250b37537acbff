"""Turns a fetched file into the rows that the model sees."""

import json

from bayesmake.data.origin import Origin, ProgramData
from bayesmake.data.selection import DataFile
from bayesmake.models import load_spec
from bayesmake.numerals import counted
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    settings, program = job.settings, None
    origin = Origin(settings["source"], json.loads(job.input("receipt").read_bytes())["sha256"])
    for path in job.inputs("program"):
        found = json.loads(path.read_bytes())
        program = ProgramData(
            found["files"], found["inputs"], found["outputs"], settings["supplied"]
        )
    selection = settings["reading"], settings["where"], settings["by"], program
    sample = load_spec(settings["model"]).read(DataFile(job.input("source"), origin, *selection))
    if dropped := sample.origin.reading and sample.origin.reading.rows_missing:
        job.say(f"dropped {counted(dropped, 'row')} with a missing value.")
    sample.save(job.output("rows"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
