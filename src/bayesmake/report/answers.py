"""Each analysis's answer in plain sentences, for the top of the page and the end of the run."""

import functools
import math
import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from bayesmake.numerals import counted, listing, measured, percent, share
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import matching
from bayesmake.report import cautions
from bayesmake.report.comparisons import comparison_answers
from bayesmake.report.known_values import recomputed, truth_checks
from bayesmake.report.naming import sentence
from bayesmake.report.results import AnalysisResults, Results

MOST_LISTED = 4
MOST_HYPOTHESES = 12
MOST_LINES = 30


@functools.cache
def answer(analysis: AnalysisResults) -> list[str]:
    if not analysis.answering:
        why = "the fit failed its checks" if cautions.failures(analysis) else "nothing was fitted"
        return [f"There is no answer: {why}."]
    fit = analysis.answering[0]
    estimates = _of_groups(analysis, fit) if fit.sample.has_groups else _of_estimates(analysis, fit)
    return [
        *(analysis.supplement.sentences() or estimates),
        *_of_contrasts(analysis, fit),
        *_of_hypotheses(analysis),
        *_of_published(analysis),
        *_of_truth(analysis, fit),
        *_of_forecast(analysis, fit),
        *_of_calibration(analysis),
    ]


def _posterior(analysis: AnalysisResults, fit: Fit, parameter: str) -> pd.DataFrame:
    return matching(analysis.table("summary", fit), stage="posterior", parameter=parameter)


def _figures(analysis: AnalysisResults, row: Any, centre: float) -> list[str]:
    """The centre with its unit, and the interval's ends."""
    spread, unit = (row.eti_high - row.eti_low) / 4, analysis.unit(row.parameter)
    middle, low, high = (measured(x, spread) for x in (centre, row.eti_low, row.eti_high))
    return [f"{middle} {unit}".strip(), low, high]


def _of_estimates(analysis: AnalysisResults, first: Fit) -> Iterator[str]:
    for fit in analysis.answering[:MOST_LISTED]:
        if own := analysis.supplement.headlines(fit):
            yield sentence(analysis.context(fit) + own[""])
            continue
        clauses: list[str] = []
        for name in fit.headline_parameters[: None if fit is first else 1]:
            (row,) = _posterior(analysis, fit, name).itertuples()
            middle, low, high = _figures(analysis, row, row.median)
            if fit is first and not clauses:
                sure = f"with {share(row.interval)} probability it is between {low} and {high}"
                clauses.append(f"the {analysis.parameter(name).meaning} is about {middle}; {sure}")
            else:
                clauses.append(
                    f"the {analysis.parameter(name).meaning} is about {middle} ({low} to {high})"
                )
        yield " ".join(map(sentence, [analysis.context(fit) + clauses[0], *clauses[1:]]))


def _of_groups(analysis: AnalysisResults, fit: Fit) -> Iterator[str]:
    if len(own := analysis.supplement.headlines(fit)) == len(fit.sample.labels) <= MOST_LISTED:
        for label, clause in own.items():
            yield sentence(f"{analysis.context(fit)}in {label}, {clause}")
        return
    by = "/".join(analysis.options.by)
    for name in fit.headline_parameters:
        rows = _posterior(analysis, fit, name)
        is_few = len(rows) <= MOST_LISTED
        shown = rows if is_few else rows.loc[[rows["median"].idxmin(), rows["median"].idxmax()]]
        each = [
            "{} ({} to {}) for {} {}".format(*_figures(analysis, row, row.median), by, row.group)
            for row in shown.itertuples()
        ]
        span = f"is about {listing(each)}"
        if not is_few:
            span = f"runs, over {len(rows):,} groups, from {each[0]} to {each[1]}"
        sure = f"each range has {share(rows['interval'].iloc[0])} probability"
        yield sentence(
            f"{analysis.context(fit)}the {analysis.parameter(name).meaning} {span}; {sure}"
        )


def _of_contrasts(analysis: AnalysisResults, fit: Fit) -> Iterator[str]:
    if not len(table := analysis.table("contrasts", fit)):
        if analysis.options.contrasts:
            yield "There is no contrast, since a group of each pair was not fitted."
        return
    name = fit.headline_parameters[0]
    rows = matching(table, parameter=name)
    if len(rows) > MOST_LISTED:
        clear = int(((rows["eti_low"] > 0) | (rows["eti_high"] < 0)).sum())
        yield f"In {clear:,} of {len(rows):,} pairs, the difference in {name} is clear of 0."
        return
    for row in rows.itertuples():
        middle, low, high = _figures(analysis, row, row.mean)
        size = f"{low} to {high}" if math.isnan(row.mean) else f"about {middle} ({low} to {high})"
        side = "higher" if row.probability_positive >= 0.5 else "lower"
        chance = percent(max(row.probability_positive, 1 - row.probability_positive), row.mcse)
        yield (
            f"The {analysis.parameter(name).meaning} is {side} in {row.group} than in "
            f"{row.minus} with probability {chance}; the difference is {size}."
        )


def _of_hypotheses(analysis: AnalysisResults) -> Iterator[str]:
    fits = analysis.answering[:MOST_LISTED]
    texts = analysis.options.hypotheses
    for text in texts[:MOST_HYPOTHESES]:
        tables = [matching(analysis.table("hypotheses", fit), hypothesis=text) for fit in fits]
        if len(tables[0]) > MOST_LISTED:
            sure = int((tables[0]["probability"] > 0.95).sum())
            yield f"That {text} has over 95% probability in {sure:,} of {len(tables[0]):,} groups."
            continue
        rows = pd.concat(tables[:1] if fits[0].sample.has_groups else tables)
        each = [
            (percent(row.probability, row.mcse) or "unknown")
            + (f" in {row.group}" if row.group else f" under '{row.prior}'" * (len(fits) > 1))
            for row in rows.itertuples()
        ]
        basis = analysis.supplement.basis
        aside = f", in {basis}," * (rows["basis"] == basis).all().item()
        yield f"The probability that {text}{aside} is {listing(each)}."
    if (left := len(texts) - MOST_HYPOTHESES) > 0:
        yield f"{left:,} more {'is' if left == 1 else 'are'} in hypotheses.csv."


def _of_published(analysis: AnalysisResults) -> Iterator[str]:
    for published in analysis.options.published:
        if published.probability is not None and (found := recomputed(analysis, published)):
            ours = percent(found[1].probability, found[1].mcse)
            yield (
                f"For {published.hypothesis}, {share(published.probability)} was published where "
                f"this gives {ours}. {published.note or ''}"
            ).strip()


def _of_truth(analysis: AnalysisResults, fit: Fit) -> Iterator[str]:
    if not (checks := list(truth_checks(analysis, fit))):
        return
    if fit.sample.has_groups:
        inside = sum(check.is_inside for check in checks)
        yield f"The truth lies inside {inside:,} of {counted(len(checks), 'interval')}."
        return
    for side, is_inside in (("inside", True), ("outside", False)):
        if some := [check for check in checks if check.is_inside == is_inside]:
            values = listing([f"{check.parameter} = {check.truth:.12g}" for check in some])
            basis = f" in {some[0].basis}" * all(check.basis for check in some)
            yield f"The truth, {values}, lies {side} the interval{'s' * (len(some) > 1)}{basis}."


def _of_forecast(analysis: AnalysisResults, fit: Fit) -> Iterator[str]:
    for row in analysis.table("forecast", fit).drop_duplicates("group")[:MOST_LISTED].itertuples():
        width = f"{row.target_width:g} {analysis.unit(row.parameter)}".strip()
        goal = f"The interval for {row.parameter}{f' in {row.group}' if row.group else ''}"
        if math.isnan(row.required_n):
            largest = matching(analysis.table("forecast", fit), group=row.group)["total_n"].max()
            yield f"{goal} does not narrow to {width} even at {largest:,} rows: it is out of reach."
        elif row.required_n <= row.n:
            yield f"{goal} is already narrower than {width}."
        else:
            total = int(row.required_n)
            yield (
                f"{goal} should narrow to {width}, with 80% probability, at about {total:,} rows "
                f"({total - row.n:,} more)."
            )


def _of_calibration(analysis: AnalysisResults) -> Iterator[str]:
    table = analysis.table("calibration")
    if len(table) and set(table["status"]) - {"skipped"} == {"ok"}:
        yield f"The model is calibrated on {int(table['replicates'].max()):,} simulated data sets."


def terminal_answers(results: Results) -> dict[str, list[str]]:
    lines: list[str] = []

    def add(title: str, sentences: list[str], doubts: list[str], notes: list[str]) -> None:
        lines.append(title)
        for mark, texts in (("  ", sentences), ("  ! ", doubts), ("  - ", notes)):
            left = len(texts) - MOST_LINES
            shown = texts[:MOST_LINES] + [f"{left:,} more are in the report."] * (left > 0)
            lines.extend(mark + textwrap.shorten(text, 600, placeholder=" ...") for text in shown)
        lines.append("")

    failures = [a.name for a in results.analyses if cautions.failures(a) or not a.answering]
    for analysis in results.analyses:
        title = f"{analysis.title} [{analysis.name}]" if analysis.options.title else analysis.name
        doubts = cautions.failures(analysis) + cautions.flags(analysis)
        add(title, answer(analysis), doubts, cautions.gaps(analysis) + cautions.notes(analysis))
    for name, sentences, doubts in comparison_answers(results):
        add(f"Comparison {name}", sentences, doubts, [])
        if len(matching(results.comparisons, comparison=name, status="refused")):
            failures.append(f"the comparison {name}")
    return {"lines": lines, "failures": failures}
