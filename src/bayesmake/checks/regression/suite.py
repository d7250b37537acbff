"""Runs every check of a regression, one `by` group at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from bayesmake.checks import modes, sensitivity
from bayesmake.checks.findings import findings, skipped, verdicts
from bayesmake.checks.regression import family, inputs, order, patterns, predictive, sway
from bayesmake.checks.regression.finding import Finding
from bayesmake.checks.regression.residuals import Residuals, uncensored
from bayesmake.checks.regression.separation import separation
from bayesmake.draws import Draws
from bayesmake.models.regression.least_squares import LeastSquares, LinearRegression
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.distributions import Distribution, Exact
from bayesmake.posterior.fit import Fit

EXACT_DRAWS = 1_000


def check_regression(
    fit: Fit, whole: Regression, prior: Distribution, groups: Iterable[int]
) -> Iterator[pd.DataFrame]:
    for model in map(whole.group, groups):
        draws = fit.draws(model.label, EXACT_DRAWS)
        with np.errstate(all="ignore"):
            yield _against_data(fit, model, draws, prior)
        if isinstance(model, LinearRegression):
            yield skipped(fit, model.rows, "prior_predictive", "reference prior")
            yield skipped(fit, model.rows, sensitivity.CHECK, "nothing to scale")
            continue
        yield sensitivity.of_regression(fit, model, draws)
        yield from modes.separate_modes(fit, model.rows, draws.without("r"))


def _against_data(fit: Fit, model: Regression, draws: Draws, prior: Distribution) -> pd.DataFrame:
    """In the order in which the report should raise them."""
    rng = fit.case.stream("residuals", model.label).rng()
    residuals = Residuals.of(model, draws, rng)
    kind = family.kind_of_response(residuals)
    found = [
        *family.impossible_values(residuals, kind),
        *separation(model, residuals.values),
        *inputs.unmatched_conditions(model),
        *predictive.of_posterior(residuals),
        *inputs.derived_predictors(residuals),
        *sway.lone_rows(model),
        sway.outliers(model, draws, _closed_form(fit, model)),
        *patterns.bends(residuals),
        *patterns.spreads(residuals),
        order.independence(residuals),
    ]
    if before := prior.with_size(predictive.PRIOR_DRAWS).draws(model.label):
        found += predictive.of_prior(uncensored(model, draws, rng), before, rng)
    found = [_judged(fit, model, it) for it in found]
    faults = {it.finding for it in found if it.status in ("flagged", "note")}
    is_overdispersed = not faults.isdisjoint({"overdispersed", "many zeros", "heavy tails"})
    better = family.better_family(residuals, kind, is_overdispersed) if faults else ""
    table = pd.DataFrame(found).drop(columns="is_material").to_dict("list")
    return findings(fit, model.rows, **table, better_family=better, response_kind=kind)


def _closed_form(fit: Fit, model: Regression) -> LeastSquares | None:
    if not isinstance(model, LinearRegression):
        return None
    if not isinstance(fit.posterior, Exact):
        return model.closed_posterior()
    return model.closed_form(fit.posterior.of_group(model.label).arrays())


def _is_the_defaults_doing(model: Regression, found: Finding) -> bool:
    """Weak priors on many coefficients add up to data far wider than any real ones."""
    if not model.prior:
        return True
    is_too_wide = found.facts["statistic"] != "centre" and not found.facts["is_high"]
    is_too_wide |= model.likelihood.link != "identity" and not found.facts["is_high"]
    widening = [it for it in model.parameters() if it.startswith(("b[", "sd["))]
    return is_too_wide and not model.has_stated_prior(widening)


def _judged(fit: Fit, model: Regression, found: Finding) -> Finding:
    if found.status:
        return found
    status = str(verdicts(fit, np.array(found.value), 0))
    if status == "skipped":
        return Finding.skipped(found.check, found.subject, "constant statistic")
    if status != "ok" and not found.is_material:
        return found._replace(status="ok", finding="slight")
    if (
        status != "ok"
        and found.check == "prior_predictive"
        and _is_the_defaults_doing(model, found)
    ):
        return found._replace(status="note", finding="default prior")
    return found._replace(status=status)
