"""Maps standard Normals to theta: they are correlated, and then each is bent by a cubic.

The log of a spread that may be 0 has a long tail on one side and a wall on the other, at which a
sampler diverges. The cubic evens the two out.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from bayesmake.arrays import Array

REACH = 2.5
"""The cubic is fitted this many standard deviations out."""
Fall = Callable[[Array], float]
"""How far the log density has fallen, a step away from the mode."""


class ThetaMap(NamedTuple):
    root: Array
    cubic: Array
    """The coefficients of the first three powers."""

    @classmethod
    def of(cls, fall: Fall, scales: Array) -> Self:
        """`scales` are a first guess of the standard deviations."""
        root = _covariance_root(fall, scales) if len(scales) else np.empty((0, 0))
        first = np.linalg.norm(root, axis=1)
        ridges = root @ root.T / first[:, None]
        low, high = (first * [_reach(fall, side * it) for it in ridges] for side in (-1, 1))
        second = (high - low) / 2 / REACH**2
        third = ((high + low) / 2 - first * REACH) / REACH**3
        # The slope then stays above a fifth of that at the mode.
        third = np.maximum(third, second**2 / (2.4 * first))
        return cls(root / first[:, None], np.array([first, second, third]))

    def step(self, z: Array) -> Array:
        return np.sum(self.cubic * (self.root @ z) ** np.c_[1:4], axis=0)


def _covariance_root(fall: Fall, scales: Array) -> Array:
    for _ in range(3):
        steps = np.diag(scales / 2)
        falls = np.clip([fall(step) + fall(-step) for step in steps], 1e-3, 1e6)
        scales = np.minimum(scales / 2 / np.sqrt(falls), 1.5)
        if np.all((falls > 0.03) & (falls < 1)):
            break
    hessian = np.eye(len(scales))
    for i, j in combinations(range(len(scales)), 2):
        both = steps[i] + steps[j]
        mixed = (fall(both) + fall(-both) - falls[i] - falls[j]) / 2
        hessian[i, j] = hessian[j, i] = np.clip(mixed / np.sqrt(falls[i] * falls[j]), -1, 1)
    sizes, axes = np.linalg.eigh(hessian)
    return scales[:, None] * axes / np.sqrt(np.maximum(sizes, 0.02))


def _reach(fall: Fall, step: Array) -> float:
    """In steps, how far out the density has fallen as a Normal's has at REACH."""
    length = REACH
    for _ in range(4):
        ratio = np.clip(REACH / np.sqrt(2 * max(fall(length * step), 1e-9)), 0.5, 2)
        length *= ratio if ratio > 1 else ratio**0.7
        if abs(ratio - 1) < 0.15:
            break
    return float(np.clip(length, REACH / 2, 3 * REACH))
