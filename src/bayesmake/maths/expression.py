"""Expressions such as `log(mg / kg)` or `site != "B"`: parsed and walked, never run as code."""

import itertools
import operator
from collections.abc import Callable, Mapping
from functools import cached_property, reduce
from typing import Any

import numpy as np

from bayesmake.arrays import Array
from bayesmake.maths.syntax import (
    FUNCTIONS,
    Call,
    Chain,
    Label,
    Name,
    Node,
    Number,
    Parser,
    is_condition,
    names_in,
    walk,
)
from bayesmake.maths.tokens import Tokens

MAX_LENGTH = 500
UNDECIDED = 0.5  # between false and true, so that `and` is a minimum and `or` a maximum
UNARY: dict[str, Callable[..., Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    **{name: getattr(np, name) for name in FUNCTIONS},
}
BINARY: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": np.minimum,
    "or": np.maximum,
}


class Expression:
    def __init__(self, text: str, tree: Node | None = None) -> None:
        """`tree` is given where a longer text, which holds this one, has been parsed."""
        self.text, self.tree = text, tree or _parse(text)

    @cached_property
    def names(self) -> list[str]:
        return names_in(self.tree)

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """The quoted labels that each name is compared with."""
        found: dict[str, list[str]] = {}
        for node in walk(self.tree):
            match node:
                case Chain(_, (Name(name), Label(label))):
                    found.setdefault(name, []).append(label)
        return found

    @cached_property
    def numbers(self) -> list[str]:
        """The names that stand for numbers."""
        uses = [node.name for node in walk(self.tree) if isinstance(node, Name)]
        return [name for name in self.names if uses.count(name) > len(self.labels.get(name, ()))]

    @property
    def column(self) -> str | None:
        """Its name, if it is nothing more."""
        return self.tree.name if isinstance(self.tree, Name) else None

    @property
    def is_condition(self) -> bool:
        return is_condition(self.tree)

    def value(self, columns: Mapping[str, Array]) -> Array:
        """A condition gives 0 or 1, or NaN where that hangs on a NaN. Labels are arrays of text."""
        with np.errstate(all="ignore"):
            return np.asarray(number(self.tree, columns), float)

    def holds(self, columns: Mapping[str, Array]) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(_truth(self.tree, columns) == 1)


def parse_condition(text: str) -> Expression:
    expression = Expression(text)
    if not expression.is_condition or not expression.names:
        tokens = Tokens(text, MAX_LENGTH)
        raise tokens.error('expected a condition on a column, such as x == 0 or site == "B".')
    return expression


def _parse(text: str) -> Node:
    parser = Parser(Tokens(text, MAX_LENGTH))
    tree = parser.expression()
    if parser.tokens.peek().kind != "end":
        raise parser.unexpected("an operator")
    return tree


def folded(operators: tuple[str, ...], values: list[Any]) -> Any:
    result = values[0]
    for sign, value in zip(operators, values[1:], strict=True):
        result = BINARY[sign](result, value)
    return result


def number(node: Node, columns: Mapping[str, Array]) -> Any:
    if is_condition(node):
        truth = _truth(node, columns)
        return np.where(truth == UNDECIDED, np.nan, truth)
    match node:
        case Number(value):
            return np.float64(value)
        case Name(name):
            return np.asarray(columns[name], float)
        case Call(function, argument):
            return UNARY[function](number(argument, columns))
        case Chain(operators, operands):
            return folded(operators, [number(operand, columns) for operand in operands])
    raise TypeError(node)


def _truth(node: Node, columns: Mapping[str, Array]) -> Any:
    match node:
        case Call("not", argument):
            return 1 - _truth(argument, columns)
        case Chain(("and" | "or", *_) as operators, parts):
            return folded(tuple(operators), [_truth(part, columns) for part in parts])
        case Chain((sign,), (Name(name), Label(label))):
            return np.asarray(BINARY[sign](columns[name], label), float)
        case Chain(operators, sides) if is_condition(node):
            pairs = itertools.pairwise(number(side, columns) for side in sides)
            steps = (
                np.where(np.isnan(left) | np.isnan(right), UNDECIDED, BINARY[sign](left, right))
                for sign, (left, right) in zip(operators, pairs, strict=True)
            )
            return reduce(np.minimum, steps)
    raise TypeError(node)
