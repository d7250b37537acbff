"""Fails if a fit failed its gate or a comparison was refused."""

import json

from bayesmake.errors import UserError
from bayesmake.pipeline.job import Job, run


def main(job: Job) -> None:
    if failures := json.loads(job.input("answers").read_bytes())["failures"]:
        raise UserError(f"there are no results for {', '.join(failures)}; see above for why.")
    job.output("passed").touch()


if __name__ == "__main__":
    run(main, globals()["snakemake"])
