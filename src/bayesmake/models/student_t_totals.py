"""Counts of several kinds, known only through totals that were counted with error.

column ~ StudentT(nu, sum over kinds of (count * what one adds), sigma_column)
counts >= 0, flat, times Normal(sum of counts | mean, sd)
sigma_column ~ half-StudentT(df, 0, scale)    nu ~ Gamma(shape, rate), nu >= min
"""

from typing import Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from bayesmake.arrays import Array
from bayesmake.fields import Text
from bayesmake.models.base import Parameter
from bayesmake.models.likelihood import NU
from bayesmake.models.robust.model import Robust
from bayesmake.models.robust.spec import LocationPrior, NoisePrior, RobustSpec

Kinds = dict[Text, dict[Text, float]]
TAKEN = {"nu", "prior", "sample_size", "n", "engine", "group", "probability", "in_credible_set"}


class TotalsPrior(NoisePrior):
    total: LocationPrior | None = None
    """On the sum of the counts; by default wide, and centred by the columns' medians."""


class Totals(Robust["TotalsSpec"]):
    def equations(self) -> list[str]:
        kinds, columns = self.spec.kinds, self.spec.responses()
        sums = [
            " + ".join(
                kind if adds[column] == 1 else f"{adds[column]:g} × {kind}"
                for kind, adds in kinds.items()
                if adds.get(column)
            )
            for column in columns
        ]
        return [
            *(
                f"{column} ~ StudentT(nu, centre {total}, scale sigma_{column})"
                for column, total in zip(columns, sums, strict=True)
            ),
            f"{', '.join(kinds)} ≥ 0: flat, times Normal({' + '.join(kinds)} | "
            f"mean {self.density.total_mean:.8g}, sd {self.density.total_sd:.6g})",
            *self.noise_equations(),
        ]


class TotalsSpec(RobustSpec):
    """Counts of several kinds, known only through totals that were counted with error."""

    Prior = TotalsPrior
    Model = Totals
    are_counts = True
    location_key = "total"

    kinds: Kinds = Field(min_length=1)
    """For each kind, what one of it adds to each column."""
    whole_numbers: bool = True
    """Also compute the posterior over whole counts, and answer from it."""

    @field_validator("kinds")
    @classmethod
    def _in_one_order(cls, kinds: Kinds) -> Kinds:
        # Reordering keys in the config must not change the draws.
        return dict(sorted(kinds.items()))

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        if clashes := set(self.kinds) & {*TAKEN, *self.scales(), "interval", "mass_left_out"}:
            raise ValueError(f"'{min(clashes)}' cannot name a kind: the tables use that name")
        if stray := self.stray_column(self.resolution):
            raise ValueError(f"resolution: {stray.rstrip('.')}")
        effects = self.effects()
        for column, row in zip(self.responses(), effects, strict=True):
            if not row.any():
                raise ValueError(f"no kind adds anything to the column '{column}'")
        rank = np.linalg.matrix_rank(effects) if effects.size else 0
        if rank < len(self.kinds):
            unseen = np.linalg.svd(effects)[2][rank:] if rank else np.eye(len(self.kinds))
            blurred = [k for i, k in enumerate(self.kinds) if np.abs(unseen[:, i]).max() > 1e-9]
            raise ValueError(
                f"the columns cannot tell these kinds apart: {', '.join(blurred)}. Different "
                "counts of them give the same totals, so add a column in which they differ"
            )
        return self

    def parameters(self) -> dict[str, Parameter]:
        counts = {
            kind: Parameter(f"number of {kind}", headline=True, is_discrete=self.whole_numbers)
            for kind in self.kinds
        }
        noise = {f"sigma_{c}": Parameter(f"scale of errors in {c}", "{}") for c in self.responses()}
        return counts | noise | {"nu": NU}

    def responses(self) -> list[str]:
        return sorted({column for adds in self.kinds.values() for column in adds})

    def unknowns(self) -> list[str]:
        return list(self.kinds)

    def scales(self) -> list[str]:
        return [f"sigma_{column}" for column in self.responses()]

    def effects(self) -> Array:
        return np.array(
            [[adds.get(c, 0) for adds in self.kinds.values()] for c in self.responses()]
        )

    def own_tables(self) -> list[str]:
        return ["integer_posterior"] if self.whole_numbers else []
