"""Compiles a Stan program into the cache."""

import json

from bayesmake.runtime.job import Job, run
from bayesmake.stan.compiler import executable
from bayesmake.stan.program import Program
from bayesmake.stan.toolchain import provide


def main(job: Job) -> None:
    program = Program.load(job.input("program"))
    executable(program, provide(job.say), job.say)
    job.output("compiled").write_text(json.dumps({"sha256": program.checksum}))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
