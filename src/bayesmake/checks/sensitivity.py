"""How much does the answer owe to the prior? Power-scaling, after Kallioinen et al. (2024).

The prior or the likelihood is raised to a power just below and just above 1, and the change in
each parameter's posterior is measured by the cumulative Jensen-Shannon distance.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy
from arviz_stats.base import array_stats

from bayesmake.arrays import Array, Values
from bayesmake.checks.findings import findings, skipped
from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.models.abilities import PowerScalable, Simulates
from bayesmake.models.base import Model
from bayesmake.models.conjugate import Conjugate
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import KEYS
from bayesmake.remarks import remark

CHECK = "prior_sensitivity"
THRESHOLD = 0.05
POWERS = (1 / 1.01, 1.01)
LARGE_SHIFT = 0.1
"""A hypothesis's probability that moves this much between priors is the prior's doing."""
LIKELIHOOD_CELLS, FEWEST_DRAWS = 4_000_000, 400
# A closed form is weighed on a grid that reaches as far as a few thousand draws would.
_GRID = np.linspace(-3.7, 3.7, 38)


def distance(ordered: Array, base: Array, changed: Array) -> Array:
    """Between two weightings of values that are sorted along the first axis.

    arviz-stats has this for one equally weighted sample at a time; closed forms need weights on
    both sides, and ten thousand groups at once.
    """
    widths = np.diff(ordered, axis=0)
    p, q = (np.cumsum(w, axis=0)[:-1] / w.sum(axis=0) for w in (base, changed))

    def one_way(p: Array, q: Array) -> Array:
        # A second-order expansion: at these powers it is exact to 5 digits and needs no logs.
        divergence = (widths * (p - q) ** 2 / (p + q)).sum(axis=0) / (2 * np.log(2))
        return np.sqrt(divergence / (widths * (p + q)).sum(axis=0))

    with np.errstate(invalid="ignore"):
        return np.nan_to_num(np.maximum(one_way(p, q), one_way(1 - p, 1 - q)))


def _gradient(ordered: Array, base: Array, changed: list[Array]) -> Array:
    steps = (distance(ordered, base, weights) for weights in changed)
    return sum(steps) / len(POWERS) / np.log2(POWERS[1])


def closed_form_sensitivity(fit: Fit, model: Conjugate[Any]) -> Iterator[pd.DataFrame]:
    sample, prior, statistics = model.rows, model.closed_prior(), model.statistics()
    if model.prior is None:
        yield skipped(fit, sample, CHECK, "nothing to scale")
        return
    by_prior = [prior.tempered(power).updated(statistics).marginals() for power in POWERS]
    by_data = [prior.updated(statistics, power).marginals() for power in POWERS]
    base = np.exp(-(_GRID[:, None] ** 2) / 2)
    for name, marginal in prior.updated(statistics).marginals().items():
        with np.errstate(all="ignore"):
            values = marginal.quantiles(scipy.special.ndtr(_GRID))
            density = marginal.logpdf(values)
            ratios = [np.exp(other[name].logpdf(values) - density) for other in by_prior + by_data]
        weights = [base * np.nan_to_num(ratio, nan=1, posinf=1) for ratio in ratios]
        to_prior, to_data = (_gradient(values, base, pair) for pair in (weights[:2], weights[2:]))
        yield _judged(fit, sample, [name] * len(to_prior), to_prior, to_data)


def simulated_sensitivity(fit: Fit, model: Model[Any], posterior: Draws) -> pd.DataFrame:
    rows, elements = model.rows, posterior.elements
    if not isinstance(model, PowerScalable):
        return skipped(fit, rows, CHECK, [remark("program lacks", name="lprior")])
    terms = model.log_densities(posterior)
    if not all(np.isfinite(term).all() for term in terms.values()):
        return skipped(fit, rows, CHECK, "log density not finite")
    weights = {name: [_weights(term, power) for power in POWERS] for name, term in terms.items()}
    to_prior, to_data = np.full((2, len(elements)), np.nan)
    for index, (name, draws) in enumerate(elements.items()):
        # A nuisance parameter's prior is scaled on its own, or its wobble would flag the rest.
        own = weights[name if fit.case.spec.parameters() and name in weights else "prior"]
        to_prior[index] = _of_draws(draws, own)
        if "likelihood" in weights and to_prior[index] >= THRESHOLD:
            to_data[index] = _of_draws(draws, weights["likelihood"])
    return _judged(fit, rows, list(elements), to_prior, to_data)


def of_regression(fit: Fit, model: Regression, posterior: Draws) -> pd.DataFrame:
    """Leaves out the groups' departures, whose prior is the model itself."""
    elements, terms = posterior.without("r").elements, model.log_densities(posterior.without("r"))
    if not all(np.isfinite(term).all() for term in terms.values()):
        return skipped(fit, model.rows, CHECK, "log density not finite")
    weights = {name: [_weights(term, power) for power in POWERS] for name, term in terms.items()}
    to_prior = np.array(
        [_of_draws(it, weights.get(k, weights["prior"])) for k, it in elements.items()]
    )
    is_stated = np.array([model.has_stated_prior([name]) for name in elements])
    to_data = np.full(len(elements), np.nan)
    # The likelihood is dear, and serves only to tell why a stated prior is flagged.
    if is_flagged := (is_stated & (to_prior >= THRESHOLD)).any():
        size = max(LIKELIHOOD_CELLS // model.rows.size, FEWEST_DRAWS)
        some = Draws.independent(posterior.pooled(size), posterior.labels)
        likelihood = np.sum([block.sum(axis=0) for block in model.log_likelihoods(some)], axis=0)
        # A coefficient that varies by group meets the data through the groups' departures.
        through_groups = likelihood + model.log_density_of_departures(some.pooled())
        direct, indirect = (
            [_weights(it, power) for power in POWERS] for it in (likelihood, through_groups)
        )
        each = some.without("r").elements.items()
        to_data = np.array(
            [
                _of_draws(it, indirect if k.startswith(("b[", "intercept", "cut[")) else direct)
                for k, it in each
            ]
        )
    is_nuisance = np.isin(list(elements), list(terms))
    notes = {"nuisance": is_nuisance & ~is_stated}
    notes["other priors" if is_flagged else "weak default"] = ~is_stated
    return _judged(fit, model.rows, list(elements), to_prior, to_data, notes)


def _of_draws(draws: Array, weights: list[Array]) -> Array:
    order = np.argsort(draws, axis=None)
    return _gradient(draws.ravel()[order], np.ones(draws.size), [w[order] for w in weights])


def _weights(term: Array, power: float) -> Array:
    """Importance weights, Pareto-smoothed if they are uneven enough for that to matter."""
    log_weights = (power - 1) * (term - term.mean())
    if np.ptp(log_weights) > 1:
        log_weights = array_stats.power_scale_lw(term - term.mean(), power)
    return np.exp(log_weights - log_weights.max())


def _judged(
    fit: Fit,
    groups: Sample,
    names: list[str],
    to_prior: Array,
    to_data: Array,
    notes: Values | None = None,
) -> pd.DataFrame:
    nuisances = [name for name, it in fit.case.spec.parameters().items() if it.nuisance]
    is_default = isinstance(fit.model, Simulates) and fit.case.prior is None
    # A default prior is as weak as the model allows: leaning on it only shows that rows are few.
    notes = notes or {
        "nuisance": np.isin(names, nuisances),
        "default prior": np.full(len(names), is_default),
    }
    causes = notes | {"weak data": to_data < THRESHOLD, "conflict": to_data >= THRESHOLD}
    is_note = np.any(list(notes.values()), axis=0)
    status = np.select([to_prior < THRESHOLD, is_note], ["ok", "note"], "flagged")
    finding = np.select(list(causes.values()), list(causes), "sensitive")
    return findings(fit, groups, CHECK, names, to_prior, status, finding=finding)


def hypotheses_across_priors(hypotheses: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    """Sets each probability against that under the prior that the estimates lean on least."""
    scaled = checks[checks["check"] == CHECK]
    scaled = scaled.assign(value=scaled["value"].mask(scaled["status"] == "note").fillna(0))
    leaning = scaled.groupby(KEYS, as_index=False)["value"].max()
    table = hypotheses.merge(leaning, on=KEYS)
    same = ["sample_size", "engine", "group", "hypothesis"]
    weakest = table.sort_values("value", kind="stable").drop_duplicates(same)
    pairs = table.merge(weakest, on=same, suffixes=("", "_weakest"))
    pairs = pairs[pairs["prior"] != pairs["prior_weakest"]]
    shift = (pairs["probability"] - pairs["probability_weakest"]).abs()
    is_large = shift >= LARGE_SHIFT
    cases = {
        "steady": ~is_large,
        "depends": (pairs["value_weakest"] >= THRESHOLD) | (pairs["value"] < THRESHOLD),
        "reversed": (pairs["probability"] - 0.5) * (pairs["probability_weakest"] - 0.5) < 0,
    }
    return pairs.assign(
        check=CHECK,
        subject=pairs["hypothesis"],
        value=shift,
        status=np.where(is_large, "flagged", "ok"),
        finding=np.select(list(cases.values()), list(cases), "shifted"),
    )
