"""Runs every check of a regression, one `by` group at a time."""

from collections.abc import Iterable, Iterator

import pandas as pd

from bayesmake.checks import modes, predictive, sensitivity
from bayesmake.checks.findings import skipped
from bayesmake.draws import Draws
from bayesmake.models.abilities import HasClosedForm
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.distributions import Distribution
from bayesmake.posterior.fit import Fit


def check_regression(
    fit: Fit, whole: Regression, prior: Distribution, groups: Iterable[int]
) -> Iterator[pd.DataFrame]:
    for model in map(whole.group, groups):
        draws = fit.draws(model.label)
        yield from predictive.simulated_checks(fit, model, draws, prior)
        if isinstance(model, HasClosedForm):
            yield skipped(fit, model.rows, sensitivity.CHECK, "nothing to scale")
            continue
        kept = {name: values for name, values in draws.variables.items() if name != "r"}
        yield from modes.separate_modes(fit, model.rows, Draws(kept, draws.labels))
