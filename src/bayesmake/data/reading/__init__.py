"""Read the columns that an analysis names from a file as people save it.

`formats` opens the file as a `Source` of cells (`text`, `workbook` or `parquet`), and `rows`
turns those cells into a `Table`.
"""

from pathlib import Path

from bayesmake.data.reading.formats import open_source
from bayesmake.data.reading.kinds import refuse_numbers_among_labels, with_kinds
from bayesmake.data.reading.rows import collect_rows
from bayesmake.data.reading.table import Labels, Request, Table

__all__ = ["Labels", "Request", "Table", "read_table"]


def read_table(path: Path, name: str, request: Request) -> Table:
    """Read `path`, whose format is told from its content. Messages call it `name`."""
    with open_source(path, name, request) as source:
        if not request.either:
            return collect_rows(source, request)
        settled = with_kinds(source, request)
        table = collect_rows(source.for_request(settled), settled, guessed=request.either)
    refuse_numbers_among_labels(table, [it for it in request.either if it not in table.numbers])
    return table
