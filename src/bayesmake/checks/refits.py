"""Fits simulated data with the engine and the gate that the real data got."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from bayesmake.arrays import Draws
from bayesmake.config.sampling import Gate, Sampler
from bayesmake.data.sample import Sample
from bayesmake.engines.stan.gate import sample_until_sound
from bayesmake.engines.stan.sampler import Stan
from bayesmake.models.base import Family
from bayesmake.models.conjugate import ConjugateFamily
from bayesmake.streams import Stream

DRAWS_PER_CHAIN = 500
"""Enough to pass the gate; a replicate's own summaries are never shown."""


@dataclass(frozen=True)
class Refitter:
    stan: Stan | None
    how: dict[str, Any]

    @classmethod
    def of(cls, programs: list[Path], how: dict[str, Any], say: Callable[[str], None]) -> Self:
        """An exact fit has no program."""
        return cls(Stan(programs[0], 1, say) if programs else None, how)

    def __call__(self, family: Family, prior: Any, rows: Sample, stream: Stream) -> Draws | None:
        """None if the data cannot be fitted or the fit fails its gate."""
        is_finite = all(np.isfinite(values).all() for values in rows.columns.values())
        if not is_finite or family.obstacles(prior, rows)[0]:
            return None
        if self.stan is None:
            assert isinstance(family, ConjugateFamily)
            return family.posterior(prior, rows).draw(stream.rng(), 4 * DRAWS_PER_CHAIN)
        sampler = Sampler(**self.how["sampler"] | {"iter_sampling": DRAWS_PER_CHAIN})
        problem, gate = family.stan_problem(prior, rows), Gate(**self.how["gate"])
        verdict = sample_until_sound(self.stan, problem, sampler, gate, stream)
        return verdict.run.draws if verdict.run and not verdict.reason else None
