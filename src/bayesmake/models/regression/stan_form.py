"""A regression as the data of regression.stan, and that program's draws as named parameters."""

from functools import partial
from typing import Any

import numpy as np

from bayesmake.draws import Draws
from bayesmake.models.regression import coordinates
from bayesmake.models.regression.columns import CENSORING, KNOWN_ERROR, RESPONSE, SIZE
from bayesmake.models.regression.coordinates import compressed
from bayesmake.models.regression.laplace import Expansion, approximate
from bayesmake.models.regression.latent import VERY_FEW_GROUPS, Latent
from bayesmake.models.regression.model import Regression
from bayesmake.models.regression.theta_map import ThetaMap
from bayesmake.models.stan_problem import StanProblem, StanRecipe

WANTED_ESS = 1_000
SHAPING_CODE = (
    "basis",
    "coordinates",
    "group_prior",
    "laplace",
    "latent",
    "priors",
    "stan_form",
    "theta_map",
)
ALMOST_NORMAL = 1e6


def recipe(model: Regression) -> StanRecipe:
    rows, design = model.rows, model.design
    inputs = {
        "model": [
            type(model).__name__,
            model.likelihood.name,
            model.prior and model.prior.model_dump(),
        ],
        "columns": [rows.columns.get(name) for name in (RESPONSE, SIZE, KNOWN_ERROR, CENSORING)],
        "categories": rows.levels.get(RESPONSE),
        "design": [design.names, design.matrix(rows), model.labels()],
        "groups": [[it.blocks, it.matrix(rows), it.keys(rows)] for it in design.groups],
    }
    modules = [f"regression/{name}" for name in SHAPING_CODE]
    modules += ["likelihood", "positive_priors", f"likelihoods/{model.likelihood.name}"]
    return StanRecipe(
        inputs, tuple(f"models/{name}.py" for name in modules), partial(_problem, model)
    )


def _problem(model: Regression) -> StanProblem:
    latent = Latent.of(model)
    with np.errstate(all="ignore"):
        mode, scales = approximate(latent)
        theta = ThetaMap.of(mode.fall, scales)
        moved = coordinates.of_coefficients(mode, theta) | coordinates.of_groups(mode)
        moved |= coordinates.of_both(mode)
    blocks = latent.blocks
    data = {
        "family": latent.likelihood.code,
        "K": latent.coefficients,
        "F": latent.further_count,
        "T": len(blocks),
        "J": [block.groups for block in blocks],
        "Q": [block.effects for block in blocks],
        "M": latent.sampled - latent.coefficients,
        "M_all": latent.rows.Z.shape[1],
        "P": [len(block.prior.pairs) for block in blocks],
        "pairs": [np.add(pair, 1) for block in blocks for pair in block.prior.pairs],
        "D": len(mode.theta),
        "theta_mode": mode.theta,
        "theta_root": theta.root,
        "theta_bends": theta.bends,
        "precision_powers": mode.powers,
    }
    data |= _rows(mode) | _priors(mode) | moved
    # The coordinates are already scaled, so warm-up has only a step size to find.
    sampler = {"metric": "unit_e", "iter_warmup": 100, "adapt_delta": _adapt_delta(mode)}
    return StanProblem(
        data,
        sampler,
        WANTED_ESS,
        partial(_named, model, mode),
        is_light=True,
        digits=_digits(mode),
        unused=("z_theta", "z_b", "z_r"),
    )


def _adapt_delta(mode: Expansion) -> float:
    """The less there is to go on, the further the posterior is from Normal. Such fits are quick."""
    model, groups = mode.model, mode.model.fewest_groups
    # On a log or logit link, the information is about the number of events.
    rows = len(mode.weights) if model.likelihood.link == "identity" else mode.weights.sum()
    rows /= max(model.coefficients, 1)
    if groups < VERY_FEW_GROUPS or rows < 3:
        return 0.98
    if groups < 8 or rows < 12:
        return 0.95
    if groups < 16 and not model.is_gaussian:
        return 0.9
    # What is left to sample is then a few dimensions, all but Normal.
    is_integrated_out = model.is_gaussian and len(model.blocks) == 1 and groups >= 16
    return 0.65 if is_integrated_out or (rows > 100 and not len(mode.theta)) else 0.8


def _digits(mode: Expansion) -> int:
    """Enough for the gate to see the energy change, in a log density that may be very large."""
    rows, is_counted = mode.model.rows, mode.model.likelihood.support in ("counts", "successes")
    return int(np.clip(4.5 + np.log10(len(rows.y) + is_counted * rows.y.sum()), 7, 17))


def _rows(mode: Expansion) -> dict[str, Any]:
    model, eta = mode.model, mode.model.eta(mode.latent)
    rows, width = model.rows, model.sampled
    summary = {"N_summed": 0, "squares": 0, "score": np.zeros(width)} | compressed(
        "H", (width, width)
    )
    if model.is_gaussian:
        residuals = rows.y - model.eta(mode.latent * (np.arange(len(mode.latent)) < width))
        slopes = mode.weights * residuals
        head = mode.information.whole() if model.is_joint else mode.information.head
        summary = {"N_summed": len(eta), "squares": slopes @ residuals}
        summary["score"] = np.r_[slopes @ rows.X, rows.Z.T @ slopes][:width]
        # One triangle, doubled, gives the same quadratic form for half the work.
        summary |= compressed("H", np.tril(head) + np.tril(head, -1))
        rows, eta = rows.take(np.arange(0)), eta[:0]
    if "exposure" in model.likelihood.keys:
        eta = eta + np.log(rows.size)
    return (
        summary
        | compressed("Z", rows.Z)
        | {
            "N": len(eta),
            "N_censored": np.count_nonzero(rows.censoring),
            "y": rows.y,
            "size": rows.size,
            "side": rows.censoring[rows.censoring != 0],
            "X": np.c_[rows.X, eta],
        }
    )


def _priors(mode: Expansion) -> dict[str, Any]:
    model, b = mode.model, mode.latent[: mode.model.coefficients]
    (rows, constant), cuts = model.prior_rows, model.priors.cuts
    df = np.array([law.df for law in model.priors.laws])
    order = np.argsort(-df[bool(cuts) :], stable=True) + bool(cuts)
    student = df[order][np.isfinite(df[order])]
    found = {
        "K_normal": len(order) - len(student),
        "K_student": len(student),
        "prior_rows": rows[order],
        "prior_at_mode": (rows @ b + constant)[order],
        "prior_df": student,
        "positive_priors": [prior.for_stan() for prior in model.positive],
        "partial_shapes": model.partial_shapes,
    }
    if not cuts:
        return found | {"C": 0, "cuts_of_gaps": [], "cut_row": 0 * b, "cut_prior": [1, 0, 1]}
    return found | {
        "C": len(model.cuts_of_gaps),
        "cuts_of_gaps": model.cuts_of_gaps,
        "cut_row": model.cut_row,
        "cut_prior": [min(cuts.df, ALMOST_NORMAL), cuts.mean + model.cut_row @ b, cuts.scale],
    }


def _named(model: Regression, mode: Expansion, draws: Draws, seed: int) -> Draws:
    latent, priors, size = mode.model, mode.model.priors, mode.model.coefficients
    theta, step = (draws.variables.get(it, np.empty((*draws.shape, 0))) for it in ("theta", "step"))
    centred = (latent.origin + mode.latent[:size] + step[..., :size]) @ latent.to_centred.T
    by_name = {block.prior.term.name: block for block in latent.blocks}
    blocks, further = [by_name[term.name] for term in model.design.groups], latent.further(theta)
    values = priors.reported(centred, further, [it.prior.reported(it.root(theta)) for it in blocks])
    values |= {name: further[..., index] for index, name in enumerate(priors.further)}
    departures = []
    for block in blocks:
        if block.latent.start < latent.sampled:
            each = (mode.latent[block.latent] + step[..., block.latent]).reshape(-1, block.effects)
        else:
            pooled = np.concatenate(theta), np.concatenate(step)
            each = coordinates.draw_last_term(mode, *pooled, np.random.default_rng(seed))
            each = each.reshape(-1, block.effects)
        departures.append((each @ block.prior.uncentring.T).reshape(*draws.shape, -1))
    return Draws(values | ({"r": np.concatenate(departures, -1)} if blocks else {}), model.labels())
