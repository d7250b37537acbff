"""The file that holds one group's chains. Later stages read only what they need of it."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from bayesmake.arrays import Values
from bayesmake.draws import Draws

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Chains:
    draws: Draws
    statistics: Values = field(default_factory=dict)
    """The sampler's own columns, such as divergent__."""
    convergence: Values = field(default_factory=dict)
    """rhat, ess_bulk and ess_tail, each with a value for each element of the draws."""


def write_chains(path: Path, chains: Chains, note: dict[str, Any]) -> None:
    draws = chains.draws
    parts = [draws.variables, draws.pointwise, chains.statistics, chains.convergence]
    # Cluster file systems often refuse HDF5's locks, and the file has one writer anyway.
    with h5py.File(path, "w", locking=False) as file:
        header = {"note": note, "labels": draws.labels, "names": [list(part) for part in parts]}
        file["header"] = np.bytes_(json.dumps(header | {"format_version": FORMAT_VERSION}))
        for part, arrays in enumerate(parts):
            for index, values in enumerate(arrays.values()):
                if isinstance(values, h5py.Dataset):
                    # HDF5 copies what is on disk, without the rows that are still in its buffer.
                    values.file.flush()
                    file.copy(values, f"{part}.{index}")
                else:
                    file[f"{part}.{index}"] = values


def read_note(path: Path) -> dict[str, Any]:
    with h5py.File(path, locking=False) as file:
        return json.loads(file["header"][()])["note"]


def open_chains(path: Path) -> Chains:
    """With every array left on disk."""
    file = h5py.File(path, locking=False)
    header = json.loads(file["header"][()])
    variables, pointwise, statistics, convergence = (
        {name: file[f"{part}.{index}"] for index, name in enumerate(names)}
        for part, names in enumerate(header["names"])
    )
    return Chains(Draws(variables, header["labels"], pointwise), statistics, convergence)


def read_chains(path: Path) -> Chains:
    chains = open_chains(path)
    draws = replace(chains.draws, variables=loaded(chains.draws.variables))
    return Chains(draws, loaded(chains.statistics), loaded(chains.convergence))


def loaded(arrays: Values) -> Values:
    return {name: stored[()] for name, stored in arrays.items()}
