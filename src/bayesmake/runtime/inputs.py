"""Opens the inputs that many scripts share."""

from bayesmake.data.sample import Sample
from bayesmake.posterior.fit import Fit, load_fits
from bayesmake.runtime.job import Job


def the_fits(job: Job) -> list[Fit]:
    return load_fits(job.inputs("fits"), job.input("rows"))


def the_fit(job: Job) -> Fit:
    return Fit.load(job.input("fit"), Sample.load(job.input("rows")))


def the_named_fits(job: Job, names: list[dict[str, str]]) -> list[Fit]:
    """Fits of several analyses, picked from the inputs by their wildcards."""
    rows = {path.parts[-3]: Sample.load(path) for path in job.inputs("rows")}
    files = {(path.parts[-6], *path.parts[-4:-1]): path for path in job.inputs("fits")}
    keys = ((n["analysis"], n["prior"], f"n-{n['n']}", n["engine"]) for n in names)
    return [Fit.load(files[key], rows[key[0]]) for key in keys]
