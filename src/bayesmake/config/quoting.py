"""A line of a config with quotes around the names and expressions that YAML would trip on."""

import re
from collections.abc import Iterator

MOST_BRACKETS = 100
QUOTED = r""""[^"]*"|(?<!\w)'(?:[^']|'')*'"""
_PIECE = re.compile(rf"{QUOTED}|`[^`]*`|.")
_ALIAS_OR_BLOCK = re.compile(r"\*[\w-]+|&[\w-]+( .*)?|[|>][-+\d]*")


def requoted(line: str) -> Iterator[str]:
    """As a line of its own, and then as part of a list or mapping that runs over several."""
    start = len(re.findall(r"^\s*(?:- +)*", line)[0])
    stop = next(_outside_brackets(line, r"\s+#(\s|$)|\s\s+#"), len(line.rstrip()))
    before, text, after = line[:start], line[start:stop], line[stop:]
    yield before + _entry(text, in_brackets=False) + after
    yield before + _entries(text) + after


def is_cut_short(value: str, rest: str) -> bool:
    """Whether YAML has ended an expression at a # or comma that is inside its quotes or brackets.

    `rest` is what follows the value on its line.
    """
    if not (re.search("[~<>=[]", value) and re.match(r"\s+#\S|\s*,", rest)):
        return False
    bare = re.sub(rf"{QUOTED}|`[^`]*`", "", value)
    if opened := re.search(r"""(?<!\w)["'`]""", bare):
        return opened[0] in rest
    return any(bare.count(a) > bare.count(b) and b in rest for a, b in ("()", "[]"))


def _outside_brackets(text: str, pattern: str) -> Iterator[int]:
    """Where the pattern stands, outside brackets and quotes."""
    depth, wanted = 0, re.compile(pattern)
    for piece in _PIECE.finditer(text):
        if depth <= 0 and wanted.match(text, piece.start()):
            yield piece.start()
        depth += (piece[0] in ("(", "[", "{")) - (piece[0] in (")", "]", "}"))


def _entries(text: str) -> str:
    """What follows an opening bracket, with or without the closing one."""
    if text.count("[") + text.count("{") > MOST_BRACKETS:
        return text
    end = next(_outside_brackets(text, r"[\]}]"), len(text))
    commas = list(_outside_brackets(text[:end], ","))
    spans = zip([-1, *commas], [*commas, end], strict=True)
    return ",".join(_entry(text[a + 1 : b], in_brackets=True) for a, b in spans) + text[end:]


def _entry(text: str, *, in_brackets: bool) -> str:
    colon = next(_outside_brackets(text, r":(\s|$)"), None)
    parts = [text] if colon is None else [text[:colon], text[colon + 1 :]]
    return ":".join(_value(part, in_brackets=in_brackets) for part in parts)


def _value(padded: str, *, in_brackets: bool) -> str:
    text = padded.strip()
    if text.startswith(("[", "{")):
        return padded.replace(text, text[0] + _entries(text[1:]))
    trips = r"""^[`*"'@%!>|]|: |:$| #""" + r"|[\[\]{},]" * in_brackets
    if not re.search(trips, text) or re.fullmatch(QUOTED, text) or _ALIAS_OR_BLOCK.fullmatch(text):
        return padded
    if '"' in text or "\\" in text:
        return padded.replace(text, "'" + text.replace("'", "''") + "'")
    return padded.replace(text, f'"{text}"')
