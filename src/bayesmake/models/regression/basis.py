"""The triangular factor of a design matrix, found a block of rows at a time."""

from typing import NamedTuple

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample
from bayesmake.models.regression.design import Design

ROWS_AT_ONCE = 2**13


class Triangle(NamedTuple):
    kept: Array
    """The positions, among the design's names, of its columns: all present but the intercept."""
    means: Array
    """Zeros, if the design has no intercept."""
    root: Array
    """R, where R'R holds the weighted sums of products about those means."""


def triangle(
    design: Design, rows: Sample, weights: Array | None = None, response: Array | None = None
) -> Triangle:
    """A response becomes the last column."""
    present = np.flatnonzero(design.present(rows))
    width = len(present) + (response is not None)
    root, origin = np.zeros((width, width)), np.zeros(width)
    for start in range(0, rows.size, ROWS_AT_ONCE):
        at = np.arange(start, min(start + ROWS_AT_ONCE, rows.size))
        stack = np.empty((width + len(at), width), order="F")
        stack[:width], block = root, stack[width:]
        block[:, : len(present)] = design.matrix(rows.take(at))[:, present]
        if response is not None:
            block[:, -1] = response[at]
        if design.has_intercept and not start:
            # Shifting first keeps the digits in which 1e9 + 0.1 and 1e9 + 0.2 differ.
            origin[1:] = block[0, 1:]
        block -= origin
        if weights is not None:
            block *= np.sqrt(weights[at])[:, None]
        root = scipy.linalg.qr(stack, overwrite_a=True, mode="raw", check_finite=False)[1]
    if not design.has_intercept:
        return Triangle(present, origin, root)
    return Triangle(present[1:], origin[1:] + root[0, 1:] / root[0, 0], root[1:, 1:])
