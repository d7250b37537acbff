"""Sets the user's `truth` and `published` values beside the estimates."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bayesmake.config.study import Published
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import matching
from bayesmake.posterior.whole_numbers import whole_interval
from bayesmake.report.results import AnalysisResults


class TruthCheck(NamedTuple):
    group: str
    parameter: str
    truth: float
    estimate: float
    low: float
    high: float
    is_whole: bool

    @property
    def is_inside(self) -> bool:
        return self.low <= self.truth <= self.high


def truth_checks(analysis: AnalysisResults, fit: Fit) -> Iterator[TruthCheck]:
    """A count is judged by the whole-number posterior, where there is one."""
    truth, summary = analysis.question.truth, analysis.table("summary", fit)
    lattices = dict(list(analysis.table("integer_posterior", fit).groupby("group")))
    rows = summary[(summary["stage"] == "posterior") & summary["parameter"].isin(truth)]
    for row in rows.itertuples():
        name, lattice = row.parameter, lattices.get(row.group)
        if lattice is not None and name in analysis.family.whole_parameters():
            found = (lattice[name].iloc[0], *whole_interval(lattice, name), True)
        else:
            found = (row.median, row.eti_low, row.eti_high, False)
        yield TruthCheck(row.group, name, truth[name], *found)


def recomputed(analysis: AnalysisResults, published: Published) -> tuple[Fit, Any] | None:
    """The leading fit that a published row is about, and our row for the same thing."""
    for fit in analysis.leading:
        if published.prior not in (None, fit.case.prior_name):
            continue
        if published.hypothesis:
            rows = matching(analysis.table("hypotheses", fit), hypothesis=published.hypothesis)
        else:
            names = {"stage": "posterior", "parameter": published.parameter}
            rows = matching(analysis.table("summary", fit), **names)
        for row in matching(rows, group=published.group or "").itertuples():
            if published.n in (None, row.n) or str(published.n) == row.sample_size:
                return fit, row
    return None
