"""Writes draws as Parquet, in the layout that R's `posterior` package reads."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bayesmake.arrays import Draws
from bayesmake.errors import UserError
from bayesmake.posterior.archive import Archive

COUNTERS = (".chain", ".iteration", ".draw")


def write_draws(
    path: Path, parameters: list[str], groups: Iterable[tuple[str, Draws]], has_groups: bool
) -> None:
    if has_groups and "group" in parameters:
        raise UserError("With 'by', no parameter may be called 'group'. Rename it.")
    fields = [(name, pa.int32()) for name in COUNTERS] + [("group", pa.string())] * has_groups
    schema = pa.schema(fields + [(name, pa.float64()) for name in parameters])
    with pq.ParquetWriter(path, schema, use_dictionary=["group", ".chain"]) as writer:
        for label, draws in groups:
            chains, size = np.atleast_2d(next(iter(draws.values()))).shape
            draw = np.arange(chains * size, dtype=np.int32)
            columns = [draw // size + 1, draw % size + 1, draw + 1]
            columns += [pa.repeat(label, len(draw))] * has_groups
            columns += [draws[p].ravel() if p in draws else pa.nulls(len(draw)) for p in parameters]
            writer.write_table(pa.table(columns, schema=schema))


def write_archived_draws(path: Path, archive: Archive, labels: list[str]) -> None:
    groups = ((label, draws) for label in labels if (draws := archive[label].draws))
    write_draws(path, archive.parameters(labels), groups, has_groups=list(archive) != [""])
