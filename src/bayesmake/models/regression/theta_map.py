"""Maps standard Normals to theta: they are correlated, and then each is bent.

The log of a spread that may be 0 has a long tail on one side and a wall on the other, at which a
sampler diverges. The bend evens the two out.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from bayesmake.arrays import Array

REACH = 2.5
"""The bend is fitted this many standard deviations out."""
Fall = Callable[[Array], float]
"""How far the log density has fallen, a step away from the mode."""


class ThetaMap(NamedTuple):
    root: Array
    bends: Array
    """The weights of the three `_curves`."""

    @classmethod
    def of(cls, fall: Fall, scales: Array) -> Self:
        """`scales` are a first guess of the standard deviations."""
        root = _covariance_root(fall, scales) if len(scales) else np.empty((0, 0))
        first = np.linalg.norm(root, axis=1)
        # To be matched: the slope at the mode, and the distance to each side.
        shapes = np.array([_curves(1e-6) / 1e-6, _curves(REACH), -_curves(-REACH)])
        bends = []
        for sd, ridge in zip(first, root @ root.T / first[:, None], strict=True):
            wanted = np.array([1, _reach(fall, ridge), _reach(fall, -ridge)])
            weights = scipy.optimize.nnls(shapes / wanted[:, None], np.ones(3))[0]
            bends.append(sd * np.maximum(weights, [0.2, 0, 0]))
        return cls(root / first[:, None], np.reshape(bends, (-1, 3)).T)

    def step(self, z: Array) -> Array:
        return np.sum(self.bends * _curves(self.root @ z), axis=0)


def _curves(w: Any) -> Array:
    """A line, and two rising curves that are level on one side and quadratic on the other."""
    upper, lower = (np.logaddexp(0, side * w) ** 2 - np.log(2) ** 2 for side in (1, -1))
    return np.array([w, upper, -lower])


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
