"""Copies or downloads an analysis's data."""

import json
import shutil
from pathlib import Path

from bayesmake.config.study import Data
from bayesmake.data.fetch import fetch
from bayesmake.errors import UserError
from bayesmake.runtime.downloads import Downloads
from bayesmake.runtime.folders import FORCED_DOWNLOADS, FROZEN_CONFIG
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    wanted, target = job.settings["sha256"], job.output("source")
    if "url" in job.settings:
        stored = stored_download(job.wildcards["analysis"], job.settings["address"], wanted)
        shutil.copyfile(stored, target)
        found = stored.name
    else:
        path = str(Path(job.settings["path"]).expanduser())
        found = fetch(path, target, sha256=None, retries=0, timeout=0)
        if found != wanted:
            raise UserError(f"{path} changed during the run. Run again.")
    job.output("receipt").write_text(json.dumps({"sha256": found}))


def stored_download(analysis: str, address: str, wanted: str | None) -> Path:
    # A token is kept out of the rule's param, and a time-out should rerun nothing.
    stated = json.loads(FROZEN_CONFIG.read_bytes())["analyses"][analysis]["data"]
    data = Data(source=stated) if isinstance(stated, str) else Data(**stated)

    def download(target: Path) -> None:
        fetch(data.source, target, sha256=wanted, retries=data.retries, timeout=data.timeout)

    is_forced = analysis in json.loads(FORCED_DOWNLOADS.read_bytes())
    return Downloads(address).obtain(download, wanted, is_forced=is_forced)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
