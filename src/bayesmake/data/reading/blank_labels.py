"""Refuse a label that stands only on its group's first row, since the others would be dropped."""

from itertools import pairwise

from bayesmake.data.reading.header import quoted
from bayesmake.data.reading.table import Record, Request, Source
from bayesmake.errors import UserError


def refuse_labels_written_once(records: list[Record], source: Source, request: Request) -> None:
    for column in request.text_columns:
        at = source.positions[column]
        cells = [row.cells[at] if at < len(row.cells) else "" for row in records]
        labels = [cell for cell in cells if cell]
        is_sparse = 2 <= len(labels) <= len(cells) / 2
        if is_sparse and cells[0] and all(a != b for a, b in pairwise(labels)):
            blank = cells.index("")
            raise UserError(
                f"{source.place(records[blank].first_line, column)}: the cell is empty, but may "
                f"mean {quoted(cells[blank - 1])} as above it. Write the label on every row. To "
                "leave out the rows that have none, set data.lines to "
                f"{[records[0].first_line, records[-1].last_line]}."
            )
