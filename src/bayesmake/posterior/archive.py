"""The file in which sampled groups wait for later stages, which read only what they need."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from bayesmake.arrays import Draws

PACKED = ("draws", "statistics", "convergence")


@dataclass(frozen=True)
class Entry:
    """One group's draws."""

    note: dict[str, Any]
    draws: Draws = field(default_factory=dict)
    statistics: Draws = field(default_factory=dict)
    convergence: Draws = field(default_factory=dict)
    extras: Draws = field(default_factory=dict)
    """Read from disk slice by slice."""


def write_archive(path: Path, entries: Iterable[tuple[str, Entry]]) -> None:
    # Cluster file systems often refuse HDF5's locks, and the file has one writer anyway.
    with h5py.File(path, "w", locking=False) as file:
        for index, (label, entry) in enumerate(entries):
            group = file.create_group(str(index))
            packed = {part: getattr(entry, part) for part in PACKED if getattr(entry, part)}
            names = {part: list(arrays) for part, arrays in packed.items()}
            group.attrs["header"] = json.dumps([label, entry.note, names])
            for part, arrays in packed.items():
                group[part] = np.stack(list(arrays.values()))
            for name, values in entry.extras.items():
                # HDF5 copies what is on disk, without the rows that are still in its buffer.
                values.file.flush()  # type: ignore[attr-defined]
                group.copy(values, f"extras/{name}")


class Archive(Mapping[str, Entry]):
    """The groups of one or more files, by label."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._groups: dict[str, tuple[Any, dict[str, Any], dict[str, list[str]]]] = {}
        for path in paths:
            file = h5py.File(path, locking=False)
            for index in range(len(file)):
                label, note, names = json.loads(file[str(index)].attrs["header"])
                self._groups[label] = file[str(index)], note, names

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def __getitem__(self, label: str) -> Entry:
        group, note, names = self._groups[label]
        packed = {part: dict(zip(names[part], group[part][()], strict=True)) for part in names}
        return Entry(note, **packed, extras=dict(group.get("extras", {})))

    def note(self, label: str) -> dict[str, Any]:
        return self._groups[label][1]

    def parameters(self, labels: Iterable[str]) -> list[str]:
        """Groups of a user's own program may differ in the lengths of their vectors."""
        each = (self._groups[label][2].get("draws", []) for label in labels)
        return list(dict.fromkeys(name for names in each for name in names))
