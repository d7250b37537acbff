"""Random streams that depend on names alone, never on the order or grouping of jobs."""

import hashlib
import json
from typing import Self

import numpy as np


class Stream(tuple[int | str, ...]):
    """The study's seed followed by names; `stream / "name"` is an independent stream."""

    def __truediv__(self, name: int | str) -> Self:
        return type(self)((*self, name))

    def _entropy(self) -> int:
        return int.from_bytes(hashlib.sha256(json.dumps(self).encode()).digest()[:16])

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self._entropy())

    def stan_seed(self) -> int:
        return self._entropy() % 2**31
