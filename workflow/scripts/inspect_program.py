"""Copies a Stan program and lists its variables, installing CmdStan first if need be."""

import json
from pathlib import Path

from bayesmake.engines.stan.compiler import declarations
from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.toolchain import provide
from bayesmake.errors import UserError
from bayesmake.resources import STAN
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    path = Path(job.settings["path"])
    program = Program.read(STAN / path if job.settings["is_built_in"] else path)
    if program.checksum != job.settings["sha256"]:
        raise UserError(f"{path} changed during the run. Run again.")
    toolchain = provide(job.say)
    found = {"files": program.files, "cmdstan": toolchain.version, "sha256": program.checksum}
    job.output("program").write_text(json.dumps(found | declarations(program, toolchain)))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
