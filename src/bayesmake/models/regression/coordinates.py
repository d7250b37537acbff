"""The data by which regression.stan maps standard Normals to coefficients and group effects."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.regression.laplace import Expansion, by_blocks
from bayesmake.models.regression.theta_map import ThetaMap

MOST_ROTATED_GROUPS = 100
NEGLIGIBLE = 1e-9


def compressed(name: str, matrix: Any) -> dict[str, Any]:
    """A sparse matrix, as Stan takes it."""
    rows = scipy.sparse.csr_array(matrix)
    rows.eliminate_zeros()
    rows.sort_indices()
    parts = {"entries": rows.nnz, "w": rows.data, "v": rows.indices + 1, "u": rows.indptr + 1}
    return {f"{name}_{part}": values for part, values in parts.items()}


def of_coefficients(mode: Expansion, theta: ThetaMap) -> dict[str, Any]:
    """Their variance is split among the prior, the noise and each entry of each covariance."""
    model, size, precision = mode.model, mode.model.coefficients, mode.precision(mode.theta)
    columns = precision.solve(np.eye(len(mode.latent), size))
    root = np.linalg.cholesky((columns[:size] + columns[:size].T) / 2)
    whitened = scipy.linalg.solve_triangular(root, columns.T, lower=True).T
    loadings = [
        inverse @ whitened[block.latent].reshape(block.groups, block.effects, size)
        for block, inverse in zip(model.blocks, precision.of_groups, strict=True)
    ]
    # With unequal weights, the axes of the sum part those of its terms as far as can be.
    parts = [root.T @ mode.precision_of_b @ root]
    for loading, spread in zip(loadings, precision.roots, strict=True):
        variances = np.sum(spread**2, axis=1)
        parts += [
            variance * it.T @ it
            for variance, it in zip(variances, loading.swapaxes(0, 1), strict=True)
        ]
    axes = np.linalg.eigh(sum(weight * part for weight, part in enumerate(parts, 1)))[1]

    prior_share = np.minimum(np.diagonal(axes.T @ parts[0] @ axes), 1 - 1e-6)
    shares, noise = [], 1 - prior_share
    for block, loading, spread in zip(model.blocks, loadings, precision.roots, strict=True):
        turned = loading @ axes
        products = np.einsum("jak,jbk->abk", turned, turned)
        shares += [products[a, a] for a in range(block.effects)]
        shares += [2 * products[pair] for pair in block.prior.pairs]
        noise = noise - np.einsum("abk,ab->k", products, spread @ spread.T)
    shares.insert(0, np.maximum(noise, 1e-6 * (1 - prior_share)))
    drift = [
        np.subtract(
            *(mode.marginal(mode.theta + theta.step(side * z))[1][:size] for side in (1, -1))
        )
        / 2
        for z in np.eye(len(mode.theta))
    ]
    return {
        "b_root": np.column_stack([root @ axes, *drift]),
        "b_prior_share": prior_share,
        "b_variance_shares": np.column_stack(shares) / (1 - prior_share[:, None]) ** 2,
    }


def of_groups(mode: Expansion) -> dict[str, Any]:
    """For each term, the likelihood given the earlier ones, with the later ones integrated out."""
    model, precision = mode.model, mode.precision(mode.theta)
    found = [(mode.information.last, mode.information.cross, np.empty((0, 0)))][: len(model.blocks)]
    left = precision.of_data
    for block, inverse in reversed(list(zip(model.blocks[:-1], precision.of_groups, strict=False))):
        earlier, shape = slice(block.latent.start), (block.groups, block.effects) * 2
        own, cross = left[block.latent, block.latent], left[block.latent, earlier]
        whole = own + np.kron(np.eye(block.groups), inverse)
        left = left[earlier, earlier] - cross.T @ np.linalg.solve(whole, cross)
        # The spread may be far larger than at the mode, so the prior hardly counts here.
        is_coupled = _is_coupled(own + 1e-3 * whole, block.groups)
        own, rotation = own.reshape(shape), np.empty((0, 0))
        if is_coupled:
            # The groups' prior is the same along any axes, so they may be turned.
            rotation = np.linalg.eigh(np.einsum("iajb,ab->ij", own, np.linalg.inv(inverse)))[1].T
            own = np.einsum("ki,iajb,lj->kalb", rotation, own, rotation, optimize=True)
        cross = _turned(rotation, cross)
        is_material = cross**2 > NEGLIGIBLE * np.outer(
            whole.diagonal(), mode.information.head.diagonal()[earlier]
        )
        found.insert(0, (np.einsum("jajb->jab", own), cross * is_material, rotation))

    slopes, crosses = [], [compressed("cross", cross) for _, cross, _ in found]
    for block, (own, _, rotation) in zip(model.blocks, found, strict=True):
        score, latent = (_turned(rotation, it[block.latent]) for it in (mode.score, mode.latent))
        slopes.append(score + by_blocks(own, latent))
    rotated = [len(rotation) for *_, rotation in found]
    widest = max(rotated, default=0)
    information = np.concatenate([[], *(own.ravel() for own, *_ in found)])
    return {
        "r_mode": mode.latent[model.coefficients : model.sampled],
        "r_slope": np.concatenate([[], *slopes]),
        "information_entries": len(information),
        "information": information,
        "cross_starts": np.cumsum([1, *(it["cross_entries"] for it in crosses)]),
        **{
            f"cross_{part}": np.concatenate(
                [np.empty(0, int), *(it[f"cross_{part}"] for it in crosses)]
            )
            for part in "wvu"
        },
        "rotated": rotated,
        "rotation_size": widest,
        "rotation": np.array([np.pad(it, (0, widest - len(it))) for *_, it in found]),
    }


def of_both(mode: Expansion) -> dict[str, Any]:
    """The quadratic in b's step and in r, for a model small enough to solve at every step."""
    model, size = mode.model, mode.model.coefficients
    if not model.is_joint:
        empty = ("joint_root", "joint_slope", "joint_prior", "joint_prior_slope")
        return {"joint": 0} | {name: [] for name in empty}
    information, is_b = mode.information.whole(), np.arange(len(mode.latent)) < size
    sizes, axes = np.linalg.eigh(information)
    return {
        "joint": len(is_b),
        "joint_root": (axes * np.sqrt(np.maximum(sizes, 0))).T,
        "joint_slope": mode.score + information @ (mode.latent * ~is_b),
        "joint_prior": scipy.linalg.block_diag(mode.precision_of_b, np.eye(len(is_b) - size)),
        "joint_prior_slope": mode.log_prior(mode.latent, mode.precision(mode.theta))[1] * is_b,
    }


def draw_last_term(mode: Expansion, theta: Array, step: Array, rng: np.random.Generator) -> Array:
    """For pooled draws of all else, from the Normal law that Stan has integrated over."""
    block, (_, cross, information) = mode.model.blocks[-1], mode.information
    at_mode = mode.score[block.latent] + by_blocks(information, mode.latent[block.latent])
    distinct, which = np.unique(information, axis=0, return_inverse=True)
    factors = np.exp((theta - mode.theta)[:, : len(mode.powers)] @ mode.powers)
    found = np.empty((len(theta), block.groups, block.effects))
    for at in np.array_split(np.arange(len(theta)), min(1 + found.size // 2**18, len(theta))):
        prior = block.root(theta[at])[:, None]
        precision = (
            np.eye(block.effects) + factors[at, None, None, None] * prior.mT @ distinct @ prior
        )
        root = (prior @ np.linalg.inv(np.linalg.cholesky(precision)).mT)[:, which]
        slope = factors[at, None] * (at_mode - (cross @ step[at].T).T)
        standard = np.einsum("djba,djb->dja", root, slope.reshape(root.shape[:3]))
        found[at] = np.einsum("djab,djb->dja", root, standard + rng.standard_normal(standard.shape))
    return found


def _is_coupled(precision: Array, groups: int) -> bool:
    """As crossed terms are: the sum of one's effects can be traded against that of the other's."""
    if groups > MOST_ROTATED_GROUPS:
        return False
    effects = len(precision) // groups
    apart = precision * np.kron(np.eye(groups), np.ones((effects, effects)))
    return bool(scipy.linalg.eigvalsh(precision, apart)[0] < 0.5)


def _turned(rotation: Array, rows: Array) -> Array:
    return (
        (rotation @ rows.reshape(len(rotation), -1)).reshape(rows.shape) if len(rotation) else rows
    )
