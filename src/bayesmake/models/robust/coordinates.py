"""The coordinates in which Stan samples the model: stan/student_t.stan's data.

They only change how fast the sampler moves. The program applies their Jacobian, so a poor choice
here costs time and never changes the posterior.
"""

import numpy as np

from bayesmake.arrays import Array
from bayesmake.models.robust.density import Density
from bayesmake.models.stan_problem import Rescaling, StanProblem, built_in_problem

NODES, SHARES = np.polynomial.legendre.leggauss(14)
WORKING_NU = 3.5
FEW_ROWS = 15
"""Up to here sigma is so uncertain that the unknowns' spread must follow it."""


def stan_problem(model: Density, names: list[str]) -> StanProblem:
    """x = centre + basis @ z, and sigma = units * the program's sigma. `names` ends with nu."""
    centre, precision, units, information = rough_posterior(model)
    basis = np.linalg.cholesky(np.linalg.inv(precision))
    effects, expected = model.effects @ basis, model.effects @ centre
    n = model.columns[0].n
    half_steps = np.array([column.half_step for column in model.columns])
    shifts = np.array([column.median for column in model.columns]) - expected
    readings = [
        (column.offsets + shift) / unit
        for column, shift, unit in zip(model.columns, shifts, units, strict=True)
    ]

    # Boundaries are scaled so that normal @ z = 1 on them. Counts end at 0, and a rounded column's
    # likelihood falls off a cliff half a step from the reading that most agree on.
    boundaries = [(-basis[k] / centre[k], 1, 0.0) for k in range(len(centre)) if model.are_counts]
    for c in np.flatnonzero(half_steps):
        common = shifts[c] + model.columns[c].offsets[model.columns[c].weights.argmax()]
        if abs(common) < 0.95 * half_steps[c]:
            for edge in (common - half_steps[c], common + half_steps[c]):
                boundaries.append(
                    (effects[c] / edge, int(c) + 1, units[c] / abs(edge) / np.sqrt(n))
                )

    longest = max(map(len, readings))
    followed = np.sqrt(information) * (half_steps == 0)
    loading = effects * followed[:, None] if n <= FEW_ROWS else np.empty(0)
    data = {
        "K": len(centre),
        "C": len(units),
        "n": n,
        "R": longest,
        "reading": [np.pad(values, (0, longest - len(values))) for values in readings],
        "weight": [np.pad(c.weights, (0, longest - len(c.weights))) for c in model.columns],
        "half_step": half_steps / units,
        "effect": effects / units[:, None],
        "total_offset": (centre.sum() - model.total_mean) / model.total_sd,
        "total_effect": basis.sum(axis=0) / model.total_sd,
        "sigma_df": model.sigma_priors[0].df,
        "sigma_scale": np.array([prior.scale for prior in model.sigma_priors]) / units,
        "nu_shape": model.nu_prior.shape,
        "nu_rate": model.nu_prior.rate,
        "nu_min": model.nu_prior.lower,
        "sigma_step": np.where(half_steps > 0, 0.5, max(np.sqrt(0.7 / n), 0.05)),
        "P": len(loading),
        "loading": loading.tolist(),
        "W": len(boundaries),
        "boundary": [normal.tolist() for normal, _, _ in boundaries],
        "boundary_column": [column for _, column, _ in boundaries],
        "boundary_softness": [softness for _, _, softness in boundaries],
        "Q": len(NODES),
        "node": (NODES + 1) / 2,
        "share": SHARES / 2,
    }
    bound = "not negative" if model.are_counts else "identity"
    x = [Rescaling("z", row, at, bound) for row, at in zip(basis, centre, strict=True)]
    sigma = [Rescaling("sigma", row) for row in np.diag(units)]
    is_near_boundary = any(np.linalg.norm(normal) > 0.2 for normal, _, _ in boundaries)
    return built_in_problem(
        data,
        dict(zip(names, [*x, *sigma, Rescaling("nu", 1)], strict=True)),
        adapt_delta=0.95 if n <= FEW_ROWS or is_near_boundary else 0.8,
        # With more rows, sigma and nu become correlated.
        metric="dense_e" if n > 60 else "diag_e",
    )


def rough_posterior(model: Density) -> tuple[Array, Array, Array, Array]:
    """The unknowns' centre and precision, and each column's scale and information, by EM.

    A log barrier keeps counts positive, and puts one that is pressed against 0 near its mean.
    """
    effects, columns = model.effects, model.columns
    medians = np.array([column.median for column in columns])
    half_steps = np.array([column.half_step for column in columns])
    scales = np.maximum([column.deviation for column in columns], half_steps / 2)
    floors = np.where(half_steps > 0, half_steps / 2, scales / 2)
    x = np.linalg.lstsq(effects / scales[:, None], medians / scales)[0]
    if model.are_counts:
        x = np.maximum(x, 0.1 / np.linalg.norm(effects / scales[:, None], axis=0))
    information, gaps = np.empty(len(columns)), np.empty(len(columns))
    for _ in range(100):
        before = scales.copy()
        for c, (column, shift) in enumerate(zip(columns, medians - effects @ x, strict=True)):
            residuals = column.offsets + shift
            trust = column.weights * (WORKING_NU + 1) / (WORKING_NU + (residuals / scales[c]) ** 2)
            scales[c] = max(np.sqrt(trust @ residuals**2 / column.n), floors[c])
            information[c] = 1 / (1.4 * scales[c] ** 2 / column.n + half_steps[c] ** 2 / 6)
            gaps[c] = trust @ residuals / trust.sum()
        precision = (effects.T * information) @ effects + model.total_sd**-2
        slope = effects.T @ (information * gaps) - (x.sum() - model.total_mean) / model.total_sd**2
        if model.are_counts:
            precision, slope = precision + np.diag(x**-2), slope + 1 / x
        step = np.linalg.solve(precision, slope)
        x = x + step / (max(1, np.max(-step / x) / 0.9) if model.are_counts else 1)
        if step @ slope < 1e-3 and np.allclose(scales, before, rtol=0.02, atol=0):
            break
    return x, precision, scales, information
