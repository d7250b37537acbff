"""The response's median. Under censoring it rests on the records, and the mean on the model."""

from typing import Any

import numpy as np
import scipy

from bayesmake.arrays import Array, Values, evenly_spaced
from bayesmake.data.sample import Sample
from bayesmake.models.regression.columns import KNOWN_ERROR
from bayesmake.posterior.regression.means import Means, integrand
from bayesmake.posterior.regression.products import Products

MOST_DRAWS = 2_000
NODES = 15


def median_response(means: Means, setting: Values, new_rows: Array) -> Array:
    """For each of some draws, the value below which half of all new rows would fall."""
    from scipy.optimize.elementwise import find_root

    model, draws = means.model, evenly_spaced(means.size, MOST_DRAWS)
    if not np.isfinite(new_rows).all():
        return np.full(len(draws), np.nan)
    is_log = model.likelihood.link == "log"
    on_link = np.log(new_rows) if is_log else new_rows
    low, centre, high = np.quantile(on_link, [0, 0.5, 1])
    has_spread = len(means.departures) < len(model.design.groups)
    nodes, weights = scipy.special.roots_hermitenorm(NODES if has_spread else 1)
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
