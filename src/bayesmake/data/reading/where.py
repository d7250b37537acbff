"""Select the rows whose labels `where` lists, and refuse a label that the data lack."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bayesmake.data.reading.arrays import among
from bayesmake.data.reading.header import listed, nearest
from bayesmake.data.reading.table import Batch, Request, Source
from bayesmake.errors import UserError


def spellings(labels: Sequence[str]) -> list[str]:
    """An accent may be stored with its letter or after it."""
    return [unicodedata.normalize(form, it.strip()) for it in labels for form in ("NFC", "NFD")]


class Selection:
    def __init__(self, request: Request) -> None:
        self.where = request.where
        self.unseen = {column: list(labels) for column, labels in request.where.items()}
        self.count = 0

    def of(self, batch: Batch) -> NDArray[np.bool_]:
        selected = np.ones(len(batch.lines), dtype=np.bool_)
        for column, wanted in self.where.items():
            is_wanted = among(batch.labels[column], spellings(wanted))
            if self.unseen[column] and is_wanted.any():
                seen = set(batch.labels[column].unique().to_pylist())
                self.unseen[column] = [
                    label for label in self.unseen[column] if seen.isdisjoint(spellings([label]))
                ]
            selected &= is_wanted
        self.count += int(np.count_nonzero(selected))
        return selected

    def refuse_unmatched(self, source: Source) -> None:
        for column, absent in self.unseen.items():
            if absent:
                parts = [batch.labels[column].unique() for batch in source.batches()]
                present = [label for label in pa.chunked_array(parts).unique().to_pylist() if label]
                raise UserError(
                    f"{source.name}: `where` names a label that matches no row. Column '{column}' "
                    f"has {listed(present) or 'no labels'}, but not {listed(absent)}."
                    + nearest(absent[0], present[:10_000])
                )
        if not self.count:
            raise UserError(f"{source.name}: no row matches all of `where` at once.")
