"""Sets the user's `truth` and `published` values beside the estimates."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bayesmake.config.study import Published
from bayesmake.maths.hypothesis import parameter_named
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import matching
from bayesmake.report.results import AnalysisResults


class TruthCheck(NamedTuple):
    group: str
    parameter: str
    truth: float
    estimate: float
    low: float
    high: float
    basis: str

    @property
    def is_inside(self) -> bool:
        return self.low <= self.truth <= self.high


def truth_checks(analysis: AnalysisResults, fit: Fit) -> Iterator[TruthCheck]:
    summary, typed = analysis.table("summary", fit), analysis.options.truth
    truth = {parameter_named(name, summary["parameter"].unique()): typed[name] for name in typed}
    own = {name: analysis.supplement.estimates(fit, name) for name in truth}
    rows = summary[(summary["stage"] == "posterior") & summary["parameter"].isin(truth)]
    for row in rows.itertuples():
        name, found = row.parameter, (row.median, row.eti_low, row.eti_high, "")
        if estimate := own[name].get(row.group):
            found = (*estimate, analysis.supplement.basis)
        yield TruthCheck(row.group, name, truth[name], *found)


def recomputed(analysis: AnalysisResults, published: Published) -> tuple[Fit, Any] | None:
    """The leading fit that a published row is about, and our row for the same thing."""
    for fit in analysis.leading:
        if published.prior not in (None, fit.case.prior_name):
            continue
        if published.hypothesis:
            rows = matching(analysis.table("hypotheses", fit), hypothesis=published.hypothesis)
        else:
            rows = matching(analysis.table("summary", fit), stage="posterior")
            name = parameter_named(published.parameter or "", rows["parameter"].unique())
            rows = matching(rows, parameter=name)
        for row in matching(rows, group=published.group or "").itertuples():
            if published.n in (None, row.n) or str(published.n) == row.sample_size:
                return fit, row
    return None
