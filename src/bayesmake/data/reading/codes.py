"""Find a number such as -999 that probably stands for a missing value."""

import re

import numpy as np
from numpy.typing import NDArray

NINES = re.compile(r"-9+(\.9+)?|99+(\.9+)?")


def likely_code(values: NDArray[np.float64]) -> float | None:
    """A lowest or highest value that is made of nines and lies far from the others."""
    rest, codes = values, []
    while len(rest) and (ends := [end for end in (rest.min(), rest.max()) if _is_nines(end)]):
        codes += ends
        rest = rest[~np.isin(rest, ends)]
    if not codes or len(rest) < 2:
        return None
    low, high = rest.min(), rest.max()
    # The fewer the other values, the less their range says about the next.
    reach = (high - low) * (1 + 8 / len(rest))
    for code in codes:
        is_far = max(low - code, code - high) > max(reach, abs(code) / 4)
        if is_far or (code < 0 <= low and len(rest) >= (5 if code <= -99 else 20)):
            return float(code)
    return None


def _is_nines(value: float) -> bool:
    return NINES.fullmatch(f"{value:.15g}") is not None
