"""Which figures an analysis gets, and which results each one reads. It imports no plotting."""

from collections.abc import Callable
from typing import NamedTuple

from bayesmake.config.study import Analysis
from bayesmake.models.regression.spec import RegressionSpec


class Entry(NamedTuple):
    reads: tuple[str, ...]
    applies: Callable[[Analysis], object] = lambda analysis: True


def _ungrouped(analysis: Analysis) -> bool:
    return not analysis.options.by


def _has_several_fits(analysis: Analysis) -> bool:
    engines = sum(len(analysis.engines_for(prior)) for prior in analysis.priors)
    return engines * len(analysis.sample_sizes) > 1


def _is_regression(analysis: Analysis) -> bool:
    return isinstance(analysis.spec, RegressionSpec)


def _has_group_terms(analysis: Analysis) -> bool:
    return isinstance(analysis.spec, RegressionSpec) and bool(analysis.spec.parsed.group_terms)


def _shows_curves(analysis: Analysis) -> bool:
    return _ungrouped(analysis) and not _is_regression(analysis)


def _shows_priors(analysis: Analysis) -> bool:
    """A regression's default priors are so wide that a picture of them says nothing."""
    return not _is_regression(analysis) or any(analysis.priors.values())


def _has_several_outcomes(analysis: Analysis) -> bool:
    """A regression always reproduces the shares of two outcomes, or of ordered ones."""
    if not isinstance(spec := analysis.spec, RegressionSpec):
        return True
    return bool(spec.trials) or spec.likelihood.support not in ("successes", "categories")


def _checks_stan(analysis: Analysis) -> bool:
    return any(
        "stan" in analysis.engines_for(name) and "exact" in analysis.spec.engines_for(prior)
        for name, prior in analysis.priors.items()
    )


FIGURES = {
    "data": Entry(("fits",)),
    "fitted": Entry(("fits", "summary"), _is_regression),
    "groups": Entry(("fits", "summary"), lambda a: a.options.by),
    "contrasts": Entry(("fits", "contrasts"), lambda a: a.options.contrasts),
    "posterior": Entry(("fits", "summary"), _shows_curves),
    "coefficients": Entry(("fits", "summary"), lambda a: _ungrouped(a) and _is_regression(a)),
    "departures": Entry(("fits", "summary"), _has_group_terms),
    "elements": Entry(("fits", "summary"), lambda a: _shows_curves(a) and not a.spec.parameters()),
    "prior_posterior": Entry(("fits", "priors"), _shows_priors),
    "priors_compared": Entry(("fits", "priors"), lambda a: _shows_curves(a) and len(a.priors) > 1),
    "joint": Entry(("fits",), lambda a: _shows_curves(a) and len(a.spec.parameters()) != 1),
    "whole_numbers": Entry(
        ("fits", "integer_posterior"), lambda a: "integer_posterior" in a.spec.own_tables()
    ),
    "intervals": Entry(
        ("fits", "summary"), lambda a: _ungrouped(a) and (_has_several_fits(a) or a.options.truth)
    ),
    "interval_width": Entry(
        ("fits", "summary", "forecast"), lambda a: len(a.sample_sizes) > 1 or a.options.forecast
    ),
    "prior_predictive": Entry(("fits", "priors", "checks"), _shows_priors),
    "posterior_predictive": Entry(("fits", "checks"), _has_several_outcomes),
    "residuals": Entry(("fits", "checks"), _is_regression),
    "prior_sensitivity": Entry(("fits", "checks"), _shows_priors),
    "engine_agreement": Entry(("fits",), _checks_stan),
    "chains": Entry(("fits",), lambda a: "stan" in a.engines),
    "calibration": Entry(("ranks",), lambda a: a.options.calibration),
}


def figure_names(analysis: Analysis) -> list[str]:
    return [name for name, entry in FIGURES.items() if entry.applies(analysis)]
