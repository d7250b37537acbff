"""The posterior restricted to whole counts, with sigma and nu integrated out by quadrature.

The draws only say where to start looking. Given nu the columns are independent, so each column
needs one integral over sigma for each value of nu and each distinct expected reading.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from bayesmake.arrays import Array
from bayesmake.models.robust.density import Density

MOST_POINTS = 1_000_000
MOST_INTEGRALS = 4_000
WIDEST = 5.0
"""If no count is pinned down more tightly than this, rounding changes nothing."""
ENOUGH, ACCEPTABLE = 1e-5, 1e-3
NEGLIGIBLE = 12.0
"""An integrand this many log units below its peak is over."""


class TooUncertain(Exception):
    pass


@dataclass(frozen=True)
class WholeNumbers:
    counts: Array
    """A row for each combination, the most probable first."""
    probabilities: Array
    left_out: float
    """The mass of the outermost shell, which bounds the rest while each shell at least halves."""


def whole_number_posterior(model: Density, x: Array, sigma: Array, nu: Array) -> WholeNumbers:
    centre = x.mean(axis=1)
    # The ridge keeps the neighbouring whole numbers in view, however narrow the posterior is.
    precision = np.linalg.inv(np.atleast_2d(np.cov(x)) + 0.25**2 * np.eye(len(x)))
    if np.diag(precision).max() < WIDEST**-2:
        raise TooUncertain
    integrator, found, radius = _Integrator(model, sigma, nu), None, 7.0
    while found is None or found.left_out > ENOUGH:
        try:
            counts, distances = _points_within(centre, precision, radius)
            probabilities = scipy.special.softmax(integrator.log_masses(counts))
        except TooUncertain:
            if found is None or found.left_out > ACCEPTABLE:
                raise
            break
        order = np.argsort(-probabilities, kind="stable")
        shell = float(probabilities[distances > radius / 1.3].sum())
        found, radius = WholeNumbers(counts[order], probabilities[order], shell), radius * 1.3
    return found


def draw_whole_counts(model: Density, rng: np.random.Generator, size: int) -> Array:
    """From the prior restricted to whole numbers, with a row for each kind."""
    kinds = model.effects.shape[1]
    totals = np.unique(np.round(np.linspace(*model.range_of_total(), 100_001)))
    splits = scipy.special.gammaln(totals + kinds) - scipy.special.gammaln(totals + 1)
    chosen = rng.choice(
        totals, size, p=scipy.special.softmax(model.log_prior_of_total(totals) + splits)
    )
    return rng.multinomial(chosen.astype(np.int64), rng.dirichlet(np.ones(kinds), size)).T


def _points_within(centre: Array, precision: Array, radius: float) -> tuple[Array, Array]:
    """The non-negative whole points of an ellipsoid, built up one coordinate at a time."""
    root = np.linalg.cholesky(np.linalg.inv(precision))
    points, standard = np.zeros((1, 0), np.int64), np.zeros((1, 0))
    for k in range(len(centre)):
        middle = centre[k] + standard @ root[k, :k]
        reach = root[k, k] * np.sqrt(np.maximum(radius**2 - (standard**2).sum(axis=1), 0))
        low = np.maximum(np.ceil(middle - reach), 0)
        sizes = np.maximum(np.floor(middle + reach) - low + 1, 0)
        if not 0 < sizes.sum() <= MOST_POINTS:
            raise TooUncertain
        parent = np.repeat(np.arange(len(sizes)), sizes.astype(int))
        value = low[parent] + np.arange(len(parent)) - (np.cumsum(sizes) - sizes)[parent]
        points = np.column_stack([points[parent], value.astype(np.int64)])
        standard = np.column_stack([standard[parent], (value - middle[parent]) / root[k, k]])
    return points, np.linalg.norm(standard, axis=1)


class _Integrator:
    def __init__(self, model: Density, sigma: Array, nu: Array) -> None:
        self.model = model
        self.sigma_ranges = [_widened(np.log(values)) for values in sigma]
        self.nu_range = _widened(np.log(np.maximum(nu - model.nu_prior.lower, 1e-9)))

    def log_masses(self, counts: Array) -> Array:
        model = self.model
        expected = [
            np.unique(np.round(counts @ effect, 9), return_inverse=True) for effect in model.effects
        ]
        if max(len(values) for values, _ in expected) > MOST_INTEGRALS:
            raise TooUncertain
        of_total = model.log_prior_of_total(counts.sum(axis=1))
        joint = np.empty(0)

        def over_counts(log_excess: Array, _: Array) -> Array:
            nonlocal joint
            nu = model.nu_prior.lower + np.exp(log_excess[0])
            joint = of_total[:, None] + model.nu_prior.log_density(nu) + log_excess[0]
            for column, (values, which) in enumerate(expected):
                joint += self._over_sigma(column, values, nu)[which]
            return _log_sum(joint.T)[None]

        _integrate(over_counts, np.array([self.nu_range]), 40)
        return _log_sum(joint)

    def _over_sigma(self, column: int, expected: Array, nu: Array) -> Array:
        readings = self.model.columns[column]
        at_expected, at_nu = (grid.reshape(-1, 1) for grid in np.meshgrid(expected, nu))

        def integrand(log_sigma: Array, which: Array) -> Array:
            sigma = np.exp(log_sigma)
            likelihood = readings.log_likelihood(at_expected[which], sigma, at_nu[which])
            return likelihood + self.model.sigma_priors[column].log_density(sigma) + log_sigma

        # The further the expected value is from the readings, the larger sigma must be.
        misfit = np.maximum(np.abs(at_expected - readings.median) - readings.half_step, 0)
        ranges = np.log(np.hypot(np.exp(self.sigma_ranges[column]), misfit * [0.3, 1.5]))
        points = 64 if readings.half_step or readings.n < 8 else 24
        return _integrate(integrand, ranges, points).reshape(len(nu), len(expected)).T


def _widened(values: Array) -> Array:
    low, middle, high = np.quantile(values, [0.001, 0.5, 0.999])
    return np.array([low - 1.3 * (middle - low), high + 1.3 * (high - middle)])


def _log_sum(values: Array) -> Array:
    """Over the last axis; several times faster than SciPy's general logsumexp."""
    peak = np.maximum(values.max(axis=-1), np.finfo(float).min)
    with np.errstate(divide="ignore"):
        return peak + np.log(np.exp(values - peak[..., None]).sum(axis=-1))


def _integrate(log_f: Callable[[Array, Array], Array], ranges: Array, points: int) -> Array:
    """Log integrals of one-peaked functions, each on a grid that is moved until it fits.

    On a smooth function that has died out at both ends, the trapezoid rule converges
    geometrically, so a few points across the peak are enough.
    """
    result, which = np.empty(len(ranges)), np.arange(len(ranges))
    low, high = ranges.T
    for _ in range(40):
        step = (high - low) / (points - 1)
        values = log_f(low[:, None] + step[:, None] * np.arange(points), which)
        result[which] = _log_sum(values) + np.log(step)
        alive = values >= values.max(axis=1, keepdims=True) - NEGLIGIBLE
        first, last = alive.argmax(axis=1), points - 1 - alive[:, ::-1].argmax(axis=1)
        again = (first == 0) | (last == points - 1) | (last - first < points * 0.5)
        if not again.any():
            break
        start = np.where(first == 0, -points / 3, first - 1.5)
        end = np.where(last == points - 1, points * 4 / 3, last + 1.5)
        low, high = (np.clip(low + step * side, -300, 300)[again] for side in (start, end))
        which = which[again]
    return result
