import numpy as np
import pytest
import scipy
from arviz_stats.base import array_stats

from bayesmake import arrays
from bayesmake.maths.convergence import rank_diagnostics
from bayesmake.posterior.monte_carlo import errors_of_means, shortest_intervals


def quantities(chains, length):
    rng = np.random.default_rng(length)
    noise = rng.normal(size=(6, chains, length))
    memories = (0, 0.5, 0.95, 0.999, -0.5, -0.95)
    series = [scipy.signal.lfilter([1], [1, -r], x) for r, x in zip(memories, noise, strict=True)]
    plain, sticky = series[:2]
    apart = np.arange(chains)[:, None]
    repeated = np.repeat(plain, 3, axis=1)[:, :length]
    halved = plain > np.median(plain)
    tied = [np.round(sticky), repeated, halved, plain == plain.max(), plain > plain.min()]
    return np.array([*series, plain + apart, plain * 3.0**apart, np.exp(5 * sticky), *tied])


SHAPES = [(4, 1000), (4, 501), (2, 77), (1, 200), (3, 4), (4, 5), (2, 6), (2, 9), (4, 10), (4, 3)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("shape", SHAPES)
def test_every_measure_equals_that_of_arviz(shape):
    draws = quantities(*shape)
    found = rank_diagnostics(draws)
    expected = {
        "rhat": array_stats.rhat(draws),
        "ess_bulk": array_stats.ess(draws, method="bulk"),
        "ess_tail": array_stats.ess(draws, method="tail", prob=(0.05, 0.95)),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-9, err_msg=name)
    if shape[0] > 1:
        np.testing.assert_allclose(errors_of_means(draws), array_stats.mcse(draws), rtol=1e-9)
    pooled = np.sort(draws.reshape(len(draws), -1))
    np.testing.assert_array_equal(shortest_intervals(pooled, 0.9).T, array_stats.hdi(pooled, 0.9))


def test_a_constant_or_broken_quantity_has_no_measures_and_spoils_no_other():
    draws = quantities(4, 100)[:4]
    draws[0], draws[1, 2, 3], draws[2, 0, 0] = 7, np.nan, np.inf
    for name, values in rank_diagnostics(draws).items():
        assert np.isnan(values[:3]).all()
        assert values[3] == pytest.approx(rank_diagnostics(draws[3:])[name][0])
    errors = errors_of_means(draws)
    np.testing.assert_allclose(errors, [0, np.nan, np.nan, array_stats.mcse(draws[3])])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(unit):
    draws = quantities(4, 100)[:6]
    np.testing.assert_allclose(errors_of_means(draws * unit), errors_of_means(draws) * unit)
    assert rank_diagnostics(draws * unit)["ess_bulk"] == pytest.approx(array_stats.ess(draws))


def test_blocks_are_bounded_and_keep_the_order(monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_CELLS", 1_000)
    draws, sizes = quantities(4, 100), []

    def means(block):
        sizes.append(block.size)
        return {"mean": block.mean(axis=(1, 2))}

    found = arrays.in_blocks(means, dict(enumerate(draws)))
    assert found["mean"] == pytest.approx(draws.mean(axis=(1, 2)))
    assert max(sizes) == 800
