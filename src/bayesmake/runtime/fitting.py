"""The case and the engine of a job that fits."""

from pathlib import Path

from bayesmake.config.sampling import Gate, Sampler
from bayesmake.data.sample import Sample
from bayesmake.engines.stan.engine import StanEngine
from bayesmake.errors import UserError
from bayesmake.models.regression.spec import RegressionSpec
from bayesmake.posterior.case import Case
from bayesmake.report.remarks import describe, symptoms
from bayesmake.runtime.fit_store import FitStore
from bayesmake.runtime.job import Job


def the_case(job: Job) -> Case:
    """It is an error if no group can be fitted, but for a regression on some of its rows."""
    case = Case.of(job.settings["case"], Sample.load(job.input("rows")))
    if isinstance(case.spec, RegressionSpec) and case.sample.size < case.all_rows.size:
        return case
    obstacles = (model.obstacles()[0] for model in case.model.groups())
    if (first := next(obstacles)) and all(obstacles):
        raise UserError("No group can be fitted. " * case.sample.has_groups + describe([first]))
    return case


def the_stan_engine(job: Job, snapshot: Path | None = None) -> StanEngine:
    return StanEngine(
        snapshot or job.input("program"),
        FitStore(used=job.stored),
        Sampler(**job.settings["sampler"]),
        Gate(**job.settings["gate"]),
        job.threads,
        job.say,
        lambda problems: job.say(f"{symptoms(problems)}; trying again."),
    )
