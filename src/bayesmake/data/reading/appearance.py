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
from bayesmake.data.reading.coincidence import usual_step
from bayesmake.data.reading.excerpt import Excerpt
from bayesmake.data.reading.header import folded
from bayesmake.data.reading.margins import NOTE_OPENING

SUMMARY_WORD = re.compile(
    r"((grand|sub|overall|column)[ -]?)?(totals?|sum|mean|average|avg)( ?\(.*\))?[ .:=]*"
    r"|total (of|for|all) .*|summe|gesamt|mittelwert|somme|moyenne|totale|totaal|合計|総計|平均"
    r"|(arithmetic|geometric|weighted) mean|(mean|average) value|standard (deviation|error).*"
    r"|9\d ?% ?(ci|confidence).*"
)
# These count only together with arithmetic, since some are real labels too.
STATISTIC_WORD = re.compile(
    r"(n|count|m[eé]dian?.?|min(imum)?|max(imum)?|s\.?[de]m?|st\.?d.*|var.*|[cs][vr]\b.*|range"
    r"|all|overall"
    r"|sum+a|soma|promedio|gemiddelde|durchschnitt|итого|всего|среднее|합계|평균|总计|合计)\W*"
)

BREAKS_PATTERN = 2.0  # "All" among s1, s2, ... or among 1, 2, ...
LACKS_LABEL = 1.5
AFTER_GAP = 1.5
NEW_LABEL = 1.2  # in a column whose other labels recur
MORE_DECIMALS = 1.0
NAMES_STATISTIC = 1.6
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


class Signs:
    """What the columns show about each row. The strongest sign of each kind counts."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.label, self.blank, self.decimals = np.zeros((3, size))
        self.breaks_pattern, self.in_series, self.has_own_name = np.zeros((3, size), dtype=np.bool_)
        self.words = [""] * size
        self.groups: list[Flags] = []
        self.has_labels = False

    def add_numbers(self, values: Array, steps: Array, filled: Flags, *, is_analysed: bool) -> None:
        is_number = ~np.isnan(values)
        self._add_misfits(filled & ~is_number)
        if not is_analysed and (counted := _counts_rows(values)).any():
            self.in_series |= counted
            self.blank = np.maximum(self.blank, _if_rare(~filled, LACKS_LABEL))
        else:
            is_finer = steps < usual_step(steps)
            self.decimals = np.maximum(self.decimals, _if_rare(is_finer, MORE_DECIMALS))

    def add_labels(self, cells: list[str], filled: Flags) -> None:
        self.has_labels = True
        counts, labels = Counter(cells), np.array(cells, dtype=object)
        unlike, numbered = _against_pattern(cells)
        self._add_misfits(unlike)
        self.blank = np.maximum(self.blank, _if_rare(~filled, LACKS_LABEL))
        is_new = np.array([counts[cell] == 1 for cell in cells])
        if 2 * is_new.sum() >= self.size:
            self.in_series |= numbered
            self.has_own_name |= filled & ~numbered
            return
        repeats = labels[1:] == labels[:-1]
        is_in_run = np.r_[False, repeats] | np.r_[repeats, False]
        if is_in_run.mean() > 0.7:  # sorted, so a label that never runs is no group's
            grouped = set(labels[is_in_run])
            is_new = np.array([cell not in grouped for cell in cells])
            # Nor does a group's label return after the last run, unless it heads that group's mean.
            is_new[np.flatnonzero(is_in_run)[-1] + 1 :] = True
        self.label = np.maximum(self.label, _if_rare(is_new & filled & ~numbered, NEW_LABEL))
        self.groups += [labels == it for it, count in counts.most_common(12) if it and count > 1]

    def add_words(self, cells: list[str], is_text: Flags, is_note: Flags) -> None:
        counts = Counter(cells)
        for row in np.flatnonzero(is_text):
            name, is_alone = folded(cells[row]), counts[cells[row]] == 1
            if is_note[row] or SUMMARY_WORD.fullmatch(name):
                self.label[row] = max(self.label[row], MOST if is_alone else 1.0)
                self.words[row] = cells[row] if is_alone else self.words[row]
            elif is_alone and STATISTIC_WORD.fullmatch(name):
                self.label[row] += NAMES_STATISTIC

    def score(self) -> Array:
        usual = np.select(
            [self.in_series & self.has_own_name, self.in_series, self.has_own_name],
            [NEXT_IN_SERIES / 2, NEXT_IN_SERIES, 0.0],
            FAMILIAR_LABELS if self.has_labels else NO_LABEL_COLUMN,
        )
        # Software numbers every row that it writes, so an odd label outweighs most of a series.
        is_odd = (self.label > 0) | ((self.blank > 0) & ~self.in_series)
        start = np.where(is_odd, self.in_series * NEXT_IN_SERIES / 3, usual)
        return start + self.label + self.blank + self.decimals

    def _add_misfits(self, unlike: Flags) -> None:
        strength = _if_rare(unlike, BREAKS_PATTERN)
        self.label = np.maximum(self.label, strength)
        self.breaks_pattern |= strength >= LACKS_LABEL


def appearance(excerpt: Excerpt) -> Appearance:
    signs, is_note = Signs(len(excerpt.records)), _notes(excerpt)
    for at, cells in enumerate(excerpt.columns):
        values, filled = excerpt.values[:, at], np.array([bool(cell) for cell in cells])
        if 2 * np.count_nonzero(~np.isnan(values)) > filled.sum():
            is_analysed = at in excerpt.analysed.values()
            signs.add_numbers(values, excerpt.steps[:, at], filled, is_analysed=is_analysed)
        elif filled.mean() > 0.5:
            signs.add_labels(cells, filled)
        is_text = filled & np.isnan(values) & ~_names_its_neighbour(excerpt, at)
        signs.add_words(cells, is_text, is_note & (at == 0))

    first, last = np.transpose([record[:2] for record in excerpt.records])
    gaps = np.r_[False, first[1:] > last[:-1] + 1]
    gaps[excerpt.seam or 0] = False
    gap = _if_rare(gaps, AFTER_GAP)
    return Appearance(
        np.minimum(signs.score() + gap, MOST),
        signs.breaks_pattern & ~signs.in_series,
        gap > 0,
        signs.in_series,
        signs.words,
        signs.groups,
    )


def _notes(excerpt: Excerpt) -> Flags:
    """A comma splits "Quelle: Destatis, 2021" into a label and a number."""
    cells, numbers = excerpt.columns[0], excerpt.values[:, list(excerpt.analysed.values())]
    opens = np.array([bool(NOTE_OPENING.match(cell)) for cell in cells])
    cites = opens & np.isin(numbers, range(1900, 2100)).any(axis=1) & (opens.sum() < len(cells) / 2)
    return cites | [folded(cell).startswith(("source:", "note:", "notes:")) for cell in cells]


def _names_its_neighbour(excerpt: Excerpt, at: int) -> Flags:
    """In a small table of statistics beside the data, a word belongs to the number on its right."""
    beside: Flags = np.count_nonzero(~np.isnan(excerpt.values[:, at + 1 : at + 2]), axis=1) > 0
    is_aside = at > max(excerpt.analysed.values(), default=at) and beside.mean() <= 0.5
    return beside & bool(is_aside)


def _if_rare(has_trait: Flags, most: float) -> Array:
    """A trait counts for less the more often it turns up. A run of rows turns up once."""
    runs = np.count_nonzero(np.diff(has_trait.astype(int), prepend=0) == 1)
    if not runs or has_trait.mean() > 0.5:
        return np.zeros(len(has_trait))
    rarity = min(0, np.log10(len(has_trait) / runs) - 1)
    return has_trait * max(most * min(1, (3 / runs) ** 0.25) + rarity, 0)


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
    # Three in a row are a series of their own, as std 1, std 2, std 3 after s1, s2, s3.
    series = {
        a for a, b, c in zip(stems, stems[1:], stems[2:], strict=False) if a == b == c and "0" in a
    }
    unlike = [is_unlike and it not in series for is_unlike, it in zip(unlike, stems, strict=True)]
    numbered = np.array(["0" in it and counts[it] > 2 for it in stems]) & ~np.array(unlike)
    return np.array(unlike), numbered
