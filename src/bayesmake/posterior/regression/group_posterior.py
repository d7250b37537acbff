"""One group of a regression's fit, as effects and predictions see it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmake.arrays import Array, Values
from bayesmake.maths import marginals
from bayesmake.models.regression.columns import RESPONSE
from bayesmake.models.regression.least_squares import LeastSquares
from bayesmake.models.regression.model import Regression
from bayesmake.posterior import derived
from bayesmake.posterior.distributions import Exact
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.regression.means import Means

MOST_DRAWS = 100_000


@dataclass(frozen=True)
class GroupPosterior:
    fit: Fit
    index: int
    interval: float
    size: int = 4_000
    """Of draws from a closed form, where it has no formula for a summary."""

    @cached_property
    def model(self) -> Regression:
        found = self.fit.model.group(self.index)
        assert isinstance(found, Regression)
        return found

    @cached_property
    def least_squares(self) -> LeastSquares | None:
        if not isinstance(self.fit.posterior, Exact):
            return None
        form = self.fit.posterior.of_group(self.model.label)
        assert isinstance(form, LeastSquares)
        return form

    @cached_property
    def means(self) -> Means:
        draws = self.fit.draws(self.model.label, min(self.size, MOST_DRAWS))
        return Means(
            self.model, {k: v.reshape(-1, *v.shape[2:]) for k, v in draws.variables.items()}
        )

    @property
    def categories(self) -> list[str]:
        """One for each output of a mean."""
        return self.model.rows.levels[RESPONSE] if self.model.spec.is_ordinal else [""]

    def of_means(self, draws: Array) -> Values:
        is_bounded = self.model.likelihood.link == "logit"
        return derived.of_draws(draws, self.interval, is_bounded=is_bounded)

    def of_combinations(self, weights: Array, *, with_noise: bool = False) -> Values:
        """`weights` has a row for each sum of coefficients. Noise needs the closed form."""
        weights = np.where(np.isfinite(weights), weights, np.nan)
        if not (form := self.least_squares):
            return self.of_means(weights @ self.model.coefficients(self.means.values).T)
        variance = np.sum((weights @ form.root[0]) ** 2, axis=1) + with_noise
        scale, df = np.sqrt(variance * form.squares / form.df), np.repeat(form.df, len(weights))
        law = marginals.student_t(df, weights @ form.estimate[0], scale)
        return derived.of_marginal(law, self.interval)
