"""Judges a run of the sampler, and climbs a short ladder of remedies when it fails."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from bayesmake.arrays import Array, Values, in_blocks
from bayesmake.config.sampling import Gate, Sampler
from bayesmake.engines.stan.console import Refused
from bayesmake.engines.stan.sampler import Stan
from bayesmake.maths.convergence import rank_diagnostics
from bayesmake.models.stan_problem import StanProblem
from bayesmake.posterior.archive import Chains
from bayesmake.remarks import Remark, remark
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
KEPT_STATISTICS = ("lp__", "divergent__", "energy__")


@dataclass(frozen=True)
class Verdict:
    chains: Chains
    """Of the last attempt."""
    problems: list[Remark]
    """Empty if it passed."""
    attempts: list[dict[str, Any]]


def convergence(draws: Values) -> Values:
    return in_blocks(rank_diagnostics, draws)


def _extremes(draws: Array) -> Values:
    return {"least": draws.min(axis=(1, 2)), "most": draws.max(axis=(1, 2))}


def judge(run: Chains, gate: Gate) -> tuple[dict[str, Any], list[Remark]]:
    """The run's worst figures, and each symptom of failure."""
    draws, measures = run.draws.elements, run.convergence
    names = np.array(list(draws))
    least, most = in_blocks(_extremes, draws).values()
    broken = ~(np.isfinite(least) & np.isfinite(most))
    with np.errstate(all="ignore"):
        # A quantity that is constant by construction, up to rounding, has nothing to converge.
        moving = ~broken & (most - least > 1e-15 * np.maximum(most, -least))
        bfmi = float(np.min(array_stats.bfmi(run.statistics["energy__"])))
    rhat, bulk, tail = (measures[name][moving] for name in ("rhat", "ess_bulk", "ess_tail"))
    figures = {
        "divergences": int(run.statistics["divergent__"].sum()),
        "max_rhat": float(rhat.max()) if moving.any() else math.nan,
        "min_ess_bulk": float(bulk.min()) if moving.any() else math.nan,
        "min_ess_tail": float(tail.min()) if moving.any() else math.nan,
        "min_bfmi": bfmi,
    }
    symptoms = []
    if broken.any():
        symptoms.append(remark("not finite", name=names[broken][0]))
    if figures["divergences"] > gate.max_divergences:
        symptoms.append(remark("divergences", count=figures["divergences"]))
    # Each test is written so that NaN fails it.
    if not moving.any():
        symptoms.append(remark("stuck"))
    elif not rhat.max() <= gate.max_rhat:
        worst = names[moving][rhat.argmax()]
        symptoms.append(remark("rhat", name=worst, value=f"{rhat.max():.3f}", limit=gate.max_rhat))
    if moving.any() and not (ess := np.minimum(bulk, tail)).min() >= gate.min_ess:
        worst = names[moving][ess.argmin()]
        symptoms.append(remark("ess", name=worst, value=f"{ess.min():.0f}", limit=gate.min_ess))
    if not bfmi >= MIN_BFMI:
        symptoms.append(remark("bfmi", value=f"{bfmi:.2f}", limit=MIN_BFMI))
    return {k: value if math.isfinite(value) else None for k, value in figures.items()}, symptoms


def sample_with_retries(
    stan: Stan,
    problem: StanProblem,
    sampler: Sampler,
    gate: Gate,
    stream: Stream,
    on_retry: Callable[[list[Remark]], None] | None = None,
) -> Verdict:
    settings = DEFAULTS | problem.sampler | sampler.model_dump(exclude_none=True)
    wanted_ess = 0 if sampler.iter_sampling else problem.wanted_ess
    attempts: list[dict[str, Any]] = []
    failed: Verdict | None = None
    while True:
        seed = (stream / len(attempts)).stan_seed()
        try:
            run = stan.sample(problem, settings, seed)
        except Refused:
            if failed:
                return failed  # Its chains show more than Stan's message does.
            raise
        run = replace(run, convergence=convergence(run.draws.elements))
        figures, problems = judge(run, gate)
        symptoms = [kind for kind, _ in problems]
        attempts.append({"seed": seed, **settings, **figures, "problems": symptoms})
        is_done = _is_hopeless(symptoms, attempts) or len(attempts) == MOST_ATTEMPTS
        kept = {name: run.statistics[name] for name in KEPT_STATISTICS}
        verdict = Verdict(replace(run, statistics=kept), problems, attempts)
        # The last attempt decides: a longer run that fails has seen what a shorter one missed.
        if is_done or (not symptoms and figures["min_ess_bulk"] >= wanted_ess):
            return verdict
        failed = verdict if symptoms else None
        if symptoms:
            if on_retry:
                on_retry(problems)
            settings = settings | _remedies(symptoms, settings, run, len(attempts))
        else:
            factor = min(1.4 * wanted_ess / figures["min_ess_bulk"], 10)
            settings = settings | {"iter_sampling": math.ceil(settings["iter_sampling"] * factor)}


def _is_hopeless(symptoms: list[str], attempts: list[dict[str, Any]]) -> bool:
    far_apart = [(attempt["max_rhat"] or math.inf) >= HOPELESS_RHAT for attempt in attempts]
    out_of_steps = "divergences" in symptoms and attempts[-1]["adapt_delta"] >= 0.999
    return "not finite" in symptoms or out_of_steps or far_apart[-2:] == [True, True]


def _remedies(
    symptoms: list[str], settings: dict[str, Any], run: Chains, attempts: int
) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    is_saturated = np.mean(run.statistics["treedepth__"] >= settings["max_treedepth"]) > 0.05
    is_slow = bool(set(symptoms) - {"divergences"})
    if "divergences" in symptoms:
        changes["adapt_delta"] = next(d for d in (0.95, 0.99, 0.999) if d > settings["adapt_delta"])
    if is_saturated:
        changes["max_treedepth"] = settings["max_treedepth"] + 2
    elif is_slow:
        changes["iter_sampling"] = max(3 * settings["iter_sampling"], 500)
        changes["iter_warmup"] = max(settings["iter_warmup"], 1000)
    if settings["metric"] == "unit_e" and (is_slow or attempts > 1):
        changes |= {"metric": "diag_e", "iter_warmup": max(settings["iter_warmup"], 1000)}
    if is_slow and (is_saturated or attempts > 1) and len(run.draws.elements) <= MOST_DENSE:
        changes["metric"] = "dense_e"
    return changes
