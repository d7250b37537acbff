"""What a formula's terms are made of: a column, or a function of columns."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample, label_column
from bayesmake.maths.expression import Expression


@dataclass(frozen=True)
class Variable:
    name: str
    """As in the names of coefficients; that of `factor(x)` is x."""
    kind: Literal["column", "factor", "expression", "scale", "poly"]
    expression: Expression = field(compare=False)
    degree: int = 1

    @property
    def written(self) -> str:
        return f"factor({self.name})" if self.kind == "factor" else self.name

    def is_categorical(self, rows: Sample) -> bool:
        # A column of numbers that also groups the rows has labels too.
        return self.kind == "factor" or (self.kind == "column" and self.name not in rows.columns)

    def constants(self, values: Array) -> list[float]:
        """What scale() and poly() keep of their argument's values over all the rows.

        Both are orthogonal polynomials, by the three-term recurrence. They differ in their length.
        """
        mean = float(values.mean())
        x = values - mean
        first = 1 / np.sqrt(len(x))
        found, before, last, norm = [mean, first], np.zeros(len(x)), np.full(len(x), first), 0.0
        for _ in range(self.degree):
            shift = float(x * last @ last)
            following = (x - shift) * last - norm * before
            norm = float(np.linalg.norm(following))
            before, last = last, following / norm
            found += [shift, norm]
        if self.kind == "scale":
            found[1] *= np.sqrt(len(x) - 1)
        return found

    def values(self, rows: Sample) -> list[Array]:
        """The columns of a variable that is not categorical."""
        values = evaluated(self.expression, rows)
        return self.polynomials(values, rows) if self.kind in ("scale", "poly") else [values]

    def polynomials(self, values: Array, rows: Sample) -> list[Array]:
        mean, first, *steps = rows.constants[self.name]
        x = values - mean
        found, norm = [np.zeros(len(x)), np.full(len(x), first)], 0.0
        for shift, following_norm in zip(steps[::2], steps[1::2], strict=True):
            found.append(((x - shift) * found[-1] - norm * found[-2]) / following_norm)
            norm = following_norm
        return found[2:]


Term = tuple[Variable, ...]


def written(term: Term) -> str:
    return ":".join(variable.written for variable in term)


def labels_as_text(expression: Expression, rows: Sample) -> dict[str, Array]:
    return {
        name: np.array(rows.levels[name], object)[rows[label_column(name)]]
        for name in expression.labels
    }


def evaluated(expression: Expression, rows: Sample) -> Array:
    return expression.value(rows.columns | labels_as_text(expression, rows))
