"""A regression's fit with draws that no sampler made, to test what is worked out from draws."""

from dataclasses import dataclass

import numpy as np

from bayesmake.draws import Draws
from bayesmake.posterior.distributions import Distribution, Outcome
from bayesmake.posterior.fit import Fit
from support.regression import regression_case


@dataclass(frozen=True)
class Given(Distribution):
    given: Draws

    def draws(self, label):
        return self.given


def made_up_fit(columns, formula, size=1000, width=0.1, **keys):
    """Also gives each parameter's draws, by name. `width` is their spread."""
    case, rng = regression_case(columns, formula, **keys), np.random.default_rng(1)
    model = case.model
    lengths = {name: len(labels[0]) for name, labels in model.labels().items()}

    def about(low, high, *shape):
        return rng.uniform(low, high, shape) + width * rng.standard_normal((size, *shape))

    if model.spec.is_ordinal:
        values = {"cut": np.sort(about(-0.1, 0.1, 3) + np.array([-1, 0, 1.5]))}
    else:
        values = {"intercept": about(-0.5, 0.5)}
    values |= {name: about(-0.6, 0.6, lengths[name]) for name in ("b", "r") if name in lengths}
    values |= {"sd": np.exp(about(-1, -0.2, lengths["sd"]))} if "sd" in lengths else {}
    values |= {"cor": np.tanh(about(0.4, 0.6, lengths["cor"]))} if "cor" in lengths else {}
    values |= {name: np.exp(about(-0.3, 0.3)) + 4 * (name == "nu") for name in model.spec.further}
    draws = Draws.independent(values, model.labels())
    fit = Fit(case, "stan", {"": Outcome()}, Given(draws))
    return fit, {name: each[0][:, None] for name, each in draws.elements.items()}
