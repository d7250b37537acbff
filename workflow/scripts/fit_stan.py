"""Gathers a Stan fit's shards, and keeps rejected draws apart from sound ones."""

from bayesmake.posterior.archive import Archive
from bayesmake.posterior.draws_file import write_archived_draws
from bayesmake.posterior.fit import Fit
from bayesmake.runtime.inputs import the_case
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    case, archive = the_case(job), Archive(job.inputs("chains"))
    notes = {label: archive.note(label) for label in case.sample.labels}
    Fit(case, "stan", list(notes.values()), chains=tuple(job.inputs("chains"))).save(
        job.output("fit")
    )
    sound = [label for label, note in notes.items() if note["status"] == "ok"]
    write_archived_draws(job.output("draws"), archive, sound)
    if failed := [label for label, note in notes.items() if note["status"] == "failed"]:
        rejected = job.named_outputs["draws"].with_name("rejected_draws.parquet")
        write_archived_draws(job.draft(rejected), archive, failed)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
