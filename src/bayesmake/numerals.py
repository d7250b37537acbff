"""Numbers for people: the digits follow the uncertainty."""

import math


def measured(value: float, uncertainty: float, digits: int = 2) -> str:
    """`value` down to the place of the uncertainty's second significant digit."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else f"{value}"
    if not 0 < uncertainty < math.inf:
        return f"{value:.6g}"
    place = math.floor(math.log10(float(f"{uncertainty:.{digits}g}"))) - digits + 1
    rounded = round(value, -place) + 0.0
    if -7 < place < 6 or (abs(rounded) >= 1e-3 and place < 0):
        return f"{rounded:.{max(-place, 0)}f}"
    if rounded == 0:
        return "0"
    mantissa, exponent = f"{rounded:.{math.floor(math.log10(abs(rounded))) - place}e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def percent(probability: float, error: float = 0) -> str:
    """Never 0% or 100%. `error` is the Monte Carlo error, which limits the digits."""
    if math.isnan(probability):
        return ""
    places = 2 if error < 5e-5 else 1 if error < 5e-3 else 0
    least = 10.0 ** -(places + 2)
    if error and min(probability, 1 - probability) < 3 * error:
        # A handful of draws cannot show more than this.
        places = min(places, max(math.floor(-math.log10(3 * error)) - 2, 0))
        least = 10.0 ** -(places + 2)
    if probability < least:
        return f"less than {100 * least:.{places}f}%"
    if probability > 1 - least:
        return f"more than {100 * (1 - least):.{places}f}%"
    return f"{100 * probability:.{places}f}%"


def share(interval: float) -> str:
    return f"{100 * interval:.10g}%"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
