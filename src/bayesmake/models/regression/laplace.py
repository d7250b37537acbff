"""A Laplace approximation to a regression's posterior. It only sets the sampler's coordinates."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.regression.latent import Latent

MOST_ROUNDS, MOST_NEWTON_STEPS = 40, 60
LONGEST_MOVE = 2.5
"""Of each part of theta in a round, beyond which the quadratic is not to be trusted."""
MOST_DENSE_CELLS = 10**5


class Information(NamedTuple):
    """The likelihood's curvature. The largest group term is the `last`, and the rest the `head`."""

    head: Array
    cross: Any
    """(last, head); sparse if it is large."""
    last: Array
    """(group, effect, effect)."""

    @classmethod
    def of(cls, model: Latent, weights: Array) -> Self:
        X, Z = model.rows.X, model.rows.Z
        groups, effects = model.blocks[-1][1:3] if model.blocks else (0, 1)
        split, weighted = Z.shape[1] - groups * effects, X * weights[:, None]
        ZX, ZZ = Z.T @ weighted, (Z.T @ Z.multiply(weights[:, None])).tocsr()
        head = np.block(
            [[X.T @ weighted, ZX[:split].T], [ZX[:split], ZZ[:split, :split].toarray()]]
        )
        cross = scipy.sparse.hstack([scipy.sparse.csr_array(ZX[split:]), ZZ[split:, :split]], "csr")
        own, last = ZZ[split:, split:].tocoo(), np.zeros((groups, effects, effects))
        last[own.row // effects, own.row % effects, own.col % effects] = own.data
        is_small = np.prod(cross.shape) <= max(MOST_DENSE_CELLS, 3 * cross.nnz)
        return cls(head, cross.toarray() if is_small else cross, last)

    def whole(self) -> Array:
        return np.block(
            [[self.head, self.cross.T], [self.cross, scipy.linalg.block_diag(*self.last)]]
        )


def by_blocks(blocks: Array, matrix: Any) -> Any:
    """The product of a block-diagonal matrix and another, or a vector."""
    groups, effects, _ = blocks.shape
    if scipy.sparse.issparse(matrix):
        return (
            scipy.sparse.bsr_array((blocks, np.arange(groups), np.arange(groups + 1))).tocsr()
            @ matrix
        )
    return (blocks @ matrix.reshape(groups, effects, int(np.prod(matrix.shape[1:])))).reshape(
        matrix.shape
    )


class Precision:
    """Of the latent vector given theta, with the last term eliminated."""

    def __init__(
        self, model: Latent, information: Information, factor: float, theta: Array, of_b: Array
    ) -> None:
        self.roots = [block.root(theta) for block in model.blocks]
        self.of_groups = [(inverse := np.linalg.inv(root)).T @ inverse for root in self.roots]
        last = factor * information.last + sum(self.of_groups[-1:])
        self._last_inverse = np.linalg.inv(last)
        self.gain = factor * by_blocks(self._last_inverse, information.cross)
        self.of_data = factor * (information.head - information.cross.T @ self.gain)
        """Of the head, from the likelihood and the last term."""
        head = self.of_data + np.diag(1e-13 * factor * information.head.diagonal())
        head[: len(of_b), : len(of_b)] += of_b
        for block, precision in zip(model.blocks[:-1], self.of_groups, strict=False):
            at = np.arange(block.latent.start, block.latent.stop).reshape(-1, block.effects)
            head[at[:, :, None], at[:, None, :]] += precision
        self._root = scipy.linalg.cholesky(head, True, overwrite_a=True, check_finite=False)
        self.log_determinant = (
            2 * np.log(self._root.diagonal()).sum() + np.linalg.slogdet(last)[1].sum()
        )

    def solve(self, right: Array) -> Array:
        head, last = right[: len(self._root)], right[len(self._root) :]
        head = scipy.linalg.cho_solve(
            (self._root, True), head - self.gain.T @ last, check_finite=False
        )
        return np.concatenate([head, by_blocks(self._last_inverse, last) - self.gain @ head])


@dataclass(frozen=True)
class Expansion:
    """The likelihood as a quadratic about `latent`, and what follows from that for any theta."""

    model: Latent
    theta: Array
    latent: Array

    @cached_property
    def _at(self) -> Any:
        eta = self.model.eta(self.latent)

        @cache
        def at(*further: float) -> tuple[float, Array, Array]:
            total, slopes, weights = self.model.derivatives(eta, np.array(further))
            return (
                total,
                np.r_[slopes @ self.model.rows.X, self.model.rows.Z.T @ slopes],
                weights.sum(),
            )

        return lambda theta: at(*theta[: self.model.further_count])

    @property
    def score(self) -> Array:
        return self._at(self.theta)[1]

    @cached_property
    def weights(self) -> Array:
        return self.model.derivatives(self.model.eta(self.latent), self.theta)[2]

    @cached_property
    def information(self) -> Information:
        return Information.of(self.model, self.weights)

    @cached_property
    def powers(self) -> Array:
        """How the information grows with each further parameter: -2 for a Normal's sigma."""
        moved = self.theta + 0.01 * np.eye(self.model.further_count, len(self.theta))
        ratios = np.array([self._at(theta)[2] for theta in moved]) / self.weights.sum()
        powers = np.clip(np.log(ratios) / 0.01, -2, 2)
        # A weak dependence, as on nu, levels off and must not be carried into a long tail.
        return np.where(np.abs(powers) < 0.9, 0, powers)

    @cached_property
    def _weighted_prior(self) -> tuple[Array, Array]:
        """A Student-t prior counts as a Normal, which is the wider the further off it is."""
        rows, constant = self.model.prior_rows
        df = np.minimum([law.df for law in self.model.priors.laws], 1e12)
        root = np.sqrt((df + 1) / (df + (rows @ self.latent[: len(rows)] + constant) ** 2))
        return root[:, None] * rows, root * constant

    @cached_property
    def precision_of_b(self) -> Array:
        return self._weighted_prior[0].T @ self._weighted_prior[0]

    def precision(self, theta: Array) -> Precision:
        moved = (theta - self.theta)[: self.model.further_count]
        factor = np.exp(self.powers @ moved) if moved.any() else 1
        return Precision(self.model, self.information, factor, theta, self.precision_of_b)

    def log_prior(self, latent: Array, precision: Precision) -> tuple[float, Array]:
        """And its gradient."""
        rows, constant = self._weighted_prior
        standard = rows @ latent[: len(rows)] + constant
        total, gradient = -standard @ standard / 2, [-standard @ rows]
        for block, root, inverse in zip(
            self.model.blocks, precision.roots, precision.of_groups, strict=True
        ):
            gradient.append(-(latent[block.latent].reshape(-1, block.effects) @ inverse).ravel())
            total += (
                gradient[-1] @ latent[block.latent] / 2
                - block.groups * np.log(root.diagonal()).sum()
            )
        return total, np.concatenate(gradient)

    def marginal(self, theta: Array) -> tuple[float, Array]:
        """The log density of theta, and the step to the latent vector's mode there."""
        try:
            precision = self.precision(theta)
        except np.linalg.LinAlgError:
            return -np.inf, np.zeros(len(self.latent))
        (likelihood, score, _), (prior, gradient) = (
            self._at(theta),
            self.log_prior(self.latent, precision),
        )
        step = precision.solve(score + gradient)
        total = likelihood + prior + ((score + gradient) @ step - precision.log_determinant) / 2
        return total + self.model.log_hyperprior(theta, self.latent), step

    def at_mode(self) -> Self:
        """Of the latent vector, by Newton's method."""
        here = self
        for _ in range(MOST_NEWTON_STEPS):
            precision = here.precision(self.theta)
            prior, gradient = here.log_prior(here.latent, precision)
            step = precision.solve(here.score + gradient)
            if not (here.score + gradient) @ step > 0.01:
                break
            for length in 0.5 ** np.arange(40):
                latent = here.latent + length * step
                likelihood = self.model.log_likelihood(self.model.eta(latent), self.theta).sum()
                if (
                    likelihood + here.log_prior(latent, precision)[0]
                    > here._at(self.theta)[0] + prior
                ):
                    here = type(self)(self.model, self.theta, latent)
                    break
            else:
                break
        return here

    @cached_property
    def _height(self) -> float:
        return self.marginal(self.theta)[0]

    def fall(self, step: Array) -> float:
        """Of theta's log density. Where that cannot be computed, it has fallen far."""
        return float(np.fmin(self._height - self.marginal(self.theta + step)[0], 1e12))

    def best_theta(self, scales: Array) -> Array:
        found = scipy.optimize.minimize(
            lambda z: self.fall(scales * z),
            np.zeros(len(scales)),
            method="L-BFGS-B",
            bounds=np.outer(LONGEST_MOVE / scales, [-1, 1]),
            options={"gtol": 0.1, "ftol": 1e-5, "eps": 1e-3, "maxiter": 40},
        )
        return self.theta + scales * found.x


def approximate(model: Latent) -> tuple[Expansion, Array]:
    """The expansion at the mode, and a first guess of theta's standard deviations."""
    here = Expansion(model, *model.start()).at_mode()
    scales = np.full(len(here.theta), len(model.rows.y) ** -0.5)
    for block in model.blocks:
        scales[block.spreads] = scales[block.partials] = block.groups**-0.5
    for _ in range(MOST_ROUNDS if len(scales) else 0):
        theta, before = here.best_theta(scales), here.theta
        here, moved = Expansion(model, theta, here.latent).at_mode(), np.abs(theta - before)
        if np.all(moved < (0.99 * LONGEST_MOVE if model.is_gaussian else 0.5 * scales)):
            break
    return here, scales
