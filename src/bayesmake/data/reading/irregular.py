"""Split lines one by one, where there are comments, short rows or quotes that span lines."""

import csv
import io
import re
from functools import cached_property

from bayesmake.data.reading.cells import is_missing, is_value
from bayesmake.data.reading.header import quoted
from bayesmake.data.reading.layout import Layout, records
from bayesmake.data.reading.margins import as_text
from bayesmake.data.reading.table import Record, Request, Row, Source
from bayesmake.errors import UserError

# Not a spreadsheet's error value, such as #N/A, #DIV/0! or ####.
COMMENT = re.compile(r"\n[ \t]*(//|#(?!N/A|[A-Z/0]+[!?]|#+\s*(?:[,;|\t]|$)))")


def has_odd_quotes(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 1


class IrregularLines:
    def __init__(self, source: Source, layout: Layout, request: Request) -> None:
        self.name, self.remarks = source.name, source.remarks
        self.layout, self.request = layout, request
        self.numbers = [source.positions[column] for column in request.possible_numbers]
        rows = [row.cells for row in layout.first_rows if self._is_data(row.cells)]
        self.has_comments = 2 * sum(row[0].startswith(("#", "//")) for row in rows) <= len(rows)
        self.short_row: Record | None = None
        self.full_rows = rows

    def is_needed(self, block: str) -> bool:
        separator = self.layout.separator
        return (
            separator == " "
            or self.short_row is not None
            or ('"' in block and (f'{separator} "' in block or has_odd_quotes(block)))
            or self._has_comment(block)
        )

    def split(self, block: str, first_line: int) -> list[Record]:
        lines = io.StringIO(block).readlines()
        rows, next_line = [], first_line
        try:
            strict = has_odd_quotes(block)
            for row in records(lines, self.layout.separator, first_line, strict=strict):
                next_line = row.last_line + 1
                typed = lines[row.first_line - first_line : next_line - first_line]
                if len(typed) > 1:
                    self._refuse_stray_quotes(row, typed)
                if not (self._has_comment(typed[0]) and self._skips(row)):
                    rows.append(self._whole(row))
        except csv.Error:
            raise UserError(
                f'{self.name}, line {next_line}: a quote (") is not closed. Mend the line.'
            ) from None
        return rows

    def _has_comment(self, text: str) -> bool:
        may_have = self.has_comments and ("#" in text or ("/" in text and "//" in text))
        return may_have and COMMENT.search("\n" + text) is not None

    def _is_data(self, cells: Row) -> bool:
        return self.layout.fits(cells) and all(is_value(cells[at]) for at in self.numbers)

    def _refuse_stray_quotes(self, row: Record, typed: list[str]) -> None:
        separator = self.layout.separator.strip() or None
        unquoted = (line.replace('"', "").split(separator) for line in typed)
        rows = filter(self.layout.fits, ([cell.strip() for cell in cells] for cells in unquoted))
        readings = ([cells[at] for at in self.numbers] for cells in rows if any(cells))
        if sum(all(is_value(it) or is_missing(it) for it in cells) for cells in readings) > 1:
            raise UserError(
                f'{self.name}, line {row.first_line}: a quote (") opens a cell that runs to line '
                f"{row.last_line}, and the lines in it look like rows. Remove the stray quotes."
            )

    def _skips(self, comment: Record) -> bool:
        if not self._is_data(comment.cells):
            self.remarks.skipped[comment.first_line] = as_text(comment)
            return True
        if self.request.lines:
            return False
        raise UserError(
            f"{self.name}, line {comment.first_line}: {quoted(as_text(comment))} could be a row "
            "that was commented out, or a label that starts that way. Remove the line, or set "
            "data.lines to the first and last line of data to have it read."
        )

    def _whole(self, row: Record) -> Record:
        """Columns of unequal length leave short rows, which then never grow longer again."""
        above, lacking = self.short_row, self.layout.named - len(row.cells)
        if above and len(row.cells) > len(above.cells):
            raise self._misfit(above)
        if self.layout.fits(row.cells):
            return row
        if lacking <= 0 or self.layout.separator == " " or self._is_shifted(row.cells):
            raise self._misfit(row)
        if not above or len(row.cells) < len(above.cells):
            self.short_row = row
        first, *seen = self.remarks.short_lines or [row.first_line]
        self.remarks.short_lines = [first, max([*seen, row.last_line])]
        return row._replace(cells=row.cells + [""] * lacking)

    def _is_shifted(self, cells: Row) -> bool:
        """A number where full rows have a label: the cell that it lacks is not the last."""
        return any(is_value(cell) and at in self._label_positions for at, cell in enumerate(cells))

    @cached_property
    def _label_positions(self) -> set[int]:
        return {
            at
            for at, column in enumerate(zip(*self.full_rows, strict=False))
            if not any(is_value(cell) or is_missing(cell) for cell in column)
        }

    def _misfit(self, row: Record) -> UserError:
        return UserError(
            f"{self.name}, line {row.first_line}: {quoted(self.layout.separator.join(row.cells))} "
            f"has {len(row.cells)} cell(s), but the header has {len(self.layout.header)}. Mend or "
            "remove the line; a cell that holds the separator needs quotes. If the data end above "
            "it, set data.lines."
        )
