"""Runs every check that applies to a fit."""

from collections.abc import Iterable

import pandas as pd

from bayesmake.checks import agreement, independence, modes, predictive, sensitivity
from bayesmake.checks.regression.suite import check_regression
from bayesmake.models.abilities import HasClosedForm, Simulates
from bayesmake.models.conjugate import Conjugate
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.distributions import Distribution, Exact
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import by_group, stacked


def check_fit(fit: Fit, prior: Distribution, groups: Iterable[int]) -> pd.DataFrame:
    """`groups` counts off the groups of a model that must be checked one group at a time."""
    parts: list[pd.DataFrame] = []
    if isinstance(fit.model, Regression):
        parts.extend(check_regression(fit, fit.model, prior, groups))
    elif not isinstance(fit.model, Conjugate):
        for model in map(fit.model.group, groups):
            draws = fit.draws(model.label)
            parts.extend(predictive.simulated_checks(fit, model, draws, prior))
            parts.append(sensitivity.simulated_sensitivity(fit, model, draws))
            parts.extend(modes.separate_modes(fit, model.rows, draws))
            if not isinstance(model, Simulates):
                parts.append(independence.in_own_program(fit, model, draws))
    elif fit.sample.labels:
        parts.extend(predictive.closed_form_checks(fit, fit.model))
        parts.extend(sensitivity.closed_form_sensitivity(fit, fit.model))
    if fit.sample.labels:
        if isinstance(fit.model, HasClosedForm) and not isinstance(fit.posterior, Exact):
            parts.extend(agreement.engine_agreement(fit, fit.model.closed_posterior()))
        if isinstance(fit.model, Simulates) and not isinstance(fit.model, Regression):
            parts.extend(independence.in_built_in_model(fit))
    table = pd.concat(parts, ignore_index=True) if parts else stacked([], [])
    return by_group(table, fit.sample)
