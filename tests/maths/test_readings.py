import numpy as np
import pytest
from scipy import stats

from bayesmake.maths.robust.readings import Readings, last_place

RNG = np.random.default_rng(1)
COLUMNS = {
    "normal": RNG.normal(size=20_000),
    "wild": RNG.standard_cauchy(20_000),
    "skewed": RNG.lognormal(size=20_000),
    "half in a tight cluster": np.append(RNG.normal(0, 1e-3, 9_000), RNG.normal(size=11_000)),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_condensing_many_readings_keeps_their_likelihood(name):
    y = COLUMNS[name]
    readings = Readings.of(y, 2, None)
    assert len(readings.offsets) < 400
    for nu in (2, 30):
        _, mu, sigma = stats.t.fit(y, f0=nu)
        expected = stats.t.logpdf(y, nu, mu, sigma).sum()
        assert readings.log_likelihood(mu, sigma, nu) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("distance", [0, 0.5, 3, 19, 21, 500])
def test_a_rounded_readings_probability(distance):
    readings = Readings.of(np.array([7.0, 7, 7]), 2, None)
    expected = np.log(stats.t.sf(distance - 0.5, 4, 0, 0.3) - stats.t.sf(distance + 0.5, 4, 0, 0.3))
    found = readings.log_density(np.array(distance), np.array(0.3), np.array(4.0))
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("values", "step"), [([96, 200], 1), ([5.1, 5.25], 0.01), ([96e-9], 1e-9), ([1e7 + 0.1], 0.1)]
)
def test_last_place(values, step):
    assert last_place(np.array(values, float)) == pytest.approx(step)
