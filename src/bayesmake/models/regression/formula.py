"""An lme4 formula, parsed into its response, terms and group terms. No data are needed."""

from collections.abc import Iterable
from typing import NamedTuple

from bayesmake.maths.expression import Expression
from bayesmake.maths.syntax import BACKTICKS, Name, Parser, names_in
from bayesmake.maths.tokens import Token, Tokens, as_typed
from bayesmake.models.regression import spellings
from bayesmake.models.regression.variables import Term, Variable, written

MAX_LENGTH = 20_000
MAX_COEFFICIENTS = 1_000
MAX_DEGREE = 10
MAX_GROUP_TERMS = 50


class Terms(NamedTuple):
    has_intercept: bool
    terms: list[Term]
    """Single variables, then pairs, and so on."""


class Varying(NamedTuple):
    """A group term as written, for one grouping factor."""

    columns: tuple[str, ...]
    effects: Terms
    is_correlated: bool


class Formula:
    def __init__(self, text: str) -> None:
        parser = _FormulaParser(Tokens(text, MAX_LENGTH))
        self.text = text
        self.left, self.fixed = parser.formula()
        self.group_terms = parser.group_terms
        self.has_intercept = self.fixed.has_intercept
        self.response = self.left.expression
        """For `scale(y)`, only y: `left.values` applies the whole left side."""
        self.response_name = self.left.name

    @property
    def variables(self) -> list[Variable]:
        """Those on the right, but for columns that only group."""
        parts = [self.fixed, *(varying.effects for varying in self.group_terms)]
        return list(dict.fromkeys(it for part in parts for term in part.terms for it in term))

    @property
    def grouping_columns(self) -> list[str]:
        return list(dict.fromkeys(name for it in self.group_terms for name in it.columns))


class _Sum:
    """Terms, each in the order in which it was first written."""

    def __init__(self, terms: Iterable[Term] = (), intercept: bool | None = None) -> None:
        self.terms: dict[frozenset[Variable], Term] = {}
        self.intercept = intercept
        for term in terms:
            self.terms.setdefault(frozenset(term), term)

    def add(self, other: "_Sum") -> None:
        self.terms |= {key: term for key, term in other.terms.items() if key not in self.terms}
        self.intercept = self.intercept if other.intercept is None else other.intercept

    def finished(self) -> Terms:
        return Terms(self.intercept is not False, sorted(self.terms.values(), key=len))


class _FormulaParser:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.parser = tokens, Parser(tokens)
        self.group_terms: list[Varying] = []
        self._group_terms_read = 0
        self._first_uses: dict[Variable, Token] = {}

    def formula(self) -> tuple[Variable, Terms]:
        tokens = self.tokens
        left = self._left()
        start = tokens.peek()
        fixed = self._sum().finished()
        if tokens.peek().kind != "end":
            raise self._unexpected("+, -, : or *")
        if not (fixed.has_intercept or fixed.terms or self.group_terms):
            raise tokens.error("no term is left. For a mean alone, write ~ 1.", start)
        for variable, token in self._first_uses.items():
            if variable.expression.tree == left.expression.tree:
                raise tokens.error(f"{left.name} is the response, so it cannot predict.", token)
        self._refuse_two_types()
        return left, fixed

    def _left(self) -> Variable:
        tokens = self.tokens
        start = tokens.peek()
        if tokens.is_at("~"):
            raise tokens.unexpected("the response", "Write response ~ predictors.")
        if tokens.function() == "poly":
            raise tokens.error("poly() gives several columns, and the response is one.")
        if tokens.function() in ("I", "factor", "scale", *spellings.FUNCTIONS):
            left = self._variable()
        else:
            expression = self._expression()
            left = Variable(
                expression.column or tokens.compact(0),
                "column" if expression.column else "expression",
                expression,
            )
        if not tokens.accept("~"):
            advice = spellings.LEFT_SIGNS.get(tokens.peek().text)
            raise tokens.unexpected("~", advice) if advice else self.parser.unexpected("~")
        self._refuse_both_uses(left, start)
        return left

    def _sum(self) -> _Sum:
        total = _Sum()
        sign = self.tokens.accept("+", "-")
        while True:
            start, groups = self.tokens.peek(), self._group_terms_read
            part = self._product()
            if sign and sign.text == "-":
                self._subtract(total, part, start, groups)
            else:
                total.add(part)
            self._limit(len(total.terms), start)
            if not (sign := self.tokens.accept("+", "-")):
                return total
            # R takes `x + -1` for `x - 1`.
            sign = (sign.text == "+" and self.tokens.accept("-")) or sign

    def _subtract(self, total: _Sum, part: _Sum, start: Token, groups: int) -> None:
        if self._group_terms_read > groups:
            raise self.tokens.error("a group term cannot be removed. Leave it out.", start)
        if part.terms and total.terms.keys().isdisjoint(part.terms):
            raise self.tokens.error(
                f"- removes a term, and {written(next(iter(part.terms.values())))} is not among "
                f"those before it. For a difference, write I(a - b). {BACKTICKS}",
                start,
            )
        for key in part.terms:
            total.terms.pop(key, None)
        if part.intercept is not None:
            total.intercept = not part.intercept

    def _product(self, sign: str = "*") -> _Sum:
        """`a * b` is `a + b + a:b`, and : binds the tighter."""
        groups = self._group_terms_read
        left = self._product(":") if sign == "*" else self._factor()
        while token := self.tokens.accept(sign):
            right = self._product(":") if sign == "*" else self._factor()
            if self._group_terms_read > groups:
                raise self.tokens.error("join a group term to the others with +.", token)
            if not (left.terms and right.terms and left.intercept is right.intercept is None):
                raise self.tokens.error(f"{sign} joins columns, not 0 or 1.", token)
            if len(left.terms) == 1 and left.terms.keys() == right.terms.keys():
                raise self.tokens.error(f"{sign} is an interaction. {spellings.SIGNS['^']}", token)
            self._limit(len(left.terms) * len(right.terms) // 2, token)
            firsts, seconds = left.terms.values(), right.terms.values()
            pairs = [tuple(dict.fromkeys(a + b)) for a in firsts for b in seconds]
            left = _Sum([*firsts, *seconds, *pairs] if sign == "*" else pairs)
            self._limit(len(left.terms), token)
        return left

    def _limit(self, terms: int, token: Token) -> None:
        if terms > MAX_COEFFICIENTS:
            raise self.tokens.error(
                f"that makes more than {MAX_COEFFICIENTS:,} terms, the limit.", token
            )

    def _factor(self) -> _Sum:
        tokens = self.tokens
        start = tokens.peek()
        if start.kind == "number":
            if float(start.text) not in (0, 1) or tokens.peek(1).kind == "name":
                raise tokens.error(
                    "the only numbers among terms are 0 and 1, for the intercept. Arithmetic goes "
                    f"in I(), as in I(2 * x). {BACKTICKS}"
                )
            return _Sum(intercept=bool(float(tokens.take().text)))
        if not tokens.accept("("):
            variable = self._variable()
            self._refuse_both_uses(variable, start)
            self._first_uses.setdefault(variable, start)
            return _Sum([(variable,)])
        groups = self._group_terms_read
        with tokens.nested():
            inner = self._sum()
        if bar := tokens.accept("|", "||"):
            if self._group_terms_read > groups:
                raise tokens.error(f"group terms do not nest. {spellings.SIGNS['|']}", bar)
            self._group_term(inner.finished(), bar)
            inner = _Sum()
        if not tokens.accept(")"):
            if bar:
                advice = "A group is a column, a:b or a/b; crossed groups are (1 | a) + (1 | b)."
                raise tokens.unexpected(")", advice)
            raise self._unexpected("an operator or )")
        return inner

    def _group_term(self, effects: Terms, bar: Token) -> None:
        if not (effects.has_intercept or effects.terms):
            raise self.tokens.error("nothing is left to vary between the groups.", bar)
        self._group_terms_read += 1
        columns: list[str] = []
        while True:
            start = self.tokens.peek()
            variable = self._variable()
            if variable.kind not in ("column", "factor") or variable.name in columns:
                raise self.tokens.error("a group is a column, or a:b or a/b of two others.", start)
            columns.append(variable.name)
            if not self.tokens.accept(":"):
                self._add_varying(Varying(tuple(columns), effects, bar.text == "|"), start)
                if not self.tokens.accept("/"):
                    return

    def _add_varying(self, new: Varying, start: Token) -> None:
        def parts(effects: Terms) -> set[frozenset[Variable]]:
            return {*map(frozenset, effects.terms), *[frozenset()] * effects.has_intercept}

        for old in self.group_terms:
            if set(old.columns) != set(new.columns):
                continue
            if old[1:] == new[1:]:  # as in (1 | a/b) + (1 | a/c)
                return
            if parts(old.effects) & parts(new.effects):
                name = ":".join(map(as_typed, new.columns))
                raise self.tokens.error(
                    f"two group terms let the same thing vary by {name}; each has an intercept "
                    f"unless it starts with 0 +. Write (x + z | {name}), or (x + z || {name}) for "
                    "no correlations.",
                    start,
                )
        self.group_terms.append(new)
        if len(self.group_terms) > MAX_GROUP_TERMS:
            raise self.tokens.error(f"the limit is {MAX_GROUP_TERMS} group terms.", start)

    def _variable(self) -> Variable:
        tokens = self.tokens
        index, start, function = tokens.index, tokens.peek(), tokens.function()
        if start.kind not in ("name", "backticked"):
            raise self._unexpected("a column")
        if function is None:
            name = tokens.take().text
            return Variable(name, "column", Expression(tokens.typed(index), Name(name)))
        if function in spellings.FUNCTIONS:
            raise tokens.error(f"{function}() is not supported. {spellings.FUNCTIONS[function]}")
        if function not in ("I", *spellings.ARGUMENTS):
            expression = self._expression(only_call=True)
            return Variable(tokens.compact(index), "expression", expression)
        tokens.take(), tokens.take()
        expression = self._expression()
        degree = self._degree() if function == "poly" else 1
        if function == "I":
            self.parser.close()
            return Variable(tokens.compact(index), "expression", expression)
        if function == "factor" and not expression.column:
            raise tokens.error(spellings.ARGUMENTS[function], start)
        if not tokens.accept(")"):
            raise tokens.unexpected(")", spellings.ARGUMENTS[function])
        if function == "factor":
            return Variable(expression.names[0], "factor", expression)
        if function == "poly":
            return Variable(tokens.compact(index), "poly", expression, degree)
        return Variable(tokens.compact(index), "scale", expression)

    def _degree(self) -> int:
        if not self.tokens.accept(",") or self.tokens.peek().kind != "number":
            raise self.tokens.unexpected("a degree", spellings.ARGUMENTS["poly"])
        if (degree := float(self.tokens.peek().text)) not in range(1, MAX_DEGREE + 1):
            raise self.tokens.error(f"the degree is a whole number from 1 to {MAX_DEGREE}.")
        self.tokens.take()
        return int(degree)

    def _expression(self, *, only_call: bool = False) -> Expression:
        index, start = self.tokens.index, self.tokens.peek()
        tree = self.parser.value() if only_call else self.parser.expression()
        if not names_in(tree):
            raise self.tokens.error(f"this names no column. {BACKTICKS}", start)
        return Expression(self.tokens.typed(index), tree)

    def _refuse_both_uses(self, variable: Variable, start: Token) -> None:
        for name in set(variable.expression.labels) & set(variable.expression.numbers):
            raise self.tokens.error(f"{name} is used both as labels and as numbers.", start)

    def _refuse_two_types(self) -> None:
        """A column has one effect, which is a slope or a difference between its labels."""
        factors = {it.name for it in self._first_uses if it.kind == "factor"}
        labels = factors | {name for it in self._first_uses for name in it.expression.labels}
        for variable, token in self._first_uses.items():
            barred = {"factor": set(), "column": factors}.get(variable.kind, labels)
            for name in barred.intersection(variable.expression.numbers):
                raise self.tokens.error(
                    f"{name} is categorical elsewhere in the formula. Write "
                    f"factor({as_typed(name)}) throughout, or copy the column to use its numbers.",
                    token,
                )

    def _unexpected(self, wanted: str) -> Exception:
        token = self.tokens.peek()
        if token.kind in ("sign", "end"):
            return self.tokens.unexpected(wanted, spellings.SIGNS.get(token.text, ""))
        return self.tokens.unexpected(wanted, f"Join terms with +. {BACKTICKS}")
