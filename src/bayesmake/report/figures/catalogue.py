"""Which figures an analysis gets, and which results each one reads. It imports no plotting."""

from collections.abc import Callable
from typing import NamedTuple

from bayesmake.config.study import Analysis


class Entry(NamedTuple):
    reads: tuple[str, ...]
    applies: Callable[[Analysis], object] = lambda analysis: True


def _ungrouped(analysis: Analysis) -> bool:
    return not analysis.options.by


def _has_several_fits(analysis: Analysis) -> bool:
    return len(analysis.priors) * len(analysis.sample_sizes) * len(analysis.engines) > 1


FIGURES = {
    "data": Entry(("fits",)),
    "groups": Entry(("fits", "summary"), lambda a: a.options.by),
    "contrasts": Entry(("fits", "contrasts"), lambda a: a.options.contrasts),
    "posterior": Entry(("fits", "summary"), _ungrouped),
    "elements": Entry(("fits", "summary"), lambda a: _ungrouped(a) and not a.spec.parameters()),
    "prior_posterior": Entry(("fits", "priors")),
    "priors_compared": Entry(("fits", "priors"), lambda a: _ungrouped(a) and len(a.priors) > 1),
    "joint": Entry(("fits",), lambda a: _ungrouped(a) and len(a.spec.parameters()) != 1),
    "whole_numbers": Entry(
        ("fits", "integer_posterior"), lambda a: "integer_posterior" in a.spec.own_tables()
    ),
    "intervals": Entry(
        ("fits", "summary"), lambda a: _ungrouped(a) and (_has_several_fits(a) or a.options.truth)
    ),
    "interval_width": Entry(
        ("fits", "summary", "forecast"), lambda a: len(a.sample_sizes) > 1 or a.options.forecast
    ),
    "prior_predictive": Entry(("fits", "priors", "checks")),
    "posterior_predictive": Entry(("fits", "checks")),
    "prior_sensitivity": Entry(("fits", "checks")),
    "engine_agreement": Entry(
        ("fits",), lambda a: "stan" in a.engines and "exact" in a.spec.engines
    ),
    "chains": Entry(("fits",), lambda a: "stan" in a.engines),
    "calibration": Entry(("ranks",), lambda a: a.options.calibration),
}


def figure_names(analysis: Analysis) -> list[str]:
    return [name for name, entry in FIGURES.items() if entry.applies(analysis)]
