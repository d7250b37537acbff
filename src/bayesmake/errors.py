"""The one kind of error that is the user's to fix, shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Its message says what is wrong, where, and how to put it right."""


def did_you_mean(typed: str, allowed: Iterable[str]) -> str:
    """A sentence, with a leading space, that names the nearest allowed word; or nothing."""
    by_folded = {word.casefold(): word for word in allowed}
    nearest = get_close_matches(typed.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
