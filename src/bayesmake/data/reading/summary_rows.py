"""Refuse rows that summarise other rows, or belong to a second table, unless they are left out.

A row's `appearance` gives the odds that it is a summary, and `coincidence` weighs its arithmetic.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.reading.appearance import SUMMARY_WORD, Appearance, appearance
from bayesmake.data.reading.cells import stem
from bayesmake.data.reading.coincidence import Block, Match, spacing
from bayesmake.data.reading.excerpt import Excerpt
from bayesmake.data.reading.header import folded, quoted
from bayesmake.data.reading.margins import as_text
from bayesmake.data.reading.table import Request, Source
from bayesmake.data.reading.where import spellings
from bayesmake.errors import UserError

REFUSED = 2.5  # log10 odds
UNUSUAL = 1.0
STANDS_OUT = 1.6  # more than an empty label or a gap alone
MOST_FOOTERS = 12
MOST_SUBTOTALS = 20
MOST_TRIES = 20
COMMENTED = re.compile(r"(?:[#%;!]+|//|--) *(.+)")


class Finding(NamedTuple):
    rows: list[int]  # of the excerpt; the reason is about the first
    reason: str


def refuse_summary_rows(excerpt: Excerpt, source: Source, request: Request) -> None:
    with np.errstate(all="ignore"):
        looks = appearance(excerpt)
        down, up = Search(excerpt, looks, upwards=False), Search(excerpt, looks, upwards=True)
        findings = chain(
            _formulas(excerpt, source),
            *(down.subtotals(), down.footers(), up.footers(), up.subtotals()),
            *(_named_footers(excerpt, looks), _second_tables(excerpt, looks)),
            *(_named_first_row(looks), _commented_out(excerpt)),
        )
        for finding in findings:
            if _is_counted(finding, excerpt, source, request):
                raise _refusal(finding, excerpt, source, request)


class Search:
    """Looks for rows that summarise those before them, reading down or up the table."""

    def __init__(self, excerpt: Excerpt, looks: Appearance, *, upwards: bool) -> None:
        order = slice(None, None, -1 if upwards else 1)
        self.size, self.upwards = len(excerpt.records), upwards
        self.rows = list(range(self.size))[order]
        self.values, self.steps = excerpt.values[order], excerpt.steps[order]
        self.groups = [group[order] for group in looks.groups]
        # Summaries stand above their rows less often than below.
        self.scores = looks.score[order] - 0.5 * upwards * (looks.score[order] < UNUSUAL)
        self.seam = excerpt.seam and (self.size - excerpt.seam if upwards else excerpt.seam)
        self.omitted, self.analysed = excerpt.omitted, list(excerpt.analysed.values())
        self.spacing = spacing(self.values, self.steps)
        changes = np.diff(self.values, axis=0)
        self.growing: Array = ~np.logical_and((changes < 0).any(axis=0), (changes > 0).any(axis=0))

    def footers(self) -> list[Finding]:
        """The closing rows that may summarise all the others, the likeliest first."""
        findings = []
        for start in range(max(self.size - MOST_FOOTERS, 2), self.size):
            if start < self.size - 1 and self.scores[start:].max() < -1:
                continue
            block = Block(self.values[:start], self.spacing, self.omitted)
            odds = self.scores[start]
            found: dict[int, str] = {}
            for row in range(start, self.size):
                match = self._match(block, row, follows=bool(found) and odds >= 0)
                if self.scores[row] >= UNUSUAL:
                    match = max([match, *self._matches_of_part(start, row)])
                if match.evidence >= 0 and match.statistic not in found.values():
                    found[row] = match.statistic
                    odds += match.evidence
                elif self.scores[row] < UNUSUAL:
                    odds -= 1
                odds -= (row > start) * (0.7 - min(self.scores[row], 0.7) / 2)
            if found and odds >= REFUSED:
                first = min(found)
                rest = [row for row in range(start, self.size) if row != first]
                findings.append((odds, self._finding([first, *rest], found[first])))
        return [finding for _, finding in sorted(findings, reverse=True)]

    def subtotals(self) -> Iterator[Finding]:
        """A chain of rows, each of which summarises those since the one before."""
        start, odds = 0, 0.0
        found: dict[int, str] = {}
        while len(found) < MOST_SUBTOTALS and (link := self._next_subtotal(start)):
            row, match = link
            found[row] = match.statistic
            odds += match.evidence
            start = row + 1
            while start < self.size and self.scores[start] >= UNUSUAL:
                start += 1
        if found and odds + min(self.scores[list(found)].max(), 0) >= REFUSED:
            yield self._finding(list(found), found[min(found)])

    def _next_subtotal(self, start: int) -> tuple[int, Match] | None:
        stop = self.seam or self.size
        values, steps = self.values[start:stop], self.steps[start:stop]
        sums = np.nancumsum(values, axis=0)[1:-1]
        means = sums / np.cumsum(~np.isnan(values), axis=0)[1:-1]
        errors = np.fmin(np.abs(values[2:] - sums), np.abs(values[2:] - means))
        is_near = errors <= steps[2:] / 2 + 1e-9 * np.abs(values[2:])
        is_likely = is_near[:, self.analysed].any(axis=1) | (
            self.scores[start + 2 : stop] >= UNUSUAL
        )
        for row in (start + 2 + np.flatnonzero(is_likely)[:MOST_TRIES]).tolist():
            match = self._match(Block(self.values[start:row], self.spacing), row)
            # It had as many places to turn up by chance as there are rows in its block.
            evidence = match.evidence - np.log10(row - start) + max(self.scores[row], 0) - 1
            if evidence > 0:
                return row, Match(evidence, match.statistic)
        return None

    def _matches_of_part(self, start: int, row: int) -> Iterator[Match]:
        """A footer may summarise one group, or rows that the excerpt does not hold."""
        for index, group in enumerate([] if self.seam else self.groups):
            if np.count_nonzero(group[:start]) > 1:
                match = self._match(Block(self.values[:start][group[:start]], self.spacing), row)
                evidence = match.evidence - np.log10(len(self.groups)) - 0.5
                yield Match(evidence, match.statistic + " " * (index + 1))
        others = np.abs(self.values[:start, self.analysed])
        if self.seam and (self.values[row, self.analysed] > 50 * np.nanmean(others, axis=0)).any():
            yield Match(REFUSED - UNUSUAL, "sum")

    def _match(self, block: Block, row: int, *, follows: bool = False) -> Match:
        stands_out = follows or bool(self.scores[row] >= STANDS_OUT)
        values, steps = self.values[row], self.steps[row]
        return block.best_match(values, steps, stands_out=stands_out, growing=self.growing)

    def _finding(self, rows: list[int], statistic: str) -> Finding:
        side = "below" if self.upwards else "above"
        reason = f"seems to hold the {statistic.strip()} of rows {side} it"
        return Finding([self.rows[row] for row in rows], reason)


def _formulas(excerpt: Excerpt, source: Source) -> Iterator[Finding]:
    lines = set(source.summary_formulas)
    if rows := [at for at, record in enumerate(excerpt.records) if record.first_line in lines]:
        yield Finding(rows, "has a formula over other rows")


def _named_footers(excerpt: Excerpt, looks: Appearance) -> Iterator[Finding]:
    """A closing row called Total is one, even if the arithmetic cannot be followed."""
    size = len(excerpt.records)
    for row in range(size - 1, max(size - 1 - MOST_FOOTERS, 0), -1):
        if looks.words[row] and not looks.in_series[row]:
            yield Finding(list(range(row, size)), f"is labelled {quoted(looks.words[row])}")
        if looks.score[row] < UNUSUAL and not np.isnan(excerpt.values[row]).all():
            return


def _named_first_row(looks: Appearance) -> Iterator[Finding]:
    if looks.words[0] and not looks.in_series[0] and len(looks.words) > 2:
        yield Finding([0], f"is labelled {quoted(looks.words[0])}")


def _commented_out(excerpt: Excerpt) -> Iterator[Finding]:
    """Labels start with these marks too, so the rest must look like the other rows' labels."""
    cells = excerpt.columns[0]
    marked = {row: it[1] for row, cell in enumerate(cells) if (it := COMMENTED.fullmatch(cell))}
    if marked and 2 * len(marked) < len(cells):
        usual = {stem(cell) for cell in cells}
        if rows := [row for row, label in marked.items() if stem(label) in usual]:
            yield Finding(rows, "seems to be commented out")


def _second_tables(excerpt: Excerpt, looks: Appearance) -> Iterator[Finding]:
    """Any two of a gap, a heading, and labels unlike those above."""
    has_no_number = np.isnan(excerpt.values).all(axis=1) & bool(excerpt.analysed)
    is_heading = has_no_number & ~looks.in_series & (looks.score >= 0) & ~excerpt.kept
    for row in np.flatnonzero(looks.after_gap | is_heading).tolist():
        below: Array = looks.breaks_pattern[row + is_heading[row] :]
        if row > 1 and ((looks.after_gap[row] and is_heading[row]) or below.all()):
            yield Finding(list(range(row, len(excerpt.records))), "seems to start another table")


def _is_counted(finding: Finding, excerpt: Excerpt, source: Source, request: Request) -> bool:
    """Whether the analysis would use one of the rows, without having asked for it by name."""
    found = set(finding.rows)
    others = [row for at, row in enumerate(excerpt.records) if at not in found]
    unasked = [excerpt.records[row].cells for row in finding.rows if excerpt.kept[row]]
    for column, labels in request.where.items():
        at = source.positions[column]
        ordinary = {row.cells[at] for row in others if at < len(row.cells)}
        named = {
            it
            for it in spellings(labels)
            if it not in ordinary or SUMMARY_WORD.fullmatch(folded(it))
        }
        unasked = [cells for cells in unasked if cells[at] not in named]
    return bool(unasked)


def _refusal(finding: Finding, excerpt: Excerpt, source: Source, request: Request) -> UserError:
    records, noun = excerpt.records, source.remarks.line_noun
    record = records[finding.rows[0]]
    data = sorted(set(range(len(records))) - set(finding.rows))
    advice = "Remove such rows, or list the labels to keep in `where`."
    if data and data[-1] - data[0] + 1 == len(data):
        lines = [records[data[0]].first_line, records[data[-1]].last_line]
        advice = f"To read only the {noun}s of data, set data.lines to {lines}."
    return UserError(
        f"{source.place(record.first_line, request.columns[0])}: the row {quoted(as_text(record))} "
        f"{finding.reason}, so it may not be data. {advice} If every row is data, set data.lines "
        f"to {[records[0].first_line, records[-1].last_line]}."
    )
