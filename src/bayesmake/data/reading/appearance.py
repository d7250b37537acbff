"""How far each row stands out from the others by its layout, before any arithmetic.

Scores are log10 odds in favour of a summary row. Their sizes are judgements, held to the rates
that the tests measure on simulated tables.
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesmake.arrays import Array
from bayesmake.data.reading.cells import shape, stem
from bayesmake.data.reading.excerpt import Excerpt
from bayesmake.data.reading.header import folded
from bayesmake.data.reading.margins import NOTE_OPENING

SUMMARY_WORD = re.compile(
    r"((grand|sub|overall|column)[ -]?)?(totals?|sum|mean|average|avg)( ?\(.*\))?[ .:=]*"
    r"|total (of|for|all) .*|summe|gesamt|mittelwert|somme|moyenne|totale|totaal|合計|総計|平均"
)
# These may follow a total, but are too often real labels to count for much.
STATISTIC_WORD = re.compile(r"(n|count|median|min(imum)?|max(imum)?|s\.?[de]m?|st\.?d.*|var.*)\W*")

BREAKS_PATTERN = 2.0  # "All" among s1, s2, ... or among 1, 2, ...
LACKS_LABEL = 1.5
AFTER_GAP = 1.5
NEW_LABEL = 1.2  # in a column whose other labels recur
MORE_DECIMALS = 1.0
NO_LABEL_COLUMN = -1.0
FAMILIAR_LABELS = -2.0
NEXT_IN_SERIES = -3.0
MOST = 2.4  # short of a refusal, which takes some arithmetic too

Flags = NDArray[np.bool_]


class Appearance(NamedTuple):
    score: Array
    breaks_pattern: Flags
    after_gap: Flags
    in_series: Flags  # numbered like the other rows
    words: list[str]  # its label, if that is a word such as Total that no other row has
    groups: list[Flags]  # the rows of each label that recurs


def appearance(excerpt: Excerpt) -> Appearance:
    size = len(excerpt.records)
    label, blank, decimals = np.zeros((3, size))
    breaks, in_series, has_own_name = np.zeros((3, size), dtype=np.bool_)
    words, groups, has_labels = [""] * size, [], False
    for at, cells in enumerate(excerpt.columns):
        values = excerpt.values[:, at]
        is_number, is_filled = ~np.isnan(values), np.array([bool(cell) for cell in cells])
        counts = Counter(cells)
        occurs_once = np.array([counts[cell] == 1 for cell in cells]) & is_filled
        if 2 * is_number.sum() > is_filled.sum():
            unlike = is_filled & ~is_number
            is_counter = _counts_rows(values) & (at not in excerpt.analysed.values())
            in_series |= is_counter
            if is_counter.any():
                blank = np.maximum(blank, _if_rare(~is_filled, LACKS_LABEL))
            elif is_number.sum() > 3:
                finer = (
                    excerpt.steps[:, at]
                    < np.sort(excerpt.steps[is_number, at])[size // 3 % is_number.sum()] / 2
                )
                decimals = np.maximum(decimals, _if_rare(finer, MORE_DECIMALS))
        elif 2 * is_filled.sum() > size:
            has_labels = True
            unlike, numbered = _against_pattern(cells)
            in_series |= numbered & (2 * len(counts) > size)
            blank = np.maximum(blank, _if_rare(~is_filled, LACKS_LABEL))
            if 2 * occurs_once.sum() < size:
                label = np.maximum(label, _if_rare(occurs_once & ~numbered, NEW_LABEL))
                common = [name for name, count in counts.most_common(12) if name and count > 1]
                groups += [np.array(cells) == name for name in common]
            else:
                has_own_name |= occurs_once & ~numbered
        else:
            unlike = np.zeros(size, dtype=np.bool_)
        label = np.maximum(label, strength := _if_rare(unlike, BREAKS_PATTERN))
        breaks |= strength >= LACKS_LABEL - 0.1
        for row in np.flatnonzero(is_filled & ~is_number):
            if SUMMARY_WORD.fullmatch(name := folded(cells[row])):
                label[row] = max(label[row], MOST if occurs_once[row] else 1.0)
                words[row] = cells[row] if occurs_once[row] else words[row]
            elif occurs_once[row] and STATISTIC_WORD.fullmatch(name):
                label[row] = max(label[row], 1.0)

    first, last = np.transpose([record[:2] for record in excerpt.records])
    gaps = np.r_[False, first[1:] > last[:-1] + 1]
    gaps[excerpt.seam or 0] = False
    gap = _if_rare(gaps, AFTER_GAP)
    usual = np.select(
        [in_series & has_own_name, in_series, has_own_name],
        [NEXT_IN_SERIES / 2, NEXT_IN_SERIES, 0.0],
        FAMILIAR_LABELS if has_labels else NO_LABEL_COLUMN,
    )
    is_excused = (label > 0) | ((blank > 0) & ~in_series)
    score = np.where(is_excused, -1.0 * in_series, usual) + label + blank + gap + decimals
    return Appearance(
        np.minimum(score, MOST), breaks & ~in_series, gap > 0, in_series, words, groups
    )


def _if_rare(has_trait: Flags, most: float) -> Array:
    """A trait counts for less the more often it turns up. A run of rows turns up once."""
    runs = np.count_nonzero(np.diff(has_trait.astype(int), prepend=0) == 1)
    if not runs or has_trait.mean() > 0.5:
        return np.zeros(len(has_trait))
    return has_trait * min(most, 0.8 + np.log10(len(has_trait) / runs), most * (3 / runs) ** 0.25)


def _counts_rows(values: Array) -> Flags:
    """The rows that take the column's usual step from a neighbour, as ids and years do."""
    steps = np.diff(values)
    known = steps[np.isfinite(steps) & (steps != 0)]
    step, count = Counter(known.tolist()).most_common(1)[0] if len(known) else (0, 0)
    takes_step = (steps == step) & (2 * count >= max(len(steps), 3))
    return np.r_[False, takes_step] | np.r_[takes_step, False]


def _against_pattern(cells: list[str]) -> tuple[Flags, Flags]:
    """The labels that break the column's pattern, and those that belong to a numbered series."""
    shapes, stems = ([form(cell) for cell in cells] for form in (shape, stem))
    (usual, count), *_ = Counter(shapes).most_common(1)
    is_pattern = "0" in usual and 2 * count >= len(cells)
    unlike = [
        (is_pattern and form not in ("", usual)) or bool(NOTE_OPENING.match(cell))
        for cell, form in zip(cells, shapes, strict=True)
    ]
    counts = Counter(stems)
    numbered = np.array(["0" in it and counts[it] > 2 for it in stems]) & ~np.array(unlike)
    return np.array(unlike), numbered
