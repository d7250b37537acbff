"""Linear regression under the reference prior 1 / sigma², whose posterior has a closed form.

sigma² ~ InverseGamma(df / 2, squares / 2)    b | sigma ~ Normal(estimate, sigma² root root')
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.maths import marginals
from bayesmake.models.closed_form import ClosedForm
from bayesmake.models.regression.basis import triangle
from bayesmake.models.regression.columns import RESPONSE
from bayesmake.models.regression.model import Regression
from bayesmake.models.regression.priors import Priors


@dataclass(frozen=True)
class LeastSquares(ClosedForm):
    estimate: Array
    root: Array
    """Its row is 0 for a category that the group lacks."""
    df: Array
    squares: Array
    names: list[str]
    has_intercept: bool

    @property
    def _present(self) -> Array:
        return np.flatnonzero(self.root.any(axis=(0, 2)))

    def marginals(self) -> dict[str, marginals.Marginal]:
        errors = np.linalg.norm(self.root, axis=2) * np.sqrt(self.squares / self.df)[:, None]
        centres = np.where(self.root.any(axis=2), self.estimate, np.nan)
        found = {
            "intercept" if self.has_intercept and not k else f"b[{self.names[k]}]": (
                marginals.student_t(self.df, centres[:, k], errors[:, k] + 0 * centres[:, k])
            )
            for k in self._present
        }
        return found | {"sigma": marginals.root_of_inverse_gamma(self.df / 2, self.squares / 2)}

    def labels(self) -> dict[str, list[list[str]]]:
        names = [self.names[k] for k in self._present[self.has_intercept :]]
        return {"b": [names]} if names else {}

    def draw(self, rng: np.random.Generator, size: int) -> Values:
        sigma = np.sqrt(self.squares / rng.chisquare(self.df, size))
        noise = rng.standard_normal((size, len(self.names))) @ self.root[0].T
        drawn = (self.estimate[0] + sigma[:, None] * noise)[:, self._present]
        values = {"intercept": drawn[:, 0]} if self.has_intercept else {}
        values |= {"b": drawn[:, self.has_intercept :]} if self.labels() else {}
        return values | {"sigma": sigma}


@dataclass(frozen=True)
class LinearRegression(Regression):
    @cached_property
    def priors(self) -> Priors:
        return Priors.of(self.spec, self.design, self.rows, None)

    def prior_equations(self) -> list[str]:
        return ["p(coefficients, sigma²) ∝ 1 / sigma²"]

    def frozen(self) -> Self:
        return self

    def draw_prior(self, rng: np.random.Generator, size: int) -> Values:
        return {}

    def closed_form(self, fields: Values) -> LeastSquares:
        return LeastSquares(
            **fields, names=self.design.names, has_intercept=self.design.has_intercept
        )

    def closed_posterior(self) -> LeastSquares:
        design, groups, width = self.design, len(self.rows.labels), len(self.design.names)
        estimate, roots = np.zeros((groups, width)), np.zeros((groups, width, width))
        df, squares = np.zeros((2, groups))
        for index, rows in enumerate(self.rows.groups()):
            kept, means, root = triangle(design, rows, response=rows[RESPONSE])
            inverse = scipy.linalg.solve_triangular(
                root[:-1, :-1], np.eye(len(kept)), check_finite=False
            )
            estimate[index, kept] = slopes = inverse @ root[:-1, -1]
            roots[index][np.ix_(kept, kept)] = inverse
            if design.has_intercept:
                estimate[index, 0] = means[-1] - means[:-1] @ slopes
                roots[index, 0, 0], roots[index, 0, kept] = rows.size**-0.5, -means[:-1] @ inverse
            df[index], squares[index] = (
                rows.size - len(kept) - design.has_intercept,
                root[-1, -1] ** 2,
            )
        return self.closed_form({"estimate": estimate, "root": roots, "df": df, "squares": squares})
