"""Find numbers such as -999 that probably stand for a missing value."""

import re

import numpy as np
from numpy.typing import NDArray

CODE = re.compile(
    r"-9+(\.9+)?|99+(\.9+)?|-?(99+[78]|777+|888+)|-[67]999|-999\.25"
    r"|-?3276[78]|65535|-214748364[78]|-?(1e\+(20|3\d)|9\.9692\d*e\+36|3\.4028\d*e\+38)"
)
# A single one of these is as likely to be an outlier.
SHORT_CODE = re.compile(r"-1|-?(77|88|97|98)")


def likely_codes(values: NDArray[np.float64]) -> list[float]:
    """The lowest or highest values that are customary codes and lie far from the others."""
    rest, codes = values, []
    while len(rest) and (
        ends := {end for end in (rest.min(), rest.max()) if _is(CODE, end) or _is(SHORT_CODE, end)}
    ):
        codes += sorted(map(float, ends))
        rest = rest[~np.isin(rest, codes)]
    if not codes or len(rest) < 2:
        return []
    low, high = rest.min(), rest.max()
    # The fewer the other values, the less their range says about the next.
    reach = (high - low) * (1 + 8 / len(rest))
    far = [code for code in codes if max(low - code, code - high) > max(reach, abs(code) / 4)]

    def is_telling(code: float) -> bool:
        if not _is(CODE, code):
            return code in far and bool(low < high and np.count_nonzero(values == code) > 1)
        return code in far or (code < 0 <= low and len(rest) >= (5 if code <= -99 else 20))

    telling = list(filter(is_telling, codes))
    return list(dict.fromkeys([*telling, *far])) if telling else []


def _is(pattern: re.Pattern[str], value: float) -> bool:
    return pattern.fullmatch(f"{value:.15g}") is not None
