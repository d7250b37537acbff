"""predictions.csv: each scenario's mean, and one further observation under it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import label_column
from bayesmake.maths.cubature import spans
from bayesmake.models.regression.columns import CENSORING, KNOWN_ERROR, SIZE
from bayesmake.models.regression.design import GroupTerm, level_counts
from bayesmake.models.regression.model import Regression
from bayesmake.posterior import derived
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.regression.group_posterior import GroupPosterior
from bayesmake.posterior.regression.means import Means, mean_columns
from bayesmake.posterior.regression.medians import median_response
from bayesmake.posterior.regression.products import Products
from bayesmake.posterior.regression.scenarios import Scenarios
from bayesmake.posterior.tables import keyed, stacked
from bayesmake.streams import Stream

COLUMNS = ["name", "kind", "category", "interval", *derived.FIGURES]
ALL_ROWS = "(all rows)"
"""The scenario that sets nothing, which the report needs if there is no effect to lead with."""
SCENARIOS_AT_ONCE = 64


def predict(
    fit: Fit, wanted: list[Scenarios], groups: Iterable[int], interval: float, size: int
) -> pd.DataFrame:
    """`groups` counts off the fit's groups."""
    parts = []
    for posterior in (GroupPosterior(fit, index, interval, size) for index in groups):
        model = posterior.model
        needs_overall = CENSORING in model.rows.columns or not len(model.slopes)
        overall = [Scenarios([ALL_ROWS], {}, {})] * needs_overall
        with np.errstate(all="ignore"):
            found = [_rows(posterior, it) for it in _blocks(posterior, overall + wanted)]
        if found:
            parts.append(keyed(fit, model.rows, interval=interval, **derived.joined(found)))
    return stacked(parts, COLUMNS)


def _blocks(posterior: GroupPosterior, wanted: list[Scenarios]) -> Iterator[Scenarios]:
    """Scenarios that leave nothing to average over are worked out many at a time."""
    for scenarios in wanted:
        step = SCENARIOS_AT_ONCE * (100 if posterior.least_squares else 1)
        step = 1 if scenarios.left_out(posterior.model.design) else step
        yield from map(scenarios.part, spans(len(scenarios.names), step))


def _rows(posterior: GroupPosterior, scenarios: Scenarios) -> Values:
    count, parts = len(scenarios.names), []
    is_lacking = lacks_category(posterior.model, scenarios)
    for kind, figures in _kinds(posterior, scenarios):
        index = np.repeat(np.arange(count), len(posterior.categories))
        about = {"index": index, "name": np.array(scenarios.names, object)[index]}
        about["kind"] = np.full(len(index), kind, object)
        about["category"] = np.array(posterior.categories * count, object)
        parts.append(
            about | {k: np.where(is_lacking[index], np.nan, v) for k, v in figures.items()}
        )
    found = derived.joined(parts)
    order = np.argsort(found.pop("index"), stable=True)
    return {name: values[order] for name, values in found.items()}


def _kinds(posterior: GroupPosterior, scenarios: Scenarios) -> Iterator[tuple[str, Values]]:
    model, setting, interval = posterior.model, scenarios.setting, posterior.interval
    is_whole = not scenarios.left_out(model.design)
    stream = posterior.fit.case.stream("predict", model.label)
    if posterior.least_squares and is_whole:
        columns = Products(model.rows, setting).values(model.design.products)
        weights = np.column_stack([np.broadcast_to(it, len(scenarios.names)) for it in columns])
        yield "mean", posterior.of_combinations(weights)
        yield "new_row", posterior.of_combinations(weights, with_noise=True)
        return
    means = with_groups(posterior.means, scenarios, stream)
    if posterior.least_squares:
        yield "mean", posterior.of_combinations(mean_columns(model, setting)[None])
    else:
        yield "mean", posterior.of_means(mean_draws(means, scenarios).reshape(means.size, -1).T)
    if model.spec.is_ordinal:
        return
    drawn = _new_rows(means, scenarios, (stream / "new row" / scenarios.names[0]).rng())
    yield (
        "new_row",
        derived.of_draws(drawn.T, interval, is_bounded=model.likelihood.link == "logit"),
    )
    if CENSORING in model.rows.columns and not scenarios.table:
        yield "median", derived.of_draws(median_response(means, setting, drawn)[None], interval)


def lacks_category(model: Regression, scenarios: Scenarios) -> Array:
    """For each scenario, whether it sets a category of which these rows say nothing."""
    found = np.zeros(len(scenarios.names), bool)
    for name in filter(model.design.is_categorical, scenarios.levels):
        found |= level_counts(model.rows, name)[scenarios.setting[label_column(name)]] == 0
    return found


def mean_draws(means: Means, scenarios: Scenarios) -> Array:
    """(draw, scenario, output), of one scenario or of several that set every predictor."""
    if scenarios.left_out(means.model.design):
        return means.mean(scenarios.setting)[:, None]
    found = means.at(slice(None), Products(means.model.rows, scenarios.setting))
    return np.broadcast_to(found, (means.size, len(scenarios.names), found.shape[2]))


def fitted_positions(model: Regression, term: GroupTerm, scenarios: Scenarios) -> Array:
    """Of each scenario's group among the fit's; -1 for a new one."""
    codes = np.array([scenarios.setting[label_column(name)] for name in term.columns])
    is_known = np.less(codes.T, [len(labels) for labels in term.levels]).all(axis=1)
    columns = dict(zip(map(label_column, term.columns), codes * is_known, strict=True))
    keys = term.keys(replace(model.rows, columns=columns))
    return np.where(is_known, pd.Index(model.levels[term.name]).get_indexer(keys), -1)


def group_labels(term: GroupTerm, scenarios: Scenarios) -> list[str]:
    codes = {name: scenarios.setting[label_column(name)] for name in term.columns}
    parts = ([scenarios.levels[name][k] for k in each] for name, each in codes.items())
    return [":".join(labels) for labels in zip(*parts, strict=True)]


def unseen_departures(means: Means, term: GroupTerm, labels: list[str], stream: Stream) -> Array:
    """Scenarios that name the same new group get the same one, so their difference is right."""
    rng = (stream / "new group" / term.name / labels[0]).rng()
    return means.model.new_departures(means.values, term, len(labels), rng)


def with_groups(means: Means, scenarios: Scenarios, stream: Stream) -> Means:
    """With the departures of the groups that the scenarios name. To a prior, all are new."""
    model, departures = means.model, {}
    for term in (it for it in model.design.groups if all(map(scenarios.sets, it.columns))):
        positions = fitted_positions(model, term, scenarios)
        is_new = (positions < 0) | ("r" not in means.values)
        found = np.empty((means.size, len(positions), len(term.effects)))
        if not is_new.all():
            found[:] = model.departures(means.values, term)[:, positions]
        if is_new.any():
            labels = np.array(group_labels(term, scenarios), object)[is_new]
            found[:, is_new] = unseen_departures(means, term, list(labels), stream)
        departures[term.name] = found
    return replace(means, departures=departures) if departures else means


def _new_rows(means: Means, scenarios: Scenarios, rng: np.random.Generator) -> Array:
    """(draw, scenario). Each draw takes a row of the data at random for what is not set."""
    model, setting = means.model, scenarios.setting
    rows = model.rows.take(rng.integers(model.rows.size, size=means.size))
    at, shape = Products(rows, setting), (means.size, len(scenarios.names))
    if scenarios.left_out(model.design):
        eta, variance = (it[:, None] for it in means.paired(at))
    else:
        eta, variance = means.eta(slice(None), at), means.variance(slice(None), at)
    if variance.any():
        eta = eta + np.sqrt(np.maximum(variance, 0)) * rng.standard_normal(shape)
    own = {it: rows[it][:, None] for it in (SIZE, KNOWN_ERROR) if it in rows.columns}
    arguments = model.arguments(means.values, replace(rows, columns=own | setting))
    is_finite = np.isfinite(eta)
    eta = np.broadcast_to(np.where(is_finite, eta, 0), shape)
    return np.where(is_finite, model.likelihood.simulate(rng, eta, *arguments), np.nan)
