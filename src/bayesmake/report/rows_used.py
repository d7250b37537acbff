"""Which rows an analysis used, and how its file was read, in sentences."""

from collections.abc import Iterator, Sequence

from bayesmake.data.origin import Remarks
from bayesmake.data.sample import Sample
from bayesmake.models.regression.columns import CENSORING
from bayesmake.numerals import counted, listing
from bayesmake.report.results import AnalysisResults

MOST_NAMED = 5
LONGEST_QUOTE = 80


def data_used(analysis: AnalysisResults) -> str:
    rows, options = analysis.fits[0].case.all_rows, analysis.options
    source, reading = rows.origin.source, rows.origin.reading
    if not reading:
        return f"The data are the Stan variables in {source}."
    text = f"{source} has {counted(reading.rows_read, 'row')}."
    if options.where:
        kept = listing([f"{k} is {' or '.join(labels)}" for k, labels in options.where.items()])
        text += f" Keeping those where {kept} left out {reading.rows_excluded:,}."
    text += f" {reading.rows_missing or 'None'} had a missing value"
    text += f" and {'was' if reading.rows_missing == 1 else 'were'} dropped" * bool(
        reading.rows_missing
    )
    if lines := reading.first_missing_lines:
        text += f" ({_named(reading.remarks.line_noun, lines, reading.rows_missing)})"
    text += f", leaving {rows.size:,}." if rows.size < reading.rows_read else "."
    if options.by:
        text += f" They form {counted(len(rows.labels), 'group')} by {listing(options.by)}."
    if sizes := [str(size) for size in options.sample_sizes if size != "all"]:
        text += (
            f" There are fits to the first {listing(sizes)} rows{' of each' * bool(options.by)}."
        )
    how = _how_read(reading.remarks, options.data.lines)
    return " ".join([text, *_censored(rows), *how, *_may_change_answer(reading.remarks)])


def notes(analysis: AnalysisResults) -> list[str]:
    rows = analysis.fits[0].case.all_rows
    if not (reading := rows.origin.reading):
        return []
    dropped = f"Dropped {counted(reading.rows_missing, 'row')} with a missing value."
    others = [*_censored(rows), *_may_change_answer(reading.remarks)]
    return [dropped] * bool(reading.rows_missing) + others


def _censored(rows: Sample) -> Iterator[str]:
    if CENSORING not in rows.columns:
        return
    for side, sign in (("above", 1), ("below", -1)):
        if count := int((rows[CENSORING] == sign).sum()):
            yield (
                f"{count:,} of the {counted(rows.size, 'row')} {'is' if count == 1 else 'are'} "
                f"censored: the true value lies {side} the one recorded."
            )


def _how_read(remarks: Remarks, lines: Sequence[int] | None) -> Iterator[str]:
    noun = remarks.line_noun
    if encoding := remarks.encoding:
        yield f"The text was read as {encoding}."
    if lines:
        yield f"Only {noun}s {lines[0]:,} to {lines[1]:,} were read (data.lines)."
    if titles := remarks.title_lines:
        yield f"Passed over {_named(noun, titles, len(titles))}, above the header."


def _may_change_answer(remarks: Remarks) -> Iterator[str]:
    noun = remarks.line_noun
    if skipped := remarks.skipped:
        lines = sorted(skipped)
        quotes = listing([f"“{_shortened(skipped[line])}”" for line in lines[:MOST_NAMED]])
        named = _named(noun, lines, len(lines))
        yield f"Passed over {named} as no part of the data: {quotes}."
    if short := remarks.short_lines:
        yield (
            f"From line {short[0]:,} on, rows are shorter than the header. Their last columns "
            "count as empty."
        )
    if hidden := remarks.hidden_lines:
        yield f"Hidden rows were read like any other: {_named(noun, hidden, len(hidden))}."
    for column, unit in remarks.units.items():
        yield f"The values of {column} are in {unit}{', so 45% counts as 45' * (unit == '%')}."
    for column, code in remarks.likely_codes.items():
        yield f"{code:.15g} in {column} was read as a number, since data.missing does not list it."


def _named(noun: str, lines: list[int], count: int) -> str:
    shown = [str(line) for line in lines[:MOST_NAMED]]
    more = [f"{count - len(shown):,} more"] if count > len(shown) else []
    return f"{noun}{'s' * (count > 1)} {listing(shown + more)}"


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + "…"
