"""Hypotheses such as "31 < mu < 33": parsed into a tree and walked, never run as code."""

import ast
import itertools
import operator
import re
from collections.abc import Callable, Mapping
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from bayesmake.arrays import Array
from bayesmake.errors import UserError

MAX_LENGTH = 500
MAX_ABS_CALLS = 4  # each doubles the work of finding cut points; beyond this, simulate
_WORDS = {"and", "or", "not", "abs"}
_TOKEN = re.compile(
    r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|`(?P<quoted>[^`]+)`"
    r"|(?P<name>[^\W\d]\w*(?:\[[\d\s,]+\])?)"
)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
}


class Hypothesis:
    def __init__(self, text: str) -> None:
        self.text = text
        self.parameters: list[str] = []
        if len(text) > MAX_LENGTH:
            raise UserError(f"'{text[:30]}...' is longer than {MAX_LENGTH} characters, the limit.")
        source = _TOKEN.sub(self._placeholder, text.replace("≤", "<=").replace("≥", ">="))
        try:
            self._tree = ast.parse(" ".join(source.replace("#", "?").split()), mode="eval").body
            self.holds(dict.fromkeys(self.parameters, np.ones(1)))
        except (SyntaxError, KeyError, ValueError, RecursionError):
            raise UserError(
                f"cannot read '{text}'. Compare parameters and numbers with < <= > >=, using "
                "+ - * /, abs(), 'and' and 'or'; for example, 31 < mu < 33."
            ) from None
        if not self.parameters:
            raise UserError(f"'{text}' names no parameter.")

    def _placeholder(self, token: re.Match[str]) -> str:
        # Stand-ins let a parameter be called lambda or theta[1].
        if token["number"]:
            return f" {float(token[0])!r} "
        if token[0] in _WORDS:
            return token[0]
        name = token["quoted"] or "".join(token[0].split())
        if name not in self.parameters:
            self.parameters.append(name)
        return f" p{self.parameters.index(name)} "

    @cached_property
    def equated(self) -> list[str]:
        """The parameters on either side of == or !=."""
        sides = [
            side
            for node in ast.walk(self._tree)
            if isinstance(node, ast.Compare)
            for op, pair in zip(
                node.ops, itertools.pairwise([node.left, *node.comparators]), strict=True
            )
            if isinstance(op, ast.Eq | ast.NotEq)
            for side in pair
        ]
        used = {node.id for side in sides for node in ast.walk(side) if isinstance(node, ast.Name)}
        return [name for index, name in enumerate(self.parameters) if f"p{index}" in used]

    def never_equal(self) -> str:
        return (
            f"in '{self.text}', a continuous parameter is never exactly equal to a value. Ask "
            f"about a range, such as abs({self.equated[0]} - value) < tolerance."
        )

    def holds(self, values: Mapping[str, Array]) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(self._truth(self._tree, values))

    def cut_points(self) -> Array | None:
        """The values of a lone parameter at which the truth can change; None if not known."""
        nodes = list(ast.walk(self._tree))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        divisors = [
            n.right for n in nodes if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Div)
        ]
        is_rational = any(isinstance(n, ast.Name) for d in divisors for n in ast.walk(d))
        if len(self.parameters) > 1 or len(calls) > MAX_ABS_CALLS or is_rational:
            return None
        unknown = {self.parameters[0]: Polynomial([0, 1])}
        cuts: list[float] = []
        for choice in itertools.product((1, -1), repeat=len(calls)):
            signs = dict(zip(calls, choice, strict=True))
            for node in (node for node in nodes if isinstance(node, ast.Compare)):
                sides = [self._number(s, unknown, signs) for s in (node.left, *node.comparators)]
                for left, right in itertools.pairwise(sides):
                    cuts.extend((Polynomial([0]) + left - right).trim().roots().real)
        return np.unique(cuts)

    def _truth(self, node: ast.expr, values: Mapping[str, Any]) -> Any:
        match node:
            case ast.BoolOp(op, parts):
                return reduce(_OPERATORS[type(op)], (self._truth(p, values) for p in parts))
            case ast.UnaryOp(ast.Not(), inner):
                return np.logical_not(self._truth(inner, values))
            case ast.Compare(left, ops, others):
                sides = itertools.pairwise(self._number(s, values, {}) for s in (left, *others))
                steps = (_OPERATORS[type(op)](*pair) for op, pair in zip(ops, sides, strict=True))
                return reduce(np.logical_and, steps)
        raise ValueError

    def _number(self, node: ast.expr, values: Mapping[str, Any], signs: Mapping[Any, int]) -> Any:
        match node:
            case ast.Constant(float(value)):
                return np.float64(value)
            case ast.Name(name):
                return values[self.parameters[int(name[1:])]]
            case ast.UnaryOp(op, inner):
                return _OPERATORS[type(op)](self._number(inner, values, signs))
            case ast.BinOp(left, op, right):
                pair = self._number(left, values, signs), self._number(right, values, signs)
                return _OPERATORS[type(op)](*pair)
            case ast.Call(ast.Name("abs"), [inner], []):
                value = self._number(inner, values, signs)
                return value * signs[node] if signs else abs(value)
        raise ValueError
