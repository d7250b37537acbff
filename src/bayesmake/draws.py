"""Draws labelled by dimension: what every engine gives, and every later stage reads."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesmake.arrays import Array, Values, evenly_spaced

_ELEMENT = re.compile(r"([^\[]+)\[([\d,]+)\]")


@dataclass(frozen=True)
class Draws:
    variables: Values
    """Each is (chain, draw), followed by its own dimensions."""
    labels: dict[str, list[list[str]]] = field(default_factory=dict)
    """For a variable, the labels along each of its own dimensions; by default 1, 2, ..."""
    pointwise: Values = field(default_factory=dict)
    """What serves only the checks, such as log_lik: (chain * draw, row), and left on disk."""

    @classmethod
    def independent(cls, values: Values, labels: dict[str, list[list[str]]] | None = None) -> Self:
        own = {name: each for name, each in (labels or {}).items() if name in values}
        return cls({name: draws[None] for name, draws in values.items()}, own)

    @classmethod
    def of_elements(cls, elements: Values, pointwise: Values | None = None) -> Self:
        """Gathers theta[1], theta[2], ... into theta."""
        parts: dict[str, dict[tuple[int, ...], Array]] = defaultdict(dict)
        for name, values in elements.items():
            found = _ELEMENT.fullmatch(name)
            index = tuple(int(i) - 1 for i in found[2].split(",")) if found else ()
            parts[found[1] if found else name][index] = values
        variables = {}
        for name, by_index in parts.items():
            last = max(by_index)
            gathered: Any = np.full((*by_index[last].shape, *(i + 1 for i in last)), np.nan)
            for index, values in by_index.items():
                gathered[:, :, *index] = values
            variables[name] = gathered
        return cls(variables, pointwise=pointwise or {})

    @property
    def shape(self) -> tuple[int, int]:
        return next(iter(self.variables.values())).shape[:2]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def labels_of(self, name: str) -> list[list[str]]:
        lengths = self.variables[name].shape[2:]
        return self.labels.get(name) or [[str(i + 1) for i in range(n)] for n in lengths]

    def places(self) -> Iterator[tuple[str, str, tuple[int, ...]]]:
        """Each single number's name, variable and index, as tables order them: Stan's way."""
        for name, values in self.variables.items():
            labels = self.labels_of(name)
            for index in (backwards[::-1] for backwards in np.ndindex(values.shape[:1:-1])):
                inside = ",".join(labels[axis][at] for axis, at in enumerate(index))
                yield f"{name}[{inside}]" if index else name, name, index

    @cached_property
    def elements(self) -> Values:
        """Each single number's (chain, draw)."""
        variables: dict[str, Any] = self.variables
        return {name: variables[of][:, :, *index] for name, of, index in self.places()}

    def without(self, name: str) -> Self:
        return replace(self, variables={k: v for k, v in self.variables.items() if k != name})

    def pooled(self, most: int | None = None) -> Values:
        """The chains end to end, thinned to at most this many draws."""
        kept = slice(None) if most is None else evenly_spaced(self.size, most)
        return {k: v.reshape(self.size, *v.shape[2:])[kept] for k, v in self.variables.items()}
