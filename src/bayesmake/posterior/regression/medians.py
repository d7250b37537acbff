"""The response's median. Under censoring it rests on the records, and the mean on the model."""

from typing import Any

import numpy as np

from bayesmake.arrays import Array, Values, evenly_spaced
from bayesmake.data.sample import Sample
from bayesmake.models.regression.columns import KNOWN_ERROR
from bayesmake.posterior.regression.means import Means, integrand
from bayesmake.posterior.regression.products import Products

MOST_DRAWS = 2_000
MOST_NODES, REACH = 81, 4.5


def median_response(means: Means, setting: Values, new_rows: Array) -> Array:
    """For each of some draws, the value below which half of all new rows would fall."""
    from scipy.optimize.elementwise import find_root

    model, draws = means.model, evenly_spaced(means.size, MOST_DRAWS)
    if not np.isfinite(new_rows).all():
        return np.full(len(draws), np.nan)
    is_log = model.likelihood.link == "log"
    on_link = np.log(new_rows) if is_log else new_rows
    low, centre, high = np.quantile(on_link, [0, 0.5, 1])
    nodes = _nodes(means, setting)
    weights = np.exp(-(nodes**2) / 2)
    limits = np.full(means.size, centre)

    def below(draws: Any, rows: Sample) -> Array:
        at = Products(rows, setting)
        eta, spread = means.eta(draws, at), np.sqrt(np.maximum(means.variance(draws, at), 0))
        further = {name: means.values[name][draws] for name in model.spec.further}
        limit = np.exp(limits[draws, None]) if is_log else limits[draws, None]
        law, arguments = model.likelihood.law, model.arguments(further, at.rows)
        each = (law(eta + node * spread, *arguments).cdf(limit) for node in nodes)
        return np.asarray(sum(map(np.multiply, weights / weights.sum(), each)))[..., None]

    rows, rule = means.rule(setting, below, KNOWN_ERROR)

    def excess(limit: Array, draws: Array) -> Array:
        limits[draws] = limit
        return rule.sums(integrand(rows, below), draws)[:, 0] - rule.weights.sum() / 2

    reach, (first, third) = high - low, np.quantile(on_link, [0.25, 0.75])
    bracket, tolerances = (low - reach, high + reach), {"xatol": 1e-6 * (third - first)}
    found = find_root(excess, bracket, args=(draws,), tolerances=tolerances).x
    return np.asarray(np.exp(found) if is_log else found)


def _nodes(means: Means, setting: Values) -> Array:
    """For a group's standard Normal departure: so close that a row's own noise spans the gaps."""
    model, draws = means.model, evenly_spaced(means.size, 50)
    at = Products(model.rows.thinned(50), setting)
    if not (spread := np.sqrt(np.abs(means.variance(draws, at)))).any():
        return np.zeros(1)
    further = {name: means.values[name][draws] for name in model.spec.further}
    law = model.likelihood.law(np.zeros(1), *model.arguments(further, at.rows))
    low, high = law.ppf(0.25), law.ppf(0.75)
    noise = np.log(high / low) if model.likelihood.link == "log" else high - low
    gap = min(0.75, 0.75 / np.quantile(spread / noise, 0.9))
    return np.linspace(-REACH, REACH, min(1 + int(2 * REACH / gap), MOST_NODES))
