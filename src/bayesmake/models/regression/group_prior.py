"""The prior of one group term: half-t for its spreads, and LKJ for their correlations."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from bayesmake.arrays import Array
from bayesmake.data.sample import Sample
from bayesmake.models.positive_priors import HalfT
from bayesmake.models.regression.design import GroupTerm
from bayesmake.models.regression.prior_keys import RegressionPrior

DEFAULT_ETA = 2


def spread_labels(term: GroupTerm) -> list[str]:
    return [f"{term.name},{effect}" for effect in term.effects]


def correlated_pairs(term: GroupTerm) -> list[tuple[int, int]]:
    return [pair for block in term.blocks for pair in combinations(block, 2)]


@dataclass(frozen=True)
class GroupPrior:
    """It is stated for the term's columns less `origin`; `uncentring` leads back to raw ones."""

    term: GroupTerm
    origin: Array
    spreads: list[HalfT]
    eta: float

    @classmethod
    def of(
        cls, term: GroupTerm, rows: Sample, weights: Array, stated: RegressionPrior, scale: float
    ) -> Self:
        columns, has_intercept = term.matrix(rows), term.effects[0] == "intercept"
        means = np.average(columns, 0, weights) * has_intercept
        means[0] = 0
        units = np.sqrt(np.average((columns - means) ** 2, 0, weights))
        units[units == 0] = 1
        given = [stated.of("sd", label) for label in spread_labels(term)]
        # Only slopes that may correlate with the intercept can be centred and leave the model be.
        origin = np.where(np.isin(np.arange(len(means)), term.blocks[0]), means, 0)
        if given[0] or stated.cor:
            units[0] /= np.sqrt(1 + np.sum((origin / units) ** 2))
            origin = np.zeros(len(means))
        spreads = [
            HalfT(it.df, it.scale) if it else HalfT(3, scale / unit)
            for it, unit in zip(given, units, strict=True)
        ]
        return cls(term, origin, spreads, stated.cor.eta if stated.cor else DEFAULT_ETA)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return correlated_pairs(self.term)

    @cached_property
    def partial_shapes(self) -> Array:
        """Under LKJ, the partial correlations are independent symmetric Betas of these shapes."""
        last = {effect: block[-1] for block in self.term.blocks for effect in block}
        return np.array([self.eta + (last[first] - first - 1) / 2 for first, _ in self.pairs])

    @cached_property
    def uncentring(self) -> Array:
        matrix = np.eye(len(self.origin))
        matrix[0] -= self.origin
        return matrix

    def root(self, spreads: Array, partials: Array) -> Array:
        """The Cholesky factor of the centred covariance. Leading axes run over draws."""
        size = len(self.spreads)
        root = np.zeros((*spreads.shape[:-1], size, size))
        left = np.ones(spreads.shape)
        for index, (first, second) in enumerate(self.pairs):
            root[..., second, first] = partials[..., index] * np.sqrt(left[..., second])
            left[..., second] *= 1 - partials[..., index] ** 2
        root[..., range(size), range(size)] = np.sqrt(left)
        return spreads[..., None] * root

    def reported(self, root: Array) -> tuple[Array, Array]:
        """The spreads and correlations of the raw effects."""
        raw = self.uncentring @ root
        spreads = np.linalg.norm(raw, axis=-1)
        unit, (first, second) = raw / spreads[..., None], np.array(self.pairs, int).reshape(-1, 2).T
        return spreads, np.sum(unit[..., first, :] * unit[..., second, :], axis=-1)

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        spreads = np.column_stack([prior.draw(rng, size) for prior in self.spreads])
        shapes = self.partial_shapes
        return self.reported(
            self.root(spreads, 2 * rng.beta(shapes, shapes, (size, len(shapes))) - 1)
        )

    def log_density(self, covariance: Array) -> Array:
        centring = np.linalg.inv(self.uncentring)
        centred = centring @ covariance @ centring.T
        variances = np.diagonal(centred, axis1=-2, axis2=-1)
        log_determinant = np.linalg.slogdet(centred)[1] - np.log(variances).sum(axis=-1)
        each = zip(self.spreads, np.sqrt(variances).T, strict=True)
        return (self.eta - 1) * log_determinant + sum(prior.log_density(sd) for prior, sd in each)

    def written(self) -> list[str]:
        term = self.term
        each = zip(self.spreads, spread_labels(term), strict=True)
        lines = [prior.written(f"sd[{label}]") for prior, label in each]
        lines += [f"cor[{term.name}] ~ LKJ({self.eta:g})"] * bool(self.pairs)
        if centred := [
            f"{e} at {x:.6g}" for e, x in zip(term.effects, self.origin, strict=True) if x
        ]:
            lines.append(f"(the priors of {term.name}'s intercept hold with {', '.join(centred)})")
        return lines
