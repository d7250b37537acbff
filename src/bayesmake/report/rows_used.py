"""Which rows an analysis used, and how its file was read, in sentences."""

from bayesmake.numerals import counted, listing
from bayesmake.report.results import AnalysisResults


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
    text += f", leaving {rows.size:,}." if rows.size < about["rows_read"] else "."
    if question.by:
        text += f" They form {counted(len(rows.labels), 'group')} by {listing(question.by)}."
    if sizes := [str(size) for size in question.sample_sizes if size != "all"]:
        text += (
            f" There are fits to the first {listing(sizes)} rows{' of each' * bool(question.by)}."
        )
    return text


def notes(analysis: AnalysisResults) -> list[str]:
    dropped = analysis.fits[0].case.all_rows.about.get("rows_missing")
    return [f"Dropped {counted(dropped, 'row')} with a missing value."] if dropped else []
