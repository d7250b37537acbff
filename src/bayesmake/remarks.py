"""Something that a reader should be told, as facts. report/remarks.py has the words."""

from typing import Any, NamedTuple


class Remark(NamedTuple):
    kind: str
    facts: dict[str, Any] = {}


def remark(kind: str, **facts: Any) -> Remark:
    return Remark(kind, facts)
