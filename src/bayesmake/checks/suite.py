"""Runs every check that applies to a fit."""

from collections.abc import Iterable

import pandas as pd

from bayesmake.checks import agreement, independence, modes, predictive, sensitivity
from bayesmake.models.conjugate import ConjugateFamily
from bayesmake.posterior.archive import Archive
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import by_group, stacked


def check_fit(fit: Fit, priors: Archive, groups: Iterable[int]) -> pd.DataFrame:
    """`groups` counts off the groups of a model that must be checked one group at a time."""
    family = fit.case.family
    parts: list[pd.DataFrame] = []
    if not isinstance(family, ConjugateFamily):
        for index in groups:
            rows, fitted = fit.sample.group(index), fit.posterior(index, 0)
            parts.extend(predictive.simulated_checks(fit, rows, fitted, priors))
            parts.append(sensitivity.simulated_sensitivity(fit, rows, fitted))
            parts.extend(modes.separate_modes(fit, rows, fitted))
            if not family.simulates:
                parts.append(independence.in_own_program(fit, rows, fitted))
    elif fit.sample.labels:
        parts.extend(predictive.closed_form_checks(fit, family))
        parts.extend(sensitivity.closed_form_sensitivity(fit, family))
        if not fit.closed_form:
            exact = family.posterior(fit.case.prior, fit.sample)
            parts.extend(agreement.engine_agreement(fit, exact))
    if family.simulates and fit.sample.labels:
        parts.extend(independence.in_built_in_model(fit))
    table = pd.concat(parts, ignore_index=True) if parts else stacked([], [])
    return by_group(table, fit.sample)
