"""Regressions made in this process, from columns that pass through a real file."""

from bayesmake.data.origin import Origin
from bayesmake.data.selection import DataFile
from bayesmake.engines.exact import ExactEngine
from bayesmake.models import load_spec
from bayesmake.models.abilities import HasClosedForm
from support.fits import case_of, scratch, stan_engine
from support.study import table


def regression_case(columns, formula, prior=None, by=(), **keys):
    path = scratch("rows.csv")
    path.write_text(table(**columns))
    keys |= {"formula": formula}
    spec = load_spec({"name": "regression", "keys": keys})
    rows = spec.read(DataFile(path, Origin("rows.csv"), {"missing": []}, {}, list(by)))
    return case_of("regression", rows, prior, **keys)


def regression_fit(columns, formula, prior=None, engine=None, sampler=None, **keys):
    case = regression_case(columns, formula, prior, **keys)
    is_exact = isinstance(case.model, HasClosedForm) and engine != "stan"
    return (ExactEngine() if is_exact else stan_engine(case, sampler)).fit(case)
