"""Copies or downloads an analysis's data."""

import json
from pathlib import Path

from bayesmake.config.study import Data
from bayesmake.data.fetch import fetch
from bayesmake.errors import UserError
from bayesmake.runtime.job import FROZEN_CONFIG, Job, run


def main(job: Job) -> None:
    wanted, target = job.settings["sha256"], job.output("source")
    if "url" in job.settings:
        # A token is kept out of the rule's param, and a time-out should rerun nothing.
        stated = json.loads(FROZEN_CONFIG.read_bytes())["analyses"][job.wildcards["analysis"]][
            "data"
        ]
        data = Data(source=stated) if isinstance(stated, str) else Data(**stated)
        found = fetch(
            data.source, target, sha256=wanted, retries=data.retries, timeout=data.timeout
        )
    else:
        path = str(Path(job.settings["path"]).expanduser())
        found = fetch(path, target, sha256=None, retries=0, timeout=0)
        if found != wanted:
            raise UserError(f"{path} changed during the run. Run again.")
    job.fingerprint = found
    job.output("receipt").write_text(json.dumps({"sha256": found}))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
