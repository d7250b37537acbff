"""Checks values against the data variables that a program declares."""

from typing import Any

import numpy as np

from bayesmake.arrays import Array
from bayesmake.errors import UserError

LARGEST_INT = 2**31 - 1


def not_ints(values: Array) -> Array:
    return (values != np.floor(values)) | (np.abs(values) > LARGEST_INT)


def as_declared(name: str, value: Any, declaration: dict[str, Any]) -> Any:
    """The value in the variable's type: 5.0 and "5" become the int 5, and 2.7 is refused."""
    if declaration["type"] not in ("int", "real"):
        return value
    try:
        values = np.asarray(_numeric(value), float)
    except (TypeError, ValueError):
        raise UserError(
            f"The Stan variable '{name}' needs numbers in a rectangular shape, not {value!r:.60}."
        ) from None
    if values.size and values.ndim != declaration["dimensions"]:
        raise UserError(
            f"The program declares '{name}' with {declaration['dimensions']} dimension(s), but "
            f"its value has {values.ndim}. One column makes a vector, and a list of them a matrix."
        )
    if declaration["type"] == "real":
        return values[()]
    if (wrong := not_ints(values)).any():
        raise UserError(f"The program declares '{name}' an int, but it holds {values[wrong][0]:g}.")
    return values.astype(np.int64)[()]


def _numeric(value: Any) -> Any:
    if value is None:
        raise ValueError
    if isinstance(value, list):
        return [_numeric(item) for item in value]
    return {"true": 1, "false": 0}.get(value.lower(), value) if isinstance(value, str) else value
