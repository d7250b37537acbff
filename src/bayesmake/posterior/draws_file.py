"""Writes draws as Parquet, in the layout that R's `posterior` package reads."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bayesmake.errors import UserError
from bayesmake.posterior.distributions import Distribution

COUNTERS = (".chain", ".iteration", ".draw")


def write_draws(path: Path, source: Distribution, labels: list[str], has_groups: bool) -> None:
    """Holds one group at a time. Groups may differ in the lengths of their vectors."""
    parameters = list(dict.fromkeys(name for label in labels for name in source.names(label)))
    if has_groups and "group" in parameters:
        raise UserError("With 'by', no parameter may be called 'group'. Rename it.")
    fields = [(name, pa.int32()) for name in COUNTERS] + [("group", pa.string())] * has_groups
    schema = pa.schema(fields + [(name, pa.float64()) for name in parameters])
    with pq.ParquetWriter(path, schema, use_dictionary=["group", ".chain"]) as writer:
        for label in labels:
            if not (found := source.draws(label)):
                continue
            (chains, size), elements = found.shape, found.elements
            draw = np.arange(chains * size, dtype=np.int32)
            columns = [draw // size + 1, draw % size + 1, draw + 1]
            columns += [pa.repeat(label, len(draw))] * has_groups
            columns += [
                elements[p].ravel() if p in elements else pa.nulls(len(draw)) for p in parameters
            ]
            writer.write_table(pa.table(columns, schema=schema))
