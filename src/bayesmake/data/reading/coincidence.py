"""How unlikely it is that an ordinary row would equal a statistic of other rows, as printed."""

from typing import NamedTuple

import numpy as np

from bayesmake.arrays import Array

MISMATCH = 0.25  # how often a cell of a summary row holds something else, such as a ratio
COARSE = 0.1  # chances above this are those of scores and small counts
# log10 of how much rarer than a sum or a mean each is in a summary row.
RARITY = {"sum": 0.0, "mean": 0.0} | dict.fromkeys(
    ["standard error", "variance", "range", "geometric mean"], 1.0
)
OTHER_RARITY = 0.5
FEWEST_TO_COMPARE, MOST_COMPARED, SAME_ORDER = 10, 500, 0.98


class Match(NamedTuple):
    evidence: float  # log10 of the likelihood ratio for a summary row
    statistic: str


def usual_step(steps: Array) -> float:
    """The last decimal place of a column, whose cells may have lost trailing zeros."""
    known = steps[~np.isnan(steps)]
    return float(np.quantile(known, 1 / 3, method="lower")) if len(known) else np.nan


class Spacing(NamedTuple):
    """By column. Doses in tens coincide more often than their last digit suggests."""

    values: Array  # of the whole excerpt
    step: Array
    grain: Array  # the greatest common divisor of the values that are printed to that step
    original: Array  # the first column in the same order, as one in another unit is


def spacing(values: Array, steps: Array) -> Spacing:
    step = np.array([usual_step(column) for column in steps.T])
    multiples = np.where(steps >= step, values / step, 0)
    multiples[:, np.abs(multiples).max(axis=0) > 2**53] = 1
    divisor = np.gcd.reduce(np.rint(multiples).astype(np.int64), axis=0)
    return Spacing(values, step, step * np.maximum(divisor, 1), _originals(values))


def _originals(values: Array) -> Array:
    own = np.arange(values.shape[1])
    if len(values) < FEWEST_TO_COMPARE or len(own) > MOST_COMPARED:
        return own
    ranks = np.argsort(np.argsort(values, axis=0, stable=True), axis=0)
    is_alike = np.abs(np.atleast_2d(np.corrcoef(ranks.T))) > SAME_ORDER
    # A column with few values takes its ranks from the order of the rows.
    is_varied = np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0) > 0, axis=0) > 5
    return np.where(is_varied, (is_alike & is_varied).argmax(axis=1), own)


class Block:
    """Rows that another row may summarise. NaN is an empty cell, and each result is by column."""

    def __init__(self, values: Array, spacing: Spacing, omitted: Array | None = None) -> None:
        self.values, (self.everywhere, self.step, self.grains, self.original) = values, spacing
        seen = np.count_nonzero(~np.isnan(values), axis=0)
        more, more_mean, more_squares = np.zeros(3) if omitted is None else omitted
        self.count = count = np.where(seen + more > 1, seen + more, np.nan)
        total = np.nansum(values, axis=0) + more * more_mean
        self.mean = total / count
        squares = np.nansum((values - self.mean) ** 2, axis=0)
        squares += more_squares + more * (more_mean - self.mean) ** 2
        self.sd = np.sqrt(squares / (count - 1))
        ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
        middle = ordered[(seen - 1) // 2, columns] + ordered[seen // 2 % len(values), columns]
        self.statistics = [
            ("sum", total),
            ("mean", self.mean),
            ("standard deviation", self.sd),
            ("standard deviation", np.sqrt(squares / count)),
            ("standard error", self.sd / np.sqrt(count)),
            ("variance", self.sd**2),
            ("geometric mean", np.exp(np.nansum(np.log(values), axis=0) / count)),
            ("median", middle / 2),
            ("minimum", ordered[0]),
            ("maximum", ordered[seen - 1, columns]),
            ("range", ordered[seen - 1, columns] - ordered[0]),
            ("coefficient of variation", 100 * self.sd / self.mean),
            ("count", count),
        ]

    def best_match(self, row: Array, steps: Array, *, stands_out: bool, growing: Array) -> Match:
        """`growing` marks the columns that never fall, or never rise."""
        compared = ~np.isnan(row + self.count)
        density = self._density(row)
        frequency = np.count_nonzero(self.values == row, axis=0) / len(self.values)
        elsewhere = np.count_nonzero(self.everywhere == row, axis=0) - 1
        frequency = np.maximum(frequency, elsewhere / len(self.everywhere))
        best = Match(-np.inf, "")
        for name, statistic in self.statistics:
            # Ordinary rows equal the others too often for them to count without another sign.
            if name not in ("sum", "mean") and not stands_out:
                continue
            error = np.abs(row - statistic)
            tolerance = np.maximum(steps / 2, 1e-9 * np.abs(row)) * (1 + 1e-6)
            matches = error <= tolerance
            window = np.maximum(2 * tolerance, self.grains * (steps >= self.step))
            if name == "sum":
                # The terms may have been rounded, or a few left out, after the sum was taken.
                rounding = np.minimum(steps * np.sqrt(self.count), 0.005 * np.abs(row))
                matches |= error <= np.maximum(rounding, 0.05 * np.abs(row) * stands_out)
                window = np.where(error > tolerance, np.maximum(window, 10 * error), window)
                if not stands_out:
                    matches &= ~self._is_series(row, statistic, growing)
            if not (matches := matches & compared).any():
                continue
            chances = np.clip(np.maximum(window * density, frequency), 1e-12, 1)[matches]
            if name == "mean":
                # A value near the mean is near it in every unit.
                order = np.argsort(chances)
                firsts = np.unique(self.original[matches][order], return_index=True)[1]
                chances = chances[order][firsts]
            chances = np.unique(chances)  # a copy of a column adds nothing
            # Scores on a questionnaire go together, so many matches are little better than one.
            evidence = (
                -np.log10(chances[chances <= COARSE]).sum()
                + min(-np.log10(chances[chances > COARSE]).sum(), 1)
                + np.log10(MISMATCH) * np.count_nonzero(compared & ~matches)
                - RARITY.get(name, OTHER_RARITY)
            )
            best = max(best, Match(float(evidence), name))
        return best

    def _density(self, row: Array) -> Array:
        """Of a further ordinary value: Student's t with 2 degrees of freedom, for heavy tails."""
        scale = np.maximum(self.sd, self.grains) * (1 + 4 / self.count**2)
        return (2 + ((row - self.mean) / scale) ** 2) ** -1.5 / scale

    def _is_series(self, row: Array, total: Array, growing: Array) -> Array:
        """In 1, 1, 2, 4, 8 and in 1, 2, 3, 5, 8, every term is a sum of those before it."""
        last = self.values[-1]
        doubles = (np.abs(total - 2 * last) <= self.grains) & (self.count > 2)
        doubles |= np.isclose(row, 2 * last) & np.isclose(last, 2 * self.values[-2])
        return doubles | (growing & (np.abs(last) >= 0.45 * np.abs(row)))
