"""The words and signs of an expression or a formula, and messages that point at one."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from bayesmake.errors import UserError, printable

MAX_DEPTH = 40
KEYWORDS = ("and", "or", "not")
PLAIN_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "～": "~", "∼": "~"}
# \w lacks the vowel signs of Indian scripts and Thai, and accents that are stored apart.
_MARKS = r"\u0300-\u036f\u0900-\u0eff\u3099\u309a"
_BRACKETS = r"\[(?:[^\[\]]|\[[^\[\]]*\])+\]\]?|\[[^\]]+\]"  # b[age=(10,20]], b[age=[10,20)]
_NAME = rf"(?:[^\W\d]|\.[^\W\d])[\w.{_MARKS}]*"
_TOKEN = re.compile(
    r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|`(?P<backticked>[^`]+)`"
    r"""|(?P<label>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)"""
    rf"|(?P<name>{_NAME}(?:{_BRACKETS})*)"
    r"|(?P<sign>[<>=!]=|\*\*|\|\||&&|%\w*%|\S)"
)


class Token(NamedTuple):
    kind: str
    """number, name, backticked, label, sign (the keywords too) or end."""
    text: str
    start: int
    end: int


def as_typed(name: str) -> str:
    """A column's name as an expression must spell it."""
    return name if re.fullmatch(_NAME, name) and name not in KEYWORDS else f"`{name}`"


def _token(found: re.Match[str]) -> Token:
    kind = str(found.lastgroup)
    text = found[kind]
    if kind == "label":
        text = unicodedata.normalize("NFC", text[1:-1].strip())
    elif kind == "sign" or (kind == "name" and text in KEYWORDS):
        kind, text = "sign", PLAIN_SIGNS.get(text, text)
    elif kind == "name" and re.fullmatch(r"[^\[]+\[[\d\s,]+\]", text):
        text = "".join(text.split())
    return Token(kind, text, *found.span())


class Tokens:
    def __init__(self, text: str, longest: int) -> None:
        if len(text) > longest:
            raise UserError(
                f"'{printable(text[:30])}...' is longer than {longest:,} characters, the limit."
            )
        self.text, self.index, self._depth = text, 0, 0
        end = Token("end", "", len(text.rstrip()), len(text))
        self._all = [*map(_token, _TOKEN.finditer(text)), end]

    def peek(self, ahead: int = 0) -> Token:
        return self._all[min(self.index + ahead, len(self._all) - 1)]

    def take(self) -> Token:
        token = self.peek()
        self.index += token.kind != "end"
        return token

    def is_at(self, *signs: str, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        return token.kind == "sign" and token.text in signs

    def accept(self, *signs: str) -> Token | None:
        return self.take() if self.is_at(*signs) else None

    def function(self) -> str | None:
        """The next word, if a bracket follows it."""
        return self.peek().text if self.peek().kind == "name" and self.is_at("(", ahead=1) else None

    def typed(self, start: int) -> str:
        """The text from the token of this index to the last one taken."""
        return self.text[self._all[start].start : self._all[self.index - 1].end]

    def compact(self, start: int) -> str:
        """As `typed`, without backticks or needless spaces."""
        spelling = {"and": " and ", "or": " or ", "not": "not "}
        return "".join(
            f'"{text}"' if kind == "label" else spelling.get(text, text) if kind == "sign" else text
            for kind, text, *_ in self._all[start : self.index]
        )

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.error(f"it is nested more than {MAX_DEPTH} deep, the limit.")
        yield
        self._depth -= 1

    def error(self, problem: str, token: Token | None = None) -> UserError:
        at = (token or self.peek()).start
        start, stop = max(at - 60, 0), at + 60
        shown = "..." * (start > 0) + self.text[start:stop] + "..." * (stop < len(self.text))
        shown = re.sub(r"\s", " ", shown).strip()
        return UserError(printable(f"cannot read '{shown}' at character {at + 1}: {problem}"))

    def unexpected(self, wanted: str, advice: str = "") -> UserError:
        token = self.peek()
        if self.is_at(*"`\"'“‘["):
            return self.error(f"this {token.text} is never closed, or holds nothing.")
        found = f"found '{self.text[token.start : token.end][:40]}'"
        found = "it ends there" if token.kind == "end" else found
        return self.error(f"expected {wanted}, but {found}. {advice}".strip())
