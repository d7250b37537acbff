"""Hypotheses such as "31 < mu < 33": conditions on parameters."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from bayesmake.arrays import Array
from bayesmake.errors import UserError
from bayesmake.maths.expression import UNARY, Expression, folded, number
from bayesmake.maths.syntax import (
    Call,
    Chain,
    Name,
    Node,
    Number,
    is_comparison,
    is_condition,
    names_in,
    walk,
)

MAX_ABS_CALLS = 4  # each doubles the work of finding cut points; beyond this, simulate
MAX_POWER = 4  # the roots of higher powers lose their digits


def parameter_named(typed: str, known: Iterable[str]) -> str:
    """The parameter that `b[log(x + 1)]` means: its name has no needless spaces or backticks."""

    def bare(name: str) -> str:
        return re.sub(r"[\s`]", "", name).replace("'", '"')

    if "[" not in typed or typed in (names := list(known)):
        return typed
    alike = [name for name in names if bare(name) == bare(typed)]
    return alike[0] if len(alike) == 1 else typed


class Hypothesis:
    def __init__(self, text: str, known: Iterable[str] = ()) -> None:
        """`known` are the model's parameters, if they are known."""
        self.text = text
        self._expression = expression = Expression(text)
        nodes = list(walk(expression.tree))
        self._comparisons = [it for it in nodes if isinstance(it, Chain) and is_comparison(it)]
        sides = (side for comparison in self._comparisons for side in comparison.operands)
        is_nested = any(is_condition(node) for side in sides for node in walk(side))
        if not expression.is_condition or expression.labels or is_nested:
            raise UserError(
                f"cannot read '{text}'. Compare parameters and numbers with < <= > >=, joined by "
                "'and' or 'or'; for example, 31 < mu < 33."
            )
        if not expression.names:
            raise UserError(f"'{text}' names no parameter.")
        names = list(known)
        self._meant = {typed: parameter_named(typed, names) for typed in expression.names}
        self.parameters = list(dict.fromkeys(self._meant.values()))

    @cached_property
    def equated(self) -> list[str]:
        """The parameters on either side of == or !=."""
        used = {
            self._meant[name]
            for sign, *pair in self._pairs()
            if sign in ("==", "!=")
            for side in pair
            for name in names_in(side)
        }
        return [name for name in self.parameters if name in used]

    def never_equal(self) -> str:
        return (
            f"in '{self.text}', a continuous parameter is never exactly equal to a value. Ask "
            f"about a range, such as abs({self.equated[0]} - value) < tolerance."
        )

    def holds(self, values: Mapping[str, Array]) -> Array:
        return self._expression.holds({typed: values[it] for typed, it in self._meant.items()})

    def cut_points(self) -> Array | None:
        """The values of a lone parameter at which the truth can change; None if not known."""
        nodes = [node for node in walk(self._expression.tree) if names_in(node)]
        calls = list({it: 0 for it in nodes if isinstance(it, Call) and it.function == "abs"})
        if len(self.parameters) > 1 or len(calls) > MAX_ABS_CALLS:
            return None
        if not all(map(_keeps_polynomials, nodes)):
            return None
        cuts: list[float] = []
        for choice in itertools.product((1, -1), repeat=len(calls)):
            signs: dict[Node, int] = dict(zip(calls, choice, strict=True))
            for _, left, right in self._pairs():
                with np.errstate(all="ignore"):
                    gap = Polynomial([0]) + _polynomial(left, signs) - _polynomial(right, signs)
                if not np.isfinite(gap.coef).all():
                    return None
                cuts.extend(gap.trim().roots().real)
        return np.unique(cuts)

    def _pairs(self) -> Iterator[tuple[str, Node, Node]]:
        for chain in self._comparisons:
            yield from zip(chain.operators, chain.operands, chain.operands[1:], strict=False)


def _keeps_polynomials(node: Node) -> bool:
    match node:
        case Call(function, _):
            return function in ("abs", "+", "-", "not")
        case Chain(("^",), (base, power)):
            is_repeated = any(isinstance(it, Chain) and "^" in it.operators for it in walk(base))
            is_low = isinstance(power, Number) and power.value in range(MAX_POWER + 1)
            return is_low and not is_repeated
        case Chain(operators, (_, *others)):
            steps = zip(operators, others, strict=True)
            divisors = [operand for sign, operand in steps if sign == "/"]
            return all(not names_in(it) and Expression("", it).value({}) != 0 for it in divisors)
    return True


def _polynomial(node: Node, signs: Mapping[Node, int]) -> Any:
    """`signs` stand in for the calls of abs()."""
    match node:
        case Name():
            return Polynomial([0, 1])
        case Call(function, argument) if names_in(argument):
            inner = _polynomial(argument, signs)
            return inner * signs[node] if function == "abs" else UNARY[function](inner)
        case Chain(operators, operands) if names_in(node):
            return folded(operators, [_polynomial(operand, signs) for operand in operands])
    return number(node, {})
