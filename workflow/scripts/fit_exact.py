"""Computes one closed-form fit."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from bayesmake.engines.exact import ExactEngine
from bayesmake.engines.stan.program import Program
from bayesmake.errors import UserError
from bayesmake.models.abilities import HasClosedForm, HasProgram
from bayesmake.posterior.case import Case
from bayesmake.posterior.fit import Fit
from bayesmake.report.remarks import describe
from bayesmake.runtime.fitting import the_case, the_stan_engine
from bayesmake.runtime.job import Job, run


def main(job: Job) -> None:
    case = the_case(job)
    fit = ExactEngine().fit(case) if isinstance(case.model, HasClosedForm) else sampled(job, case)
    fit.save(job.output("fit"), describe)


def sampled(job: Job, case: Case) -> Fit:
    """A run is planned before its data are read, and a cell such as <0.05 has no closed form."""
    if not (program := job.settings["program"]):
        raise UserError("engines: the data have censored cells, so only Stan can fit them.")
    assert isinstance(case.spec, HasProgram)
    with TemporaryDirectory() as scratch:
        snapshot = Path(scratch) / "program.json"
        files = Program.read(case.spec.stan_program()).files
        snapshot.write_text(json.dumps({"files": files, "cmdstan": program["cmdstan"]}))
        return the_stan_engine(job, snapshot).fit(case)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
