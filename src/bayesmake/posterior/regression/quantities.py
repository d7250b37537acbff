"""What a regression's hypotheses may name: its parameters, and each scenario's mean."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesmake.arrays import Values
from bayesmake.draws import Draws
from bayesmake.maths.hypothesis import Hypothesis
from bayesmake.models.base import AnyModel
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.hypotheses import Quantities
from bayesmake.posterior.regression import predictions
from bayesmake.posterior.regression.means import Means
from bayesmake.posterior.regression.scenarios import Scenarios


@dataclass(frozen=True)
class RegressionQuantities(Quantities):
    known: list[str]
    """Over all the analysis's rows, with the scenarios."""
    scenarios: dict[str, Scenarios]

    def names(self, fit: Fit) -> list[str]:
        return self.known

    def values(self, fit: Fit, model: AnyModel, draws: Draws, names: list[str]) -> Values:
        assert isinstance(model, Regression)
        found = super().values(fit, model, draws, names)
        if len(found) == len(names):
            return found
        means, stream = Means(model, draws.pooled()), fit.case.stream("predict", model.label)
        for name, scenario in self.scenarios.items():
            if name in names and not predictions.lacks_category(model, scenario).any():
                with np.errstate(all="ignore"):
                    placed = predictions.with_groups(means, scenario, stream)
                    each = predictions.mean_draws(placed, scenario)[:, 0]
                # For an ordinal response this is the mean category number.
                found[name] = (each @ np.arange(1, each.shape[1] + 1)).reshape(draws.shape)
        # A prior's draws come without departures, since there may be very many.
        for term in model.design.groups if "r" not in draws.variables else ():
            for label in term.labels(model.levels[term.name]):
                own = [f"r[{term.name}={label},{effect}]" for effect in term.effects]
                if not set(own).isdisjoint(names):
                    drawn = predictions.unseen_departures(means, term, [label], stream)
                    found |= dict(zip(own, drawn.T.reshape(-1, *draws.shape), strict=True))
        return found

    def plain(self, hypothesis: Hypothesis) -> list[str]:
        return [name for name in hypothesis.parameters if name not in self.scenarios]

    def are_defined(self, hypothesis: Hypothesis, values: Values) -> bool:
        return all(np.isfinite(values[name]).all() for name in hypothesis.parameters)

    def is_stated(self, fit: Fit, model: AnyModel, prior: Draws, hypothesis: Hypothesis) -> bool:
        """A scenario depends on a parameter if shuffling its draws ever changes the verdict.

        So `week - rested > 50` needs no prior for an intercept that cancels.
        """
        if model.prior is None or self.plain(hypothesis) == hypothesis.parameters:
            return model.prior is not None
        shuffled: dict[str, Any] = {k: v.copy() for k, v in prior.variables.items()}
        for name, variable, index in prior.places():
            if not model.has_stated_prior([name]):
                shuffled[variable][:, :, *index] = np.roll(prior.elements[name], 1)
        first, second = (
            hypothesis.holds(self.values(fit, model, it, hypothesis.parameters))
            for it in (prior, replace(prior, variables=shuffled))
        )
        return np.array_equal(first, second)
