"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Values = dict[str, Array]
"""Arrays by name; of parameters, with an entry for each draw and no chains."""


def evenly_spaced(size: int, most: int) -> Array:
    """Up to `most` positions spread over a sequence of this size."""
    return np.linspace(0, size - 1, min(size, most)).astype(int)


def standardised(values: Array) -> Array:
    """arviz-stats takes a range below 1e-15 for a constant, so the unit is divided out."""
    return (values - values.flat[0]) / (np.ptp(values) or 1)
