"""A regression's intervals with more rows, which reuse the present rows' predictors in turn."""

from collections.abc import Iterator

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample
from bayesmake.errors import UserError
from bayesmake.models.regression.columns import CENSORING, KNOWN_ERROR
from bayesmake.models.regression.least_squares import LinearRegression
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.monte_carlo import equal_tails

MOST_TIMES, ROWS_AT_ONCE = 1_000, 2**13
SIMULATED_ROWS, MOST_PARAMETERS = 20_000, 300
STEP = 1e-5


class OfLeastSquares:
    """In closed form: whatever the predictors, n more rows add sigma² χ²(n) to the squares."""

    replicates, basis = 2_000, "simulated"

    def __init__(self, fit: Fit, index: int, parameter: str, interval: float) -> None:
        model = fit.model.group(index)
        assert isinstance(model, LinearRegression)
        self.model, self.form, self.parameter = model, model.closed_posterior(), parameter
        self.tails, self.most_rows = equal_tails(interval), 1e12
        self.stream = fit.case.stream("forecast", model.label)
        self.sigma = self.form.draw(self.stream.rng(), self.replicates)["sigma"]
        self.present_width = float(self._width(self.form.root, self.form.df, self.form.squares)[0])

    def _width(self, root: Array, df: Array, squares: Array) -> Array:
        fields = {"estimate": 0 * self.form.estimate, "root": root, "df": df, "squares": squares}
        marginal = self.model.closed_form(fields).marginals()[self.parameter]
        return np.ptp(marginal.quantiles(self.tails), axis=0)

    def widths(self, new: int) -> Array:
        rows, root = self.model.rows, self.form.root[0]
        rounds, rest = divmod(new, rows.size)
        # In these coordinates the present rows' sums of products are the identity.
        products = (1.0 + rounds) * np.eye(len(root))
        for block in rows.take(np.arange(rest)).blocks(ROWS_AT_ONCE):
            whitened = self.model.design.matrix(block) @ root
            products += whitened.T @ whitened
        root = root @ np.linalg.inv(np.linalg.cholesky(products)).T
        added = self.sigma**2 * (self.stream / new).rng().chisquare(new, self.replicates)
        return self._width(
            root[None], np.full(len(added), self.form.df[0] + new), self.form.squares + added
        )


class ByLaplace:
    """The present posterior's precision, plus the new rows' Fisher information at each truth.

    Parameters that must be positive are taken on the log scale.
    """

    replicates, basis = 200, "Laplace approximation"

    def __init__(self, fit: Fit, index: int, parameter: str, interval: float) -> None:
        model = fit.model.group(index)
        assert isinstance(model, Regression)
        if CENSORING in model.rows.columns:
            raise UserError(
                "forecast: some values are only limits, such as <0.05, and nothing says "
                "which future rows would be. Remove 'forecast'."
            )
        draws = fit.draws(model.label)
        if len(draws.elements) > MOST_PARAMETERS:
            raise UserError(f"forecast: the limit for this model is {MOST_PARAMETERS} parameters.")
        self.model, self.most_rows = model, float(MOST_TIMES * model.rows.size)
        self.stream, self.tails = fit.case.stream("forecast", model.label), equal_tails(interval)
        self.parameter, self.at = parameter, list(draws.elements).index(parameter)
        self.present_width = float(np.ptp(np.quantile(draws.elements[parameter], self.tails)))

        each = draws.elements.items()
        free = np.array(
            [(np.log(it) if name in model.spec.further else it).ravel() for name, it in each]
        )
        self.centre, self.units = free[self.at].mean(), free.std(axis=1, ddof=1)
        self.precision = np.linalg.inv(np.atleast_2d(np.corrcoef(free)))
        self.truths = draws.pooled(self.replicates)
        self.of_a_round = self._information(model.rows)

    def widths(self, new: int) -> Array:
        rounds, rest = divmod(new, self.model.rows.size)
        precision = self.precision + rounds * self.of_a_round
        if rest:
            precision += self._information(self.model.rows.first(rest))
        left = np.linalg.inv(precision)[:, self.at, self.at]
        ends = scipy.special.ndtri(self.tails)[:, None] * np.sqrt(left) * self.units[self.at]
        if self.parameter not in self.model.spec.further:
            return np.ptp(ends, axis=0)
        # The estimate moves towards the truth by the share of its variance that is resolved.
        truths = np.log(self.truths[self.parameter])
        return np.ptp(
            np.exp(self.centre + np.sqrt(1 - left) * (truths - self.centre) + ends), axis=0
        )

    def _information(self, rows: Sample) -> Array:
        """(truth, parameter, parameter): the mean outer product of simulated rows' scores."""
        rng = (self.stream / rows.size).rng()
        if rows.size < SIMULATED_ROWS:
            some = rows.take(np.tile(np.arange(rows.size), SIMULATED_ROWS // rows.size))
        else:
            some = rows.take(rng.permutation(rows.size)[:SIMULATED_ROWS])
        matrix, found = self.model.design.matrix(some), []
        for truth in self._each_truth():
            scores = self._scores(truth, some, matrix, rng)
            found.append(scores.T @ scores * rows.size / some.size)
        return np.array(found)

    def _each_truth(self) -> Iterator[Values]:
        for index in range(len(next(iter(self.truths.values())))):
            yield {name: values[index : index + 1] for name, values in self.truths.items()}

    def _scores(
        self, truth: Values, rows: Sample, matrix: Array, rng: np.random.Generator
    ) -> Array:
        """(row, parameter), in the order of the draws, per posterior standard deviation."""
        model, y = self.model, self.model.simulate_rows(truth, rows, rng)[0]
        eta = model.coefficients(truth) @ matrix.T

        def at(values: Values, eta: Array) -> Array:
            return model.likelihood.log_density(y, eta, *model.arguments(values, rows))[0]

        def slope(name: str, step: Array) -> Array:
            above, below = (at(truth | {name: truth[name] + it}, eta) for it in (step, -step))
            return (above - below) / (2 * STEP)

        step = STEP * truth.get("sigma", rows.columns.get(KNOWN_ERROR, 1))
        by_eta = (at(truth, eta + step) - at(truth, eta - step)) / (2 * step)
        scores = {"intercept": by_eta, "b": by_eta[:, None] * matrix[:, model.slopes]}
        scores |= {name: slope(name, STEP * truth[name]) for name in model.spec.further}
        if "cut" in truth:
            steps = STEP * np.eye(truth["cut"].size)
            scores["cut"] = np.column_stack([slope("cut", it) for it in steps])
        found = np.column_stack([scores[name] for name in truth]) * self.units
        return np.nan_to_num(found, posinf=0, neginf=0)
