"""A regression as it is sampled: hyperparameters theta, and a Normal prior on the latent (b, r).

The predictors are whitened, the group terms run from the smallest to the largest, and rows that
the likelihood cannot tell apart are summed.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.likelihood import Likelihood
from bayesmake.models.likelihoods import normal
from bayesmake.models.positive_priors import Gamma, PositivePrior
from bayesmake.models.regression.columns import CENSORING, KNOWN_ERROR, RESPONSE, SIZE
from bayesmake.models.regression.group_prior import GroupPrior
from bayesmake.models.regression.model import Regression
from bayesmake.models.regression.priors import Priors
from bayesmake.models.stan_variables import LARGEST_INT

VERY_FEW_GROUPS, MOST_JOINT = 4, 50
FLAT = Gamma(1, 0)


class Block(NamedTuple):
    """A group term, and where its parts are."""

    prior: GroupPrior
    groups: int
    effects: int
    latent: slice
    spreads: slice
    partials: slice

    def root(self, theta: Array) -> Array:
        return self.prior.root(np.exp(theta[..., self.spreads]), np.tanh(theta[..., self.partials]))


class Rows(NamedTuple):
    y: Array
    size: Array
    """Trials, exposures or known errors."""
    censoring: Array
    X: Array
    Z: scipy.sparse.csr_array

    def take(self, rows: Array) -> Self:
        return type(self)(*(part[rows] for part in self))

    def summed(self) -> Self:
        # Equal rows have equal projections; that the converse holds is checked.
        rng = np.random.default_rng(0)
        key = np.sum(self.X * rng.random(self.X.shape[1]), axis=1) + self.Z @ rng.random(
            self.Z.shape[1]
        )
        _, firsts, which = np.unique(key, return_index=True, return_inverse=True)
        same, size = firsts[which], np.bincount(which, self.size)
        is_exact = np.array_equal(self.X[same], self.X) and not (self.Z[same] != self.Z).nnz
        # Stan is much quicker at single trials, so a small saving would be a loss.
        if not is_exact or 2 * len(firsts) > len(key) or size.max() > LARGEST_INT:
            return self
        return self.take(firsts)._replace(y=np.bincount(which, self.y), size=size)


@dataclass(frozen=True)
class Latent:
    likelihood: Likelihood
    priors: Priors
    rows: Rows
    blocks: list[Block]
    positive: list[PositivePrior]
    """Of the further parameters, then of the spreads."""
    to_centred: Array
    """From the whitened coefficients."""
    origin: Array
    """Of the whitened coefficients. On an identity link, it has been taken out of y."""
    has_known_errors: bool

    @classmethod
    def of(cls, model: Regression) -> Self:
        priors, sample = model.priors, model.rows
        y, likelihood = model.likelihood.linearised(sample[RESPONSE])
        kept, means, root = priors.basis
        to_centred = np.linalg.inv(root)
        X = (model.design.matrix(sample)[:, kept] - means) @ to_centred
        if priors.has_intercept:
            X, to_centred = np.c_[np.ones(len(y)), X], scipy.linalg.block_diag(1, to_centred)
        origin = np.zeros(X.shape[1])
        if likelihood.link == "identity":
            origin = y @ X / len(y)
            y = y - X @ origin

        positive = [*priors.further.values(), *[FLAT] * (priors.categories - 2)]
        ordered = sorted(
            priors.groups, key=lambda it: len(model.levels[it.term.name]) * len(it.spreads)
        )
        blocks, parts, latent = [], [scipy.sparse.csr_array((len(y), 0))], X.shape[1]
        partial = len(positive) + sum(len(prior.spreads) for prior in ordered)
        for prior in ordered:
            term, levels, effects = prior.term, model.levels[prior.term.name], len(prior.spreads)
            starts, lengths = (
                (latent, len(positive), partial),
                (len(levels) * effects, effects, len(prior.pairs)),
            )
            spans = [slice(start, start + n) for start, n in zip(starts, lengths, strict=True)]
            blocks.append(Block(prior, len(levels), effects, *spans))
            latent, partial, positive = spans[0].stop, spans[2].stop, [*positive, *prior.spreads]
            columns = effects * np.searchsorted(levels, term.keys(sample))[:, None] + np.arange(
                effects
            )
            entries = (term.matrix(sample) - prior.origin).ravel(), columns.ravel()
            parts.append(scipy.sparse.csr_array((*entries, effects * np.arange(len(y) + 1))))

        size = sample.columns.get(SIZE, sample.columns.get(KNOWN_ERROR, np.ones(len(y))))
        censoring = sample.columns.get(CENSORING, np.zeros(len(y)))
        rows = Rows(y, size, censoring, X, scipy.sparse.hstack(parts, "csr"))
        if likelihood.adds_up:
            rows = rows.summed()
        if censoring.any():
            rows = rows.take(np.argsort(censoring != 0, stable=True))
        return cls(
            likelihood, priors, rows, blocks, positive, to_centred, origin, bool(model.spec.se)
        )

    @property
    def coefficients(self) -> int:
        return self.rows.X.shape[1]

    @property
    def further_count(self) -> int:
        return len(self.positive) - sum(block.effects for block in self.blocks)

    @cached_property
    def partial_shapes(self) -> Array:
        return np.concatenate([[], *(block.prior.partial_shapes for block in self.blocks)])

    @cached_property
    def is_gaussian(self) -> bool:
        return isinstance(self.likelihood, normal.Family) and not self.rows.censoring.any()

    @property
    def fewest_groups(self) -> float:
        """For each varying effect, in any term."""
        return min((block.groups / block.effects for block in self.blocks), default=np.inf)

    @property
    def is_joint(self) -> bool:
        """So few groups leave their spread so vague that no approximation at its mode will do."""
        size = self.coefficients + self.rows.Z.shape[1]
        return bool(self.fewest_groups < VERY_FEW_GROUPS and size <= MOST_JOINT)

    @property
    def sampled(self) -> int:
        """How much of the latent vector. Normal rows let the last term be integrated out."""
        if self.is_gaussian and self.blocks and not self.is_joint:
            return int(self.blocks[-1].latent.start)
        return int(self.coefficients + self.rows.Z.shape[1])

    @cached_property
    def shares_below(self) -> Array:
        """Roughly, of an ordinal response's rows, below each cut."""
        counts = (
            np.bincount(self.rows.y.astype(int), minlength=self.priors.categories + 1)[1:] + 0.5
        )
        return np.cumsum(counts)[:-1] / counts.sum()

    @cached_property
    def cuts_of_gaps(self) -> Array:
        """The best known cut is 0, and the intercept moves them all."""
        sums = np.tri(self.further_count + 1, self.further_count, -1)
        return sums - sums[np.abs(self.shares_below - 0.5).argmin()]

    def further(self, theta: Array) -> Array:
        """Or, for an ordinal model, the cuts."""
        lower = [prior.lower for prior in self.positive[: self.further_count]]
        values = lower + np.exp(theta[..., : self.further_count])
        return values @ self.cuts_of_gaps.T if self.priors.cuts else values

    def eta(self, latent: Array) -> Array:
        return self.rows.X @ latent[: self.coefficients] + self.rows.Z @ latent[self.coefficients :]

    def log_likelihood(self, eta: Array, theta: Array) -> Array:
        rows, further = self.rows, self.further(theta)
        arguments = (
            [rows.size] if self.has_known_errors else [further] if self.priors.cuts else further
        )
        return self.likelihood.log_likelihood(rows.y, rows.censoring, eta, rows.size, *arguments)

    def derivatives(self, eta: Array, theta: Array) -> tuple[float, Array, Array]:
        """The log-likelihood; then each row's slope in eta, and its curvature if downward."""
        unit: Array | float = 1
        if self.likelihood.link == "identity":
            unit = self.rows.size if self.has_known_errors else self.further(theta)[0]
        middle = self.log_likelihood(eta, theta)
        if self.is_gaussian:
            return middle.sum(), (self.rows.y - eta) / unit**2, np.ones(len(eta)) / unit**2
        h = 1e-3 * unit
        below, above = (self.log_likelihood(eta + shift, theta) for shift in (-h, h))
        curvature = np.maximum((2 * middle - below - above) / h**2, 1e-9 / unit**2)
        return middle.sum(), (above - below) / (2 * h), curvature

    @cached_property
    def prior_rows(self) -> tuple[Array, Array]:
        """`rows @ b + constant` has independent standard laws; a flat one's row is 0."""
        mean, scale, _ = np.reshape(self.priors.laws, (-1, 3)).T
        rows = self.priors.combinations @ self.to_centred
        return rows / scale[:, None], (rows @ self.origin - mean) / scale

    @cached_property
    def cut_row(self) -> Array:
        return self.priors.combinations[0] @ self.to_centred

    def log_hyperprior(self, theta: Array, latent: Array) -> float:
        each = zip(self.positive, theta, strict=False)
        total = sum(it.log_density(it.lower + np.exp(log)) + it.power * log for it, log in each)
        total -= 2 * self.partial_shapes @ np.log(np.cosh(theta[len(self.positive) :]))
        if cuts := self.priors.cuts:
            total += cuts.log_density(
                self.further(theta) - self.cut_row @ latent[: self.coefficients]
            ).sum()
        return float(total)

    def start(self) -> tuple[Array, Array]:
        """Rough values of theta and of the latent vector."""
        rows, theta = self.rows, np.zeros(len(self.positive) + len(self.partial_shapes))
        latent, unit = np.zeros(self.coefficients + rows.Z.shape[1]), 1.0
        if self.likelihood.link == "identity":
            unit = float(np.sqrt(np.mean(rows.y**2))) or 1
            theta[: min(self.further_count, 1)] = np.log(unit)
        elif self.priors.cuts:
            cuts = scipy.special.logit(self.shares_below)
            theta[: self.further_count] = np.log(np.diff(cuts))
            latent[0] = self.further(theta)[0] - cuts[0]
        elif self.likelihood.link == "log":
            level = np.log((rows.y.sum() or 0.5) / rows.size.sum())
            latent[: self.coefficients] = level * np.average(rows.X, 0, rows.size)
        for block in self.blocks:
            columns = rows.Z[
                :, block.latent.start - self.coefficients : block.latent.stop - self.coefficients
            ]
            squares = columns.power(2).sum(axis=0).reshape(-1, block.effects).sum(axis=0) / len(
                rows.y
            )
            theta[block.spreads] = np.log(unit / 2 / np.sqrt(np.where(squares > 0, squares, 1)))
        return theta, latent
