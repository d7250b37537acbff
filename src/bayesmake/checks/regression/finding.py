"""One row of a regression's checks.csv, before it is put in words."""

import math
from typing import Any, NamedTuple, Self


class Finding(NamedTuple):
    check: str
    subject: str
    value: float
    """A tail probability, unless it comes with its `status`."""
    finding: str
    """What is wrong if it is flagged, or why it was skipped."""
    facts: dict[str, Any] = {}
    is_material: bool = True
    status: str = ""

    @classmethod
    def skipped(cls, check: str, subject: str, why: str) -> Self:
        return cls(check, subject, math.nan, why, status="skipped")

    @classmethod
    def flagged(cls, check: str, subject: str, finding: str, **facts: Any) -> Self:
        return cls(check, subject, math.nan, finding, facts, status="flagged")


def among_several(found: list[Finding]) -> list[Finding]:
    """With Bonferroni's bound, so that more predictors do not bring more false alarms."""
    return [it._replace(value=min(it.value * len(found), 1)) for it in found]
