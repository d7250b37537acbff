"""The step to which tied readings were rounded, inferred from the grid that they lie on.

The grid is found by divisibility, not by counting decimals, so it follows the readings' unit. A
few readings may be finer than the rest, such as a mean of three or a value copied from elsewhere.
"""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from bayesmake.arrays import Array

MOST_VALUES = 200
STRAY = 0.2
"""The odds that a reading is finer than the instrument's step."""
ROUND_BY_CHANCE = 0.1
"""The weight of a step whose only evidence is that the commonest reading is a round number."""
PLAUSIBLE, CONVINCING = 0.1, 3.0


class Resolution(NamedTuple):
    step: float
    rival: float = 0
    """A much coarser step that the readings do not rule out; 0 if there is none."""


def reliable_digits(values: Array) -> int:
    """Later ones are floating-point noise, as after a subtraction; unless only they differ."""
    return 12 if np.ptp(values) > 1e-9 * np.abs(values).max() else 15


def infer_resolution(values: Array, counts: Array, are_counts: bool) -> Resolution:
    """From the distinct readings and how often each occurs."""
    commonest = np.argsort(-counts, kind="stable")[:MOST_VALUES]
    place, whole = _in_last_place(values[commonest])
    mode, (others, which) = int(whole[0]), np.unique(whole, return_inverse=True)
    gaps, tally = (
        x[others != mode] for x in (abs(others - mode), np.bincount(which, counts[commonest]))
    )
    if are_counts and place >= 1:
        # Counts are never finer than 1, and two values share a factor too often to prove more.
        return Resolution(float(np.gcd.reduce(gaps) * place) if len(gaps) > 1 else 1.0)
    if not len(gaps):
        # A reading of 100 was hardly rounded to hundreds.
        return Resolution(min(place, 10.0 ** max(len(str(int(abs(mode) * place))) - 3, 0)))
    # One gap alone may be an outlier's, so the grid must then pass through 0 as well.
    finest = int(np.gcd.reduce(gaps if len(gaps) > 1 else [*gaps, mode]))
    if len(gaps) == 1 and abs(mode) < 10 * finest:
        # As likely a slipped decimal point or a doubled reading as a step or two.
        step, fine = finest * place, min(place, 1.0)
        return Resolution(fine, step) if step >= 2.9 * fine else Resolution(step)
    decimals = (10**power for power in range(1, 16))
    round_steps = {step for step in decimals if mode % step == 0 and 10 * step <= abs(mode)}
    odds = {
        step: _odds(step, finest, abs(mode), gaps, tally)
        for step in sorted({*gaps.tolist(), *round_steps, _near_divisor(gaps)})
        if step >= 3 * finest
    }
    best = max(odds, key=odds.__getitem__, default=finest)
    if odds.get(best, 0) >= CONVINCING:
        return Resolution(best * place)
    return Resolution(finest * place, best * place if odds.get(best, 0) >= PLAUSIBLE else 0)


def _near_divisor(gaps: Array) -> int:
    """Euclid's algorithm for steps such as a third, which no number of digits gives exactly."""
    ordered = np.sort(gaps).tolist()
    divisor = ordered[0]
    for rest in ordered[1:]:
        while rest > 1e-5 * ordered[0]:
            divisor, rest = rest, abs(math.remainder(divisor, rest))
    return round(ordered[0] / max(round(ordered[0] / divisor), 1))


def _odds(step: int, finest: int, mode: int, gaps: Array, tally: Array) -> float:
    """For this step with some strays, against the finest step, which every reading fits."""
    distances = np.append(gaps, mode).astype(float)
    multiples = np.round(distances / step)
    miss = np.abs(distances - multiples * step)
    # Readings converted from another unit and rounded again miss their grid by a digit or so.
    slack = np.where(miss > 0, 1 + multiples, 0)
    is_on = (miss <= slack) & (10 * slack <= step) & (multiples > 0)
    leading_digits = int(str(step).rstrip("0"))
    # Zero is on most grids that are nearly as coarse as the readings are large, or nearly on it.
    is_on[-1] &= multiples[-1] >= (2 if leading_digits == 1 else 10) and 1000 * slack[-1] <= step
    coincidences = np.log(step / (finest + 2 * slack[is_on])).sum()
    if mode and not is_on[-1]:
        # A grid that was shifted, as from Celsius to kelvin, may still be partly round.
        coincidences += math.log(math.gcd(step, mode) / math.gcd(finest, mode))
    if is_on.sum() < 2:
        if not (is_on[-1] and leading_digits == 1):
            return 0
        coincidences += math.log(ROUND_BY_CHANCE)
    # The less round the step, the more of its fit is owed to its having been picked to fit.
    coincidences -= math.log(min(leading_digits, step / finest))
    # A stray that is very near the commonest reading is more likely its neighbour on a finer grid.
    strays = tally * math.log(STRAY) + 2 * np.log(np.minimum(2 * gaps / step, 1))
    return math.exp(min(coincidences + strays[~is_on[:-1]].sum(), 700))


def _in_last_place(values: Array) -> tuple[float, Array]:
    """The last decimal place in use, and the values as multiples of it."""
    digits = reliable_digits(values)
    decimals = [Decimal(f"{value:.{digits}g}").normalize() for value in values]
    largest = next((value.adjusted() for value in decimals if value), 0)
    places = (int(value.as_tuple().exponent) for value in decimals if value)
    exponent = max(min(places, default=0), largest - digits)
    # An outlier too large to share these digits says nothing about the step.
    whole = [round(value.scaleb(-exponent)) for value in decimals]
    return 10.0**exponent, np.array([value if abs(value) < 2**62 else whole[0] for value in whole])
