"""Which rows an analysis used, and how its file was read, in sentences."""

from collections.abc import Iterator
from typing import Any

from bayesmake.numerals import counted, listing
from bayesmake.report.results import AnalysisResults

MOST_NAMED = 5
LONGEST_QUOTE = 80


def data_used(analysis: AnalysisResults) -> str:
    rows, question = analysis.fits[0].case.all_rows, analysis.question
    about = rows.about
    if "rows_read" not in about:
        return f"The data are the Stan variables in {about['source']}."
    text = f"{about['source']} has {counted(about['rows_read'], 'row')}."
    if question.where:
        kept = listing([f"{k} is {' or '.join(labels)}" for k, labels in question.where.items()])
        text += f" Keeping those where {kept} left out {about['rows_excluded']:,}."
    text += f" {about['rows_missing'] or 'None'} had a missing value"
    text += f" and {'was' if about['rows_missing'] == 1 else 'were'} dropped" * bool(
        about["rows_missing"]
    )
    if lines := about.get("first_missing_lines"):
        text += f" ({_named(about['reading']['line_noun'], lines, about['rows_missing'])})"
    text += f", leaving {rows.size:,}." if rows.size < about["rows_read"] else "."
    if question.by:
        text += f" They form {counted(len(rows.labels), 'group')} by {listing(question.by)}."
    if sizes := [str(size) for size in question.sample_sizes if size != "all"]:
        text += (
            f" There are fits to the first {listing(sizes)} rows{' of each' * bool(question.by)}."
        )
    if reading := about.get("reading"):
        text = " ".join([text, *_how_read(reading), *_may_change_answer(reading)])
    return text


def notes(analysis: AnalysisResults) -> list[str]:
    about = analysis.fits[0].case.all_rows.about
    dropped = about.get("rows_missing")
    found = [f"Dropped {counted(dropped, 'row')} with a missing value."] if dropped else []
    return [*found, *_may_change_answer(about["reading"])] if "reading" in about else found


def _how_read(reading: dict[str, Any]) -> Iterator[str]:
    noun = reading["line_noun"]
    if encoding := reading["encoding"]:
        yield f"The text was read as {encoding}."
    if lines := reading["lines"]:
        yield f"Only {noun}s {lines[0]:,} to {lines[1]:,} were read (data.lines)."
    if titles := reading["title_lines"]:
        yield f"Passed over {_named(noun, titles, len(titles))}, above the header."


def _may_change_answer(reading: dict[str, Any]) -> Iterator[str]:
    noun = reading["line_noun"]
    if skipped := reading["skipped"]:
        lines = sorted(skipped, key=int)
        quotes = listing([f"“{_shortened(skipped[line])}”" for line in lines[:MOST_NAMED]])
        named = _named(noun, [int(line) for line in lines], len(lines))
        yield f"Passed over {named} as no part of the data: {quotes}."
    if short := reading["short_lines"]:
        yield (
            f"From line {short[0]:,} on, rows are shorter than the header. Their last columns "
            "count as empty."
        )
    if hidden := reading["hidden_lines"]:
        yield f"Hidden rows were read like any other: {_named(noun, hidden, len(hidden))}."
    for column, unit in reading["units"].items():
        yield f"The values of {column} are in {unit}{', so 45% counts as 45' * (unit == '%')}."
    for column, code in reading["likely_codes"].items():
        yield f"{code:.15g} in {column} was read as a number, since data.missing does not list it."


def _named(noun: str, lines: list[int], count: int) -> str:
    shown = [str(line) for line in lines[:MOST_NAMED]]
    more = [f"{count - len(shown):,} more"] if count > len(shown) else []
    return f"{noun}{'s' * (count > 1)} {listing(shown + more)}"


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + "…"
