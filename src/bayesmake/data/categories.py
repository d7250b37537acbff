"""The labels of a categorical column: their order, and those that may not be labels at all."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from bayesmake.data.prepare import in_natural_order, reordered
from bayesmake.data.reading import Labels, Table
from bayesmake.data.reading.cells import BOOLEANS, is_missing, printed_number
from bayesmake.data.reading.header import folded, listed, nearest, quoted
from bayesmake.errors import UserError

# In a column of numbers these mean "no value", but among labels they are ordinary.
ORDINARY = re.compile(r"(?i:none)|[-–—−]+|Na|Nan|[Nn]ull")


def as_listed(table: Table, column: str, listing: Sequence[str]) -> Labels:
    """In the order of `categories`, with any of its labels that no row has."""
    codes, names = table.labels[column]
    order = [unicodedata.normalize("NFC", label.strip()) for label in listing]
    if len(set(order)) < len(order):
        twice = next(label for label in order if order.count(label) > 1)
        raise UserError(f"categories.{column}: {quoted(twice)} is listed twice.")
    positions = {label: position for position, label in enumerate(order)}
    by_meaning: dict[object, list[int]] = {}
    for label, position in positions.items():
        by_meaning.setdefault(label_meaning(label), []).append(position)
    recoded = []
    for code, name in enumerate(names):
        found = [positions[name]] if name in positions else by_meaning.get(label_meaning(name), [])
        if len(found) != 1:
            raise UserError(
                f"{locate_label(table, column, code)}: {quoted(name)} is not among the column's "
                f"'categories', {listed(order)}.{nearest(name, order[:1000])} Add it there or, if "
                "it means 'no value', to data.missing."
            )
        recoded += found
    return Labels(np.array(recoded, np.int32)[codes], order)


def as_sorted(table: Table, column: str) -> Labels:
    """Numbers by their value, and other labels in natural order."""
    labels = table.labels[column]
    if column not in table.vouched_for:
        _refuse_missing_marks(table, column)
    if all(name.lower() in BOOLEANS for name in labels.names):
        labels = _in_one_case(labels)
    numbers = []
    for name in labels.names:
        if (number := printed_number(name)) is None:
            return in_natural_order(labels)
        numbers.append((number, name))
    return reordered(labels, sorted(range(len(numbers)), key=numbers.__getitem__))


def without_unused(labels: Labels, *, keeps_first: bool) -> Labels:
    is_used = np.bincount(labels.codes, minlength=len(labels.names)) > 0
    is_used[0] |= keeps_first
    names = [name for name, used in zip(labels.names, is_used, strict=True) if used]
    return Labels((np.cumsum(is_used, dtype=np.int32) - 1)[labels.codes], names)


def refuse_two_spellings(table: Table, column: str, *, are_ids: bool) -> None:
    """1 and 1.0 are one dose, but 1.1 and 1.10 two versions. As ids, 01 and 1 always differ."""
    seen: dict[object, str] = {}
    for code, name in enumerate(table.labels[column].names):
        if name.lower() in BOOLEANS:
            continue
        if (
            first := seen.setdefault(_word(name) if are_ids else label_meaning(name), name)
        ) != name:
            raise UserError(
                f"{locate_label(table, column, code)}: {quoted(name)} may be the category "
                f"{quoted(first)} or another. List the column's labels in 'categories': one of "
                "these two if they are the same, and both if they are not."
            )


def locate_label(table: Table, column: str, code: int) -> str:
    return table.locate(int((table.labels[column].codes == code).argmax()), column)


def label_meaning(label: str) -> object:
    """What 1 shares with 1.0, yes and TRUE."""
    number = printed_number(BOOLEANS.get(label.lower(), label))
    return _word(label) if number is None else number


def _word(label: str) -> str:
    """What High shares with high. Short codes, such as the genotypes Aa and aa, stay apart."""
    word = folded(label).removesuffix(".")
    return word if len(word) > 2 and not re.search(r"\d", word) else label


def _in_one_case(labels: Labels) -> Labels:
    spellings = {name.lower(): name for name in sorted(labels.names)}
    recoded = [list(spellings).index(name.lower()) for name in labels.names]
    return Labels(np.array(recoded, np.int32)[labels.codes], list(spellings.values()))


def _refuse_missing_marks(table: Table, column: str) -> None:
    for code, name in enumerate(table.labels[column].names):
        if is_missing(name) and not ORDINARY.fullmatch(name):
            raise UserError(
                f"{locate_label(table, column, code)}: {quoted(name)} could be a label or mean "
                f"'no value'. For no value, set data.missing to [{name!r}]; "
                f"for a label, list it in 'categories', or set data.missing to {{{column}: []}}."
            )
