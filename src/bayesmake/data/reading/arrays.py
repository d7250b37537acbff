"""Conversions to and from Arrow. Its own (`pa.array`, `to_numpy`) import pandas, which is slow."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmake.data.reading.cells import PLAIN_FORMS


def strings(texts: Iterable[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def text_bytes(text: pa.Array) -> bytes:
    """All cells end to end: the quickest way to learn that a character occurs in none."""
    return bytes(text.buffers()[2] or b"")


def flags(booleans: pa.Array) -> NDArray[np.bool_]:
    """The booleans as a NumPy mask, with False for null."""
    definite = pc.and_kleene(booleans, booleans.is_valid())
    return np.from_dlpack(definite.cast(pa.uint8())).astype(np.bool_)


def filled(text: pa.Array) -> NDArray[np.bool_]:
    return np.from_dlpack(pc.binary_length(text)) > 0


def floats(numbers: pa.Array) -> NDArray[np.float64]:
    """The numbers, or plain text that spells them, with NaN for null."""
    values = numbers.cast(pa.float64())
    if values.null_count:
        values = pc.coalesce(values, strings(["nan"]).cast(pa.float64())[0])
    return np.asarray(np.from_dlpack(values), dtype=np.float64)


def select(cells: pa.Array, keep: NDArray[np.bool_]) -> pa.Array:
    return cells if keep.all() else cells.filter(_booleans(keep))


def blanked(text: pa.Array, rows: NDArray[np.bool_]) -> pa.Array:
    return pc.if_else(_booleans(rows), strings([""])[0], text)


def _booleans(mask: NDArray[np.bool_]) -> pa.Array:
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits])


def matching(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(text, pattern))


def among(text: pa.Array, choices: Iterable[str]) -> NDArray[np.bool_]:
    return flags(pc.is_in(text, value_set=strings(choices)))


def plain(text: pa.Array) -> pa.Array:
    """With ASCII in place of typographic and full-width digits and signs."""
    content = text_bytes(text)
    if not content.isascii():
        for form, ascii_form in PLAIN_FORMS.items():
            if form.encode() in content:
                text = pc.replace_substring(text, form, ascii_form)
    return text
