"""effects.csv: how the mean of the response moves with each predictor, over the rows used."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample, label_column
from bayesmake.maths.cubature import spans
from bayesmake.maths.hypothesis import Hypothesis
from bayesmake.models.regression.design import Design, level_counts
from bayesmake.models.regression.model import Regression
from bayesmake.models.regression.variables import Variable
from bayesmake.posterior import derived
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.regression.group_posterior import GroupPosterior
from bayesmake.posterior.regression.means import mean_changes, mean_columns
from bayesmake.posterior.regression.products import condition_column
from bayesmake.posterior.tables import keyed, stacked

NAMES = ["predictor", "level", "reference", "within"]
COLUMNS = [*NAMES, "category", "interval", *derived.FIGURES, "probability_positive"]
EFFECTS_AT_ONCE = 200


class Effect(NamedTuple):
    predictor: str
    level: str
    reference: str
    within: str
    column: str
    """The raw column that moves."""
    setting: Values
    baseline: Values | None
    """None for a slope."""


class Levels:
    """The columns that are compared level by level. A column is of one kind in every fit."""

    def __init__(self, design: Design, all_rows: Sample) -> None:
        self._design, self._all_rows = design, all_rows

    @cached_property
    def _two_valued(self) -> dict[str, Array]:
        rows, design = self._all_rows, self._design
        numeric = (it for it in design.predictors if not design.is_categorical(it))
        few = {it: np.unique(rows[it]) for it in numeric if len(np.unique(rows[it][:100])) < 3}
        return {name: values for name, values in few.items() if len(values) == 2}

    def of(self, name: str, rows: Sample) -> dict[str, Values]:
        """The setting for each level that these rows have; empty for a column with a slope."""
        if not self._design.is_categorical(name):
            return _at_values(name, self._two_valued.get(name, ()))
        present = np.flatnonzero(level_counts(rows, name))
        found = {rows.levels[name][k]: {label_column(name): np.array([k])} for k in present}
        for setting in found.values() if name in rows.columns else ():
            # A column may be used both as a number and as a label.
            first = np.argmax(rows[label_column(name)] == setting[label_column(name)])
            setting[name] = rows[name][[first]]
        return found

    def quartiles(self, name: str) -> dict[str, Values]:
        """Or the extremes, if those are equal."""
        low, *middle, high = np.quantile(self._all_rows[name], [0, 0.25, 0.75, 1], method="nearest")
        return _at_values(name, middle if middle[0] < middle[1] else [low, high])

    def partners(self, name: str, rows: Sample) -> dict[str, Values]:
        """The levels, as `sex=F`, of the columns that share a term with this one."""
        shared = (other for uses in self._design.uses if name in uses for other in uses)
        return {
            f"{other}={label}": setting
            for other in dict.fromkeys(shared)
            if other != name
            for label, setting in self.of(other, rows).items()
        }


def _at_values(name: str, values: Iterable[float]) -> dict[str, Values]:
    return {f"{value + 0:.15g}": {name: np.array([value])} for value in values}


def planned(model: Regression, levels: Levels) -> Iterator[Effect]:
    design, rows = model.design, model.rows
    for name in design.predictors:
        own = levels.of(name, rows)
        variables = [it for it in design.formula.variables if name in it.expression.names]
        steps = [] if own else [it for it in variables if it.expression.is_condition]
        has_slope = not own and len(steps) < len(variables)
        is_transformed = has_slope and any(it.kind != "column" for it in variables)
        if is_transformed and not np.isfinite(mean_columns(model, {}, name)).all():
            own = levels.quartiles(name)  # Since sqrt(x), say, has no slope at 0.
        everywhere: dict[str, Values] = {"": {}}
        for within, held in (everywhere | levels.partners(name, rows)).items():
            reference, *others = own or [""]
            for level in others:
                settings = held | own[level], held | own[reference]
                yield Effect(name, level, reference, within, name, *settings)
            if has_slope:
                yield Effect(name, "", "", within, name, held, None)
            for step in (it for it in dict.fromkeys(steps) if it.expression.numbers[0] == name):
                yield from _of_step(design, step, name, within, held)


def _of_step(
    design: Design, step: Variable, name: str, within: str, held: Values
) -> Iterator[Effect]:
    """In age * I(age > 65), setting the step alone would carry one line over to all ages."""
    title, expression = step.name, step.expression
    terms = ({part.variable for part in column} for column in design.products)
    partners = [other for term in terms if step in term for other in term - {step}]
    if any(set(it.expression.numbers) & set(expression.numbers) for it in partners):
        cuts = None if expression.labels else Hypothesis(expression.text).cut_points()
        if cuts is None or len(cuts) != 1:
            return
        title, held = f"{title} at {cuts[0]:.12g}", held | {name: cuts}
    true, false = (held | {condition_column(step): np.array([it])} for it in (1.0, 0.0))
    yield Effect(title, "1", "0", within, name, true, false)


def estimate_effects(fit: Fit, groups: Iterable[int], interval: float) -> pd.DataFrame:
    """`groups` counts off the fit's groups."""
    parts, levels = [], None
    for posterior in (GroupPosterior(fit, index, interval) for index in groups):
        model, outputs = posterior.model, posterior.categories
        levels = levels or Levels(model.design, fit.case.all_rows)
        with np.errstate(all="ignore"):
            effects = list(planned(model, levels))
            found = [
                _figures(posterior, effects[at]) for at in spans(len(effects), EFFECTS_AT_ONCE)
            ]
        if found:
            names = {key: [getattr(it, key) for it in effects for _ in outputs] for key in NAMES}
            about = names | {"category": outputs * len(effects), "interval": interval}
            parts.append(keyed(fit, model.rows, **about, **derived.joined(found)))
    return stacked(parts, COLUMNS)


def _figures(posterior: GroupPosterior, effects: list[Effect]) -> Values:
    model = posterior.model
    if model.likelihood.link == "identity":
        weights = [
            mean_columns(model, it.setting, it.column)
            if it.baseline is None
            else mean_changes(model, it.column, it.setting, it.baseline)
            for it in effects
        ]
        return posterior.of_combinations(np.array(weights))
    means = posterior.means
    each = (
        means.slope(it.column, it.setting)
        if it.baseline is None
        else means.change(it.setting, it.baseline)
        for it in effects
    )
    return derived.joined([posterior.of_means(draws.T) for draws in each])
