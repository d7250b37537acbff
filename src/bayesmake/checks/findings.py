"""The form of every check's result: numbers and a verdict, which the report puts in words."""

from typing import Any

import numpy as np
import pandas as pd

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import keyed
from bayesmake.remarks import Remark

COLUMNS = ["check", "subject", "value", "status", "message"]
"""Of checks.csv."""
LEVEL = 0.003
"""Data are flagged when the chance of any as extreme is below this, shared among the groups."""


def findings(
    fit: Fit, groups: Sample, check: str, subject: Any, value: Any, status: Any, **details: Any
) -> pd.DataFrame:
    """Among the details, `finding` names what was found, or why a check was skipped."""
    columns = {"check": check, "subject": subject, "value": value, "status": status}
    return keyed(fit, groups, **columns, **details)


def skipped(fit: Fit, groups: Sample, check: str, why: str | list[Remark]) -> pd.DataFrame:
    """`why` is a finding, or the model's own account of what it lacks."""
    details = {"finding": why} if isinstance(why, str) else {"finding": "", "reason": [why]}
    return findings(fit, groups, check, "", np.nan, "skipped", **details)


def verdicts(fit: Fit, chance: Array, least: Any) -> Array:
    """Among many groups some will look odd by chance; those get a note."""
    level = LEVEL / len(fit.sample.labels)
    cases = [np.isnan(chance), chance < level, chance < LEVEL, least >= level]
    return np.select(cases, ["skipped", "flagged", "note", "skipped"], "ok")
