"""checks.csv: the form that every check's result takes."""

from typing import Any

import pandas as pd

from bayesmake.data.sample import Sample
from bayesmake.fitting.fit import Fit
from bayesmake.summaries.tables import keyed

COLUMNS = ["check", "subject", "value", "status", "message"]


def findings(
    fit: Fit, groups: Sample, check: str, subject: Any, value: Any, status: Any, message: Any
) -> pd.DataFrame:
    values = [check, subject, value, status, message]
    return keyed(fit, groups, **dict(zip(COLUMNS, values, strict=True)))


def skipped(fit: Fit, groups: Sample, check: str, why: object) -> pd.DataFrame:
    return findings(fit, groups, check, "", float("nan"), "skipped", str(why))
