"""The grammar of expressions. From loosest to tightest: or, and, not, comparisons, + -, * /, a
sign, ^."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bayesmake.errors import UserError
from bayesmake.maths.tokens import Token, Tokens

FUNCTIONS = ("abs", "exp", "log", "log2", "log10", "sqrt")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
TRUTH_VALUES = {"TRUE": 1.0, "True": 1.0, "true": 1.0, "FALSE": 0.0, "False": 0.0, "false": 0.0}
OUR_SIGNS = {
    "=": "To compare, write ==.",
    "**": "For a power, write ^.",
    "!": "Write 'not'.",
    ",": "The decimal mark is a point, and a function takes one value.",
    "%": "Write a percentage as a plain number, such as 0.05.",
    "%in%": 'Write it out, as in x == "a" or x == "b".',
    **dict.fromkeys(["&", "&&"], "Write 'and'."),
    **dict.fromkeys(["|", "||"], "Write 'or'."),
}
OUR_FUNCTIONS = {
    "ln": "log(x)",
    "log1p": "log(x + 1)",
    "pow": "x^2",
    "ifelse": "the condition itself, which gives 0 or 1",
    **dict.fromkeys(["logit", "qlogis"], "log(x / (1 - x))"),
    **{f"np.{name}": f"{name}(x)" for name in FUNCTIONS},
}
BACKTICKS = "A name with spaces or signs, or that starts with a digit, goes in `backticks`."


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Label:
    text: str


@dataclass(frozen=True)
class Call:
    function: str
    """One of FUNCTIONS, a sign, or `not`."""
    argument: "Node"


@dataclass(frozen=True)
class Chain:
    """Operators of one rank. A long sum is flat, so that walking it needs no deep recursion."""

    operators: tuple[str, ...]
    operands: tuple["Node", ...]


Node = Number | Name | Label | Call | Chain


def walk(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Call):
        yield from walk(node.argument)
    for operand in node.operands if isinstance(node, Chain) else ():
        yield from walk(operand)


def names_in(node: Node) -> list[str]:
    return list(dict.fromkeys(it.name for it in walk(node) if isinstance(it, Name)))


def is_comparison(node: Node) -> bool:
    return isinstance(node, Chain) and node.operators[0] in COMPARISONS


def is_condition(node: Node) -> bool:
    if isinstance(node, Call):
        return node.function == "not"
    return isinstance(node, Chain) and node.operators[0] in (*COMPARISONS, "and", "or")


class Parser:
    """Takes one expression from the tokens, and leaves what follows it."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens

    def expression(self) -> Node:
        return self._joined("or", lambda: self._joined("and", self._negation))

    def unexpected(self, wanted: str) -> UserError:
        token = self.tokens.peek()
        advice = BACKTICKS if token.kind in ("name", "number") else OUR_SIGNS.get(token.text, "")
        return self.tokens.unexpected(wanted, advice)

    def close(self) -> None:
        if not self.tokens.accept(")"):
            raise self.unexpected("an operator or )")

    def _chain(self, signs: tuple[str, ...], operand: Callable[[], Node]) -> Node:
        operators, operands = [], [operand()]
        while sign := self.tokens.accept(*signs):
            operators.append(sign.text)
            operands.append(operand())
        return Chain(tuple(operators), tuple(operands)) if operators else operands[0]

    def _joined(self, word: str, part: Callable[[], Node]) -> Node:
        first = self.tokens.index

        def checked() -> Node:
            index, start = self.tokens.index, self.tokens.peek()
            node = part()
            return (
                self._condition(node, start) if index > first or self.tokens.is_at(word) else node
            )

        return self._chain((word,), checked)

    def _condition(self, node: Node, start: Token) -> Node:
        if not is_condition(node):
            raise self.tokens.error("expected a comparison, such as x > 0 or x == 1.", start)
        return node

    def _negation(self) -> Node:
        if not self.tokens.accept("not"):
            return self._comparison()
        start = self.tokens.peek()
        with self.tokens.nested():
            return Call("not", self._condition(self._negation(), start))

    def _comparison(self) -> Node:
        ahead = self.tokens.peek
        kinds = [ahead(0).kind, ahead(2).kind]
        if self.tokens.is_at("==", "!=", ahead=1) and "label" in kinds:
            if not {"name", "backticked"} & set(kinds):
                raise self._stray_label(ahead(2 * kinds.index("label")))
            left, sign, right = (self.tokens.take() for _ in range(3))
            label, name = (left, right) if left.kind == "label" else (right, left)
            return Chain((sign.text,), (Name(name.text), Label(label.text)))
        return self._chain(COMPARISONS, self._sum)

    def _sum(self) -> Node:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/"), self._signed))

    def _signed(self) -> Node:
        with self.tokens.nested():
            if sign := self.tokens.accept("+", "-"):
                return Call(sign.text, self._signed())
            base = self.value()
            return Chain(("^",), (base, self._signed())) if self.tokens.accept("^") else base

    def value(self) -> Node:
        tokens = self.tokens
        if function := tokens.function():
            if function not in FUNCTIONS:
                ours = OUR_FUNCTIONS.get(function)
                usual = f"The functions are {', '.join(FUNCTIONS)}. {BACKTICKS}"
                advice = f"Write {ours}." if ours else usual
                raise tokens.error(f"{function}() is not supported here. {advice}")
            tokens.take()
            return Call(function, self.value())
        if tokens.accept("("):
            inner = self.expression()
            self.close()
            return inner
        token = tokens.peek()
        if token.kind == "label":
            raise self._stray_label(token)
        if token.kind in ("sign", "end"):
            raise self.unexpected("a name or a number")
        tokens.take()
        if token.kind == "name" and token.text in TRUTH_VALUES:
            return Number(TRUTH_VALUES[token.text])
        return Number(float(token.text)) if token.kind == "number" else Name(token.text)

    def _stray_label(self, token: Token) -> UserError:
        return self.tokens.error(
            f'quotes mark a label, to compare with a column as in site == "B". {BACKTICKS}',
            token,
        )
