"""Fits made in this process, with the real CmdStan where the engine needs it."""

import functools
import json
import tempfile
from pathlib import Path

import numpy as np

from bayesmake.checks.suite import check_fit
from bayesmake.data.sample import Sample
from bayesmake.engines.exact import fit_exactly
from bayesmake.engines.stan.engine import sample_groups
from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.sampler import Stan
from bayesmake.posterior.archive import Archive, write_archive
from bayesmake.posterior.case import Case
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.prior import sample_priors
from bayesmake.report import findings
from support.study import GARDEN, PROJECT

SCRATCH = tempfile.TemporaryDirectory()
HOW = {"sampler": {}, "gate": {}, "draws": 4000}
ARTICLE_PRIOR = {"total": {"mean": "sample", "sd": 10}, "sigma": {"df": 3, "scale": 10}}
HEADS, FEET = np.loadtxt(PROJECT / "data/garden.csv", delimiter=",", skiprows=1, unpack=True)
CRABS = np.loadtxt(PROJECT / "data/crabs.csv", delimiter=",", skiprows=1, usecols=5)


def scratch(name):
    return Path(tempfile.mkdtemp(dir=SCRATCH.name)) / name


@functools.cache
def stan_for(path):
    snapshot = scratch("program.json")
    snapshot.write_text(json.dumps({"files": Program.read(path).files}))
    return Stan(snapshot, 1, print)


def grouped(**columns):
    """A sample with a group for each row of these matrices."""
    groups, size = np.shape(next(iter(columns.values())))
    flat = {name: np.asarray(values, float).ravel() for name, values in columns.items()}
    return Sample(flat, [f"g{i}" for i in range(groups)], np.full(groups, size))


def case_of(model, sample, prior=None, analysis="a", **keys):
    names = {"analysis": analysis, "prior_name": "p", "sample_size": "all", "seed": 1}
    return Case({"model": {"name": model, "keys": keys}, "prior": prior, **names}, sample)


def exact_fit(model, sample, prior=None, **keys):
    return fit_exactly(case_of(model, sample, prior, **keys))


def stan_fit(model, sample, prior=None, sampler=None, **keys):
    case, path = case_of(model, sample, prior, **keys), scratch("0.h5")
    stan, how = stan_for(case.family.stan_program()), HOW | {"sampler": sampler or {}}
    write_archive(path, sample_groups(case, range(len(sample.labels)), stan, how, print))
    notes = [Archive([path]).note(label) for label in sample.labels]
    return Fit(case, "stan", notes, chains=(path,))


def garden_fit(heads, feet, prior=ARTICLE_PRIOR, **more):
    sample = Sample.of(heads=heads, feet=feet)
    return stan_fit("student_t_totals", sample, prior, kinds=GARDEN, **more)


def priors_of(fit):
    if fit.closed_prior:
        return Archive([])
    path = scratch("prior.h5")
    write_archive(path, sample_priors(fit.case, range(len(fit.outcomes)), HOW, None))
    return Archive([path])


def checks_of(fit):
    found = check_fit(fit, priors_of(fit), range(len(fit.sample.labels)))
    return findings.of_fit(found, fit.case.family)


def flagged(fit, check):
    table = checks_of(fit).query("check == @check and status != 'skipped'")
    assert len(table), f"{check} did not run"
    return set(table.query("status == 'flagged'")["subject"])
