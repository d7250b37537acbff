"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Draws = dict[str, Array]
"""Parameter name to its draws: (chain, draw) from a fit, flat elsewhere."""


def flattened(draws: Draws) -> Draws:
    return {name: values.ravel() for name, values in draws.items()}


def count(draws: Draws) -> int:
    return next((values.size for values in draws.values()), 0)


def evenly_spaced(size: int, most: int) -> Array:
    """Up to `most` positions spread over a sequence of this size."""
    return np.linspace(0, size - 1, min(size, most)).astype(int)


def thinned(draws: Draws, most: int) -> Draws:
    kept = evenly_spaced(count(draws), most)
    return {name: values.ravel()[kept] for name, values in draws.items()}


def standardised(values: Array) -> Array:
    """arviz-stats takes a range below 1e-15 for a constant, so the unit is divided out."""
    return (values - values.flat[0]) / (np.ptp(values) or 1)
