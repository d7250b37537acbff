"""The tidy CSV tables: their columns, and how they are written and read back."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.data.sample import Sample
from bayesmake.posterior.fit import Fit

KEYS = ["prior", "sample_size", "n", "engine", "group"]
TEXT_COLUMNS = {
    *("prior", "sample_size", "engine", "group", "minus", "stage", "parameter", "hypothesis"),
    *("basis", "status", "reason", "check", "subject", "message", "comparison", "analysis"),
    *("predictor", "level", "reference", "within", "category", "name", "kind"),
}
# A spreadsheet runs text that starts like this, unless it is a plain number. Quotes that are
# already there count too, so that reading back removes exactly the one that was added.
_FORMULA = r"'*(?![-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\Z)[=+\-@\t\r]"
_TO_GUARD, _GUARD = re.compile(f"^(?={_FORMULA})"), re.compile(f"^'(?={_FORMULA})")


def keyed(fit: Fit, groups: Sample, /, **columns: Any) -> pd.DataFrame:
    """Rows for these groups: one each, or as many as the columns hold for a single group."""
    is_single = len(groups.labels) == 1
    keys = {
        "prior": fit.case.prior_name,
        "sample_size": fit.case.sample_size,
        "n": groups.counts[0] if is_single else groups.counts,
        "engine": fit.engine,
        "group": groups.labels[0] if is_single else groups.labels,
    }
    has_rows = not is_single or any(np.ndim(values) for values in columns.values())
    return pd.DataFrame(keys | columns, index=None if has_rows else [0])


def stacked(parts: Iterable[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    filled = [part for part in parts if len(part)]
    table = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
    return table.reindex(columns=[*KEYS, *columns])


def by_group(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """Puts each group's rows together, in the order of the data."""
    return table.iloc[np.argsort(pd.Index(sample.labels).get_indexer(table["group"]), stable=True)]


def _rewritten(table: pd.DataFrame, pattern: re.Pattern[str], replacement: str) -> pd.DataFrame:
    table = table.rename(columns=lambda name: pattern.sub(replacement, name))
    for name in TEXT_COLUMNS.intersection(table.columns):
        texts = (text for text in table[name].unique() if isinstance(text, str))
        changes = {text: pattern.sub(replacement, text) for text in texts if pattern.match(text)}
        if changes:
            table[name] = table[name].map(changes).fillna(table[name])
    return table


def write_table(path: Path, table: pd.DataFrame) -> None:
    text = _rewritten(table, _TO_GUARD, "'").to_csv(index=False, lineterminator="\n")
    _write_text(path, text)


def _write_text(path: Path, text: str) -> None:
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII can do without.
    path.write_text(text, "ascii" if text.isascii() else "utf-8-sig", newline="")


def join_files(path: Path, parts: Sequence[Path]) -> None:
    """Tables with the same columns, joined as text, so no number passes through a parser."""
    texts = [part.read_bytes().decode("utf-8-sig") for part in parts]
    _write_text(path, "".join([texts[0], *(text.partition("\n")[2] for text in texts[1:])]))


def read_table(*paths: Path) -> pd.DataFrame:
    def read(path: Path) -> pd.DataFrame:
        table = pd.read_csv(
            path,
            dtype=dict.fromkeys(TEXT_COLUMNS, object),
            keep_default_na=False,
            na_values=[""],
        )
        return table.fillna(dict.fromkeys(TEXT_COLUMNS, ""))

    tables = [read(path) for path in paths] or [pd.DataFrame(columns=KEYS)]
    joined = pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)
    return _rewritten(joined, _GUARD, "")


def of_fit(table: pd.DataFrame, fit: Fit) -> pd.DataFrame:
    names = {"prior": fit.case.prior_name, "sample_size": fit.case.sample_size}
    return matching(table, **names, engine=fit.engine)


def matching(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    tests = [table[name].to_numpy() == value for name, value in values.items()]
    return table.take(np.flatnonzero(np.logical_and.reduce(tests)))
