"""What a regression's mean is called, and the units in which a reader can picture its changes."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesmake.arrays import Array
from bayesmake.models.regression.columns import CENSORING, RESPONSE, SIZE
from bayesmake.models.regression.model import Regression
from bayesmake.numerals import measured

PLAIN_UNITS = re.compile(
    r"(second|minute|hour|day|night|week|month|year|metre|meter|kilometre|kilometer|mile|gram"
    r"|kilogram|litre|liter|degree|dollar|euro|point|visit|session|dose|bedroom|room|step)s"
)
RATIOS = {"successes": "Odds ratio", "categories": "Odds ratio", "counts": "Rate ratio"}


@dataclass(frozen=True)
class Scale:
    model: Regression
    """Of all the analysis's rows, so that every fit is told in the same units."""
    stated_unit: str | None

    @property
    def response(self) -> str:
        return self.model.spec.responses()[0]

    @property
    def is_chance(self) -> bool:
        return self.model.likelihood.link == "logit"

    @property
    def unit(self) -> str:
        """A transformed response is no longer in the unit of the measurements."""
        is_plain = self.model.spec.parsed.left.kind == "column"
        return (self.stated_unit or "") * (is_plain and not self.is_chance)

    @cached_property
    def factor(self) -> float:
        """By which a mean is multiplied for showing: percent, or a rare event per 1,000."""
        if not self.model.spec.exposure:
            return 100 if self.is_chance else 1
        rate = self.model.rows[RESPONSE].sum() / self.model.rows[SIZE].sum()
        return 1000.0 ** math.ceil(-math.log10(10 * rate) / 3) if 0 < rate < 0.1 else 1

    def subject(self, category: str = "") -> str:
        spec, labels, name = self.model.spec, self.model.rows.levels.get(RESPONSE), self.response
        if spec.is_ordinal:
            return f"the chance that {name} is {category}" if category else f"the chance of {name}"
        if spec.trials:
            return f"{name} as a share of {spec.trials}"
        if self.is_chance and spec.parsed.response.is_condition:
            return f"the chance that {spec.parsed.response.text}"
        if self.is_chance:
            # A column of 0 and 1, or of yes and no, is read as numbers.
            return f"the chance that {name} is {labels[-1]}" if labels else f"the chance of {name}"
        if spec.exposure:
            return f"{name} per {_amount(self.factor, spec.exposure)}"
        is_centre = self.model.likelihood.link == "identity"
        return name if is_centre and CENSORING not in self.model.rows.columns else f"mean {name}"

    @property
    def ratio(self) -> str:
        """What exp(b) is called, if it means anything."""
        likelihood = self.model.likelihood
        if likelihood.link == "identity" or not self.model.design.has_intercept:
            return ""
        return RATIOS.get(
            likelihood.support, "Time ratio" if likelihood.name == "weibull" else "Ratio"
        )

    def mean(self, row: Any) -> tuple[str, str]:
        """The median with its unit, and the interval."""
        return with_interval(row, self.factor, "%" if self.is_chance else self.unit)

    def observation(self, row: Any) -> tuple[str, str]:
        if self.model.likelihood.support in ("counts", "successes") and np.isfinite(row.median):
            return f"{row.median:.0f}", f"{row.eti_low:.0f} to {row.eti_high:.0f}"
        return with_interval(row, unit=self.unit)

    def change(self, row: Any, times: float = 1, *, signed: bool = False) -> tuple[str, str]:
        unit = "percentage points" if self.is_chance else self.unit
        return with_interval(row, self.factor * times, unit, signed=signed)

    def step(self, column: str, slope: float) -> float:
        """A power of ten: 1, unless the column spans less than that or one unit does too little."""
        values = self.model.rows[column]
        if (span := np.ptp(values)) < 2:
            return 10.0 ** math.floor(math.log10(span / 2))
        if not 0 < (shown := slope * self.factor) < 0.5:
            return 1
        most = math.floor(math.log10(values.std()))
        return 10.0 ** max(min(math.ceil(math.log10(0.5 / shown)), most), 0)


def further(step: float, column: str) -> str:
    return f"each further {_amount(step, column)}"


def _amount(number: float, column: str) -> str:
    plain = PLAIN_UNITS.fullmatch(column.lower())
    if number == 1:
        return plain[1] if plain else f"unit of {column}"
    return f"{number:,.12g} {plain[0] if plain else f'units of {column}'}"


def figures_of(row: Any) -> Array:
    return np.array([row.median, row.eti_low, row.eti_high], float)


def with_interval(
    row: Any, times: float = 1, unit: str = "", *, signed: bool = False
) -> tuple[str, str]:
    """`row` is a table's, or its median and limits."""
    middle, *ends = (row if isinstance(row, np.ndarray) else figures_of(row)) * times
    if math.isnan(middle):
        return "", ""
    low, high = sorted(ends)
    # A long tail must not round the median away, nor take its digits.
    spread = min((high - low) / 4, 2 * min(middle - low, high - middle) or math.inf)
    texts = [
        measured(value, max(spread, abs(value - middle) / 10)) + "%" * (unit == "%")
        for value in (middle, low, high)
    ]
    texts = [f"+{it}" if signed and it[:1].isdigit() and it.strip("0.%") else it for it in texts]
    centre = f"{texts[0]} {unit}".strip() if unit != "%" else texts[0]
    return centre, f"{texts[1]} to {texts[2]}"
