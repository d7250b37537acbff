"""Judges a run of the sampler, and climbs a short ladder of remedies when it fails."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from bayesmake.arrays import Draws, standardised
from bayesmake.config.sampling import Gate, Sampler
from bayesmake.engines.stan.sampler import Refused, Run, Stan
from bayesmake.models.base import StanProblem
from bayesmake.streams import Stream

MOST_ATTEMPTS = 4
MIN_BFMI = 0.3
HOPELESS_RHAT = 1.5
MOST_DENSE = 100
DEFAULTS: dict[str, Any] = {
    "chains": 4,
    "iter_warmup": 1000,
    "iter_sampling": 1000,
    "adapt_delta": 0.8,
    "max_treedepth": 10,
    "metric": "diag_e",
}
ADVICE = {
    "not finite": "Find where the program computes NaN or infinity.",
    "divergences": "Divergences often mean a funnel: try a non-centred form or tighter priors.",
    "rhat": "The chains disagree: check that the data can pin down every parameter, and give "
    "each a proper prior.",
    "ess": "The chains move too slowly: rescale or decorrelate the parameters, or raise "
    "sampler.iter_sampling.",
    "bfmi": "The sampler cannot reach the tails: try a non-centred form or lighter-tailed priors.",
}


@dataclass(frozen=True)
class Verdict:
    run: Run | None
    """None if Stan stopped without draws."""
    reason: str
    """Why the fit failed, and what to try; empty if it passed."""
    attempts: list[dict[str, Any]] = field(default_factory=list)
    convergence: Draws = field(default_factory=dict)
    """rhat, ess_bulk and ess_tail, each with a value for each parameter."""


def convergence(draws: Draws) -> Draws:
    """NaN for a quantity that is constant or not finite."""
    table = np.full((3, len(draws)), np.nan)
    for index, values in enumerate(draws.values()):
        if np.isfinite(values).all() and np.ptp(values) > 0:
            unitless = standardised(values)
            with np.errstate(all="ignore"):
                table[:, index] = (
                    array_stats.rhat(unitless),
                    array_stats.ess(unitless, method="bulk"),
                    array_stats.ess(unitless, method="tail", prob=(0.05, 0.95)),
                )
    return dict(zip(("rhat", "ess_bulk", "ess_tail"), table, strict=True))


def judge(run: Run, measures: Draws, gate: Gate) -> tuple[dict[str, Any], dict[str, str]]:
    """The run's worst figures, and a sentence for each symptom of failure."""
    names = np.array(list(run.draws))
    broken = np.array([not np.isfinite(values).all() for values in run.draws.values()])
    # A quantity that is constant by construction, up to rounding, has nothing to converge.
    moving = ~broken & [np.ptp(v) > 1e-15 * np.abs(v).max() for v in run.draws.values()]
    with np.errstate(all="ignore"):
        bfmi = float(np.min(array_stats.bfmi(run.statistics["energy__"])))
    rhat, bulk, tail = (measures[name][moving] for name in ("rhat", "ess_bulk", "ess_tail"))
    figures = {
        "divergences": int(run.statistics["divergent__"].sum()),
        "max_rhat": float(rhat.max()) if moving.any() else math.nan,
        "min_ess_bulk": float(bulk.min()) if moving.any() else math.nan,
        "min_ess_tail": float(tail.min()) if moving.any() else math.nan,
        "min_bfmi": bfmi,
    }
    symptoms = {}
    if broken.any():
        symptoms["not finite"] = f"{names[broken][0]} has draws that are not finite numbers"
    if figures["divergences"] > gate.max_divergences:
        symptoms["divergences"] = f"{figures['divergences']} of the transitions diverged"
    # Each test is written so that NaN fails it.
    if not moving.any():
        symptoms["rhat"] = "the chains never moved"
    elif not rhat.max() <= gate.max_rhat:
        worst = names[moving][rhat.argmax()]
        symptoms["rhat"] = f"R-hat of {worst} is {rhat.max():.3f} (limit {gate.max_rhat:g})"
    if moving.any() and not (ess := np.minimum(bulk, tail)).min() >= gate.min_ess:
        worst = names[moving][ess.argmin()]
        symptoms["ess"] = f"{worst} has {ess.min():.0f} effective draws (needs {gate.min_ess:g})"
    if not bfmi >= MIN_BFMI:
        symptoms["bfmi"] = f"E-BFMI is {bfmi:.2f} (needs {MIN_BFMI})"
    return figures, symptoms


def sample_until_sound(
    stan: Stan,
    problem: StanProblem,
    sampler: Sampler,
    gate: Gate,
    stream: Stream,
    say: Callable[[str], None] | None = None,
) -> Verdict:
    settings = DEFAULTS | problem.sampler | sampler.model_dump(exclude_none=True)
    wanted_ess = 0 if sampler.iter_sampling else problem.wanted_ess
    attempts: list[dict[str, Any]] = []
    while True:
        seed = (stream / len(attempts)).stan_seed()
        try:
            run = stan.sample(problem, settings, seed)
        except Refused as refusal:
            return Verdict(None, f"Stan stopped: {refusal}")
        measures = convergence(run.draws)
        figures, symptoms = judge(run, measures, gate)
        problems = "; ".join(symptoms.values())
        attempts.append({"seed": seed, **settings, **figures, "problems": problems})
        reason = f"{problems}. {ADVICE[next(iter(symptoms))]}" if symptoms else ""
        is_done = _is_hopeless(symptoms, attempts) or len(attempts) == MOST_ATTEMPTS
        # The last attempt decides: a longer run that fails has seen what a shorter one missed.
        if is_done or (not symptoms and figures["min_ess_bulk"] >= wanted_ess):
            return Verdict(run, reason, attempts, measures)
        if symptoms:
            if say:
                say(f"{problems}; trying again.")
            settings = settings | _remedies(symptoms, settings, run, len(attempts))
        else:
            factor = min(1.4 * wanted_ess / figures["min_ess_bulk"], 10)
            settings = settings | {"iter_sampling": math.ceil(settings["iter_sampling"] * factor)}


def _is_hopeless(symptoms: dict[str, str], attempts: list[dict[str, Any]]) -> bool:
    far_apart = [not attempt["max_rhat"] < HOPELESS_RHAT for attempt in attempts]
    out_of_steps = "divergences" in symptoms and attempts[-1]["adapt_delta"] >= 0.999
    return "not finite" in symptoms or out_of_steps or far_apart[-2:] == [True, True]


def _remedies(
    symptoms: dict[str, str], settings: dict[str, Any], run: Run, attempts: int
) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    is_saturated = np.mean(run.statistics["treedepth__"] >= settings["max_treedepth"]) > 0.05
    is_slow = bool(symptoms.keys() - {"divergences"})
    if "divergences" in symptoms:
        changes["adapt_delta"] = next(d for d in (0.95, 0.99, 0.999) if d > settings["adapt_delta"])
    if is_saturated:
        changes["max_treedepth"] = settings["max_treedepth"] + 2
    elif is_slow:
        changes["iter_sampling"] = max(3 * settings["iter_sampling"], 500)
        changes["iter_warmup"] = max(settings["iter_warmup"], 1000)
    if is_slow and (is_saturated or attempts > 1) and len(run.draws) <= MOST_DENSE:
        changes["metric"] = "dense_e"
    return changes
