"""Compiles a Stan program into the cache."""

import json

from bayesmake.engines.stan.compiler import executable
from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.toolchain import provide
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    program = Program.load(job.input("program"))
    executable(program, provide(job.say), job.say)
    job.output("compiled").write_text(json.dumps({"sha256": program.checksum}))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
