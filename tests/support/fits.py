"""Fits made in this process, with the real CmdStan where the engine needs it."""

import functools
import json
import tempfile
from pathlib import Path

import numpy as np

from bayesmake.checks.suite import check_fit
from bayesmake.config.sampling import Gate, Sampler
from bayesmake.data.sample import Sample
from bayesmake.engines.exact import ExactEngine
from bayesmake.engines.stan.engine import StanEngine
from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.sampler import Stan
from bayesmake.posterior.case import Case
from bayesmake.posterior.prior import load_prior, save_prior
from bayesmake.report import findings
from bayesmake.runtime.fit_store import FitStore
from support.study import GARDEN, PROJECT

SCRATCH = tempfile.TemporaryDirectory()
STORE = FitStore(Path(SCRATCH.name) / "store")
ARTICLE_PRIOR = {"total": {"mean": "sample", "sd": 10}, "sigma": {"df": 3, "scale": 10}}
HEADS, FEET = np.loadtxt(PROJECT / "data/garden.csv", delimiter=",", skiprows=1, unpack=True)
CRABS = np.loadtxt(PROJECT / "data/crabs.csv", delimiter=",", skiprows=1, usecols=5)


def scratch(name):
    return Path(tempfile.mkdtemp(dir=SCRATCH.name)) / name


@functools.cache
def snapshot_of(path):
    snapshot = scratch("program.json")
    snapshot.write_text(json.dumps({"files": Program.read(path).files, "cmdstan": "any"}))
    return snapshot


def stan_for(path):
    return Stan(snapshot_of(path), 1, print)


def stan_engine(case, sampler=None, gate=None, store=STORE):
    settings = Sampler(**sampler or {}), Gate(**gate or {})
    return StanEngine(snapshot_of(case.spec.stan_program()), store, *settings, 1, print, print)


def grouped(**columns):
    """A sample with a group for each row of these matrices."""
    groups, size = np.shape(next(iter(columns.values())))
    flat = {name: np.asarray(values, float).ravel() for name, values in columns.items()}
    return Sample(flat, [f"g{i}" for i in range(groups)], np.full(groups, size))


def case_of(model, sample, prior=None, analysis="a", **keys):
    return Case(analysis, {"name": model, "keys": keys}, "p", prior, "all", 1, sample)


def student_t(y, **keys):
    return case_of("student_t", Sample.of(y=y), column="y", **keys).model


def exact_fit(model, sample, prior=None, **keys):
    return ExactEngine().fit(case_of(model, sample, prior, **keys))


def stan_fit(model, sample, prior=None, sampler=None, store=STORE, **keys):
    case = case_of(model, sample, prior, **keys)
    return stan_engine(case, sampler, store=store).fit(case)


def garden_fit(heads, feet, prior=ARTICLE_PRIOR, **more):
    sample = Sample.of(heads=heads, feet=feet)
    return stan_fit("student_t_totals", sample, prior, kinds=GARDEN, **more)


def priors_of(fit):
    path = scratch("prior.json")
    save_prior(path, 4000, {})
    return load_prior(fit.case, fit.model, path)


def checks_of(fit):
    found = check_fit(fit, priors_of(fit), range(len(fit.sample.labels)))
    return findings.of_fit(found, fit.case.spec)


def flagged(fit, check):
    table = checks_of(fit).query("check == @check and status != 'skipped'")
    assert len(table), f"{check} did not run"
    return set(table.query("status == 'flagged'")["subject"])
