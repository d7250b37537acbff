"""Names for the array types that the package passes around."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Values = dict[str, Array]
"""Arrays by name; of parameters, with an entry for each draw and no chains."""
BLOCK_CELLS = 2**16
"""Few enough that a block and its working copies stay in the processor's cache."""


def evenly_spaced(size: int, most: int) -> Array:
    """Up to `most` positions spread over a sequence of this size."""
    return np.linspace(0, size - 1, min(size, most)).astype(int)


def in_blocks(measure: Callable[[Array], Values], elements: Values) -> Values:
    """Applies `measure` to a stack of a few elements at a time, and joins its results."""
    arrays = list(elements.values())
    step = max(BLOCK_CELLS // arrays[0].size, 1)
    parts = [measure(np.array(arrays[at : at + step], float)) for at in range(0, len(arrays), step)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
