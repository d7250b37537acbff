"""An expression's derivative by the chain rule, which needs no step size."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayesmake.arrays import Array
from bayesmake.maths.expression import BINARY, number
from bayesmake.maths.syntax import Call, Chain, Node, is_condition, names_in

OF_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "+": lambda x: 1,
    "-": lambda x: -1,
    "abs": np.sign,
    "exp": np.exp,
    "log": lambda x: 1 / x,
    "log2": lambda x: 1 / (x * np.log(2)),
    "log10": lambda x: 1 / (x * np.log(10)),
    "sqrt": lambda x: 0.5 / np.sqrt(x),
}


def derivative(node: Node, name: str, columns: Mapping[str, Array]) -> Any:
    """That of a condition is 0: a step has no slope."""
    if is_condition(node) or name not in names_in(node):
        return 0.0
    match node:
        case Call(function, argument):
            outer = OF_FUNCTIONS[function](number(argument, columns))
            return scaled(derivative(argument, name, columns), outer)
        case Chain(operators, (first, *others)):
            u, du = number(first, columns), derivative(first, name, columns)
            for sign, operand in zip(operators, others, strict=True):
                v, dv = number(operand, columns), derivative(operand, name, columns)
                u, du = BINARY[sign](u, v), _combined(sign, u, du, v, dv)
            return du
    return 1.0


def scaled(slope: Any, factor: Any) -> Any:
    """What does not move has no slope, even where its factor is not finite."""
    return np.where(slope == 0, 0, slope * factor)


def _combined(sign: str, u: Any, du: Any, v: Any, dv: Any) -> Any:
    match sign:
        case "*":
            return scaled(du, v) + scaled(dv, u)
        case "/":
            return du / v - dv * u / v**2
        case "^":
            return scaled(du, v * u ** (v - 1)) + scaled(dv, u**v * np.log(u))
    return BINARY[sign](du, dv)
