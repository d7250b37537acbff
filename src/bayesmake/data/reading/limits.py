"""Cells such as <0.05 and >100, which say only on which side of a number a value lies."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayesmake.data.reading.arrays import among, blanked, matching, text_bytes

SIGNS = "<>≤≥＜＞"
_SIGN = rf"^[{SIGNS}]=?[\s\p{{Zs}}]*"
_NUMBER = r"([-+−$€£¥]?[.,]?\d)"


def split_limits(cells: pa.Array, codes: Sequence[str]) -> tuple[pa.Array, NDArray[np.int8]]:
    """The cells without their signs, and for each +1 (above), -1 (below) or 0."""
    content = text_bytes(cells) if pa.types.is_string(cells.type) else b""
    if not any(sign.encode() in content for sign in SIGNS):
        return cells, np.zeros(len(cells), np.int8)
    is_limit = matching(cells, _SIGN + _NUMBER)
    sides = np.where(matching(cells, "^[>≥＞]"), 1, -1) * is_limit
    if (is_code := is_limit & among(cells, codes)).any():
        cells = blanked(cells, is_code)
    return pc.replace_substring_regex(cells, _SIGN + _NUMBER, r"\1"), sides.astype(np.int8)
