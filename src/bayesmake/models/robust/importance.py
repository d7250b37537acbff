"""The model's posterior by adaptive importance sampling, for the many fits of a forecast.

A simulated future's truth is known, and lies inside its posterior, so a proposal that starts there
settles in a few rounds. That is many times quicker than starting Stan.
"""

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.robust.coordinates import rough_posterior
from bayesmake.models.robust.density import Density

BATCH = 400
MOST_ROUNDS, MOST_BATCHES = 40, 6
SETTLED, LEAST_SETTLED = 0.25, 0.04
"""A proposal fits once its draws are worth this share of their number."""
Parameters = tuple[Array, Array, Array]


def importance_draws(
    model: Density, start: Parameters, wanted: int, rng: np.random.Generator
) -> Parameters | None:
    """x, sigma and nu, worth `wanted` independent draws; None if no proposal fits."""
    kinds, n, least_nu = model.effects.shape[1], model.columns[0].n, model.nu_prior.lower
    x, sigma, nu = (np.ravel(part) for part in start)
    centre = np.concatenate([x, np.log(sigma), np.log(nu - least_nu + 1e-9)])
    root = scipy.linalg.block_diag(
        np.linalg.cholesky(np.linalg.inv(rough_posterior(model)[1])),
        np.diag([*(1 if c.half_step else n**-0.5 for c in model.columns), min(1, 30 * n**-0.5)]),
    )
    df = 3 + len(centre)  # of the Student-t proposal

    def propose(size: int) -> tuple[Array, Array, Array]:
        """Standardised points, the points themselves, and their log weights."""
        z = rng.standard_normal((len(centre), size)) / np.sqrt(rng.chisquare(df, size) / df)
        points = centre[:, None] + root @ z
        log_proposal = -(df + len(z)) / 2 * np.log1p((z**2).sum(axis=0) / df)
        with np.errstate(all="ignore"):
            log_target = model.log_density(*natural(points)) + points[kinds:].sum(axis=0)
        return z, points, np.nan_to_num(log_target - log_proposal, nan=-1e300, neginf=-1e300)

    def natural(points: Array) -> Parameters:
        return points[:kinds], np.exp(points[kinds:-1]), least_nu + np.exp(points[-1])

    size = BATCH * max(1, len(centre) // 3)
    for passed in range(MOST_ROUNDS):
        z, _, log_weights = propose(size)
        # Rounded readings can give a posterior with cliffs, which no proposal fits closely.
        power, enough = 1.0, size * max(SETTLED * 0.9**passed, LEAST_SETTLED)
        # Flattened weights move the proposal in steps that a few lucky points cannot dictate.
        while _effective(power * log_weights) < enough and power > 1e-20:
            power /= 2
        weights = scipy.special.softmax(power * log_weights)
        centre = centre + root @ (z @ weights)
        root = root @ np.linalg.cholesky(np.cov(z, aweights=weights) + 1e-6 * np.eye(len(z)))
        if power < 1:
            continue
        share = _effective(log_weights) / size
        points, log_weights = np.empty((len(z), 0)), np.empty(0)
        for _ in range(MOST_BATCHES):
            _, more, their_weights = propose(int(0.6 * wanted / share))
            points, log_weights = np.hstack([points, more]), np.append(log_weights, their_weights)
            if _effective(log_weights) >= wanted:
                levels = (np.arange(4 * wanted) + 0.5) / (4 * wanted)
                chosen = np.searchsorted(np.cumsum(scipy.special.softmax(log_weights)), levels)
                return natural(points[:, chosen])
    return None


def _effective(log_weights: Array) -> float:
    return float(1 / np.sum(scipy.special.softmax(log_weights) ** 2))
