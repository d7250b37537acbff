"""The one kind of error that is the user's to fix, shown without a traceback."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Its message says what is wrong, where, and how to put it right."""


def did_you_mean(typed: str, allowed: Iterable[str]) -> str:
    """A sentence, with a leading space, that names the nearest allowed word; or nothing."""
    by_folded = {word.casefold(): word for word in allowed}
    nearest = get_close_matches(typed.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def not_among(typed: str, allowed: Iterable[str], noun: str) -> str:
    """Says that a word is not allowed, which is nearest, and which are."""
    words = list(allowed)
    choices = ", ".join(words[:30]) + (", ..." if len(words) > 30 else "")
    problem = f"there is no {noun} '{typed}'" if typed else f"a {noun} is required"
    return f"{problem}.{did_you_mean(typed, words)} Choose from: {choices or '(none)'}."


def printable(text: str) -> str:
    """Without the control characters by which a label could take over a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
