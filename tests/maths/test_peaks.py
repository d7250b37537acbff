import numpy as np
import pytest
from scipy import stats
from support.scenarios import series

from bayesmake.maths.peaks import DEEP_VALLEY, valley_depth

SHAPE = (200, 400)


def share_with_two_peaks(draws):
    return np.mean(valley_depth(np.sort(draws, axis=1)) > DEEP_VALLEY)


@pytest.mark.parametrize("law", ["normal", "standard_cauchy", "lognormal", "uniform", "poisson"])
def test_one_peak_is_seldom_taken_for_two_even_from_few_draws(law):
    assert share_with_two_peaks(getattr(np.random.default_rng(1), law)(size=SHAPE)) < 0.02


@pytest.mark.parametrize(("share", "gap"), [(0.5, 6), (0.1, 10)])
def test_two_peaks_are_found(share, gap):
    rng = np.random.default_rng(1)
    assert share_with_two_peaks(rng.normal(size=SHAPE) + gap * (rng.random(SHAPE) < share)) > 0.95


@pytest.mark.parametrize(("share", "gap"), [(0.04, 6), (0.025, 6), (0.025, -6)])
def test_a_small_peak_is_found_among_the_usual_draws(share, gap):
    rng, shape = np.random.default_rng(1), (200, 4000)
    assert share_with_two_peaks(rng.normal(size=shape) + gap * (rng.random(shape) < share)) > 0.95


@pytest.mark.parametrize("law", [stats.norm, stats.cauchy, stats.lognorm(1), stats.uniform])
def test_correlated_or_repeated_draws_show_no_small_peak(law):
    rng = np.random.default_rng(1)
    draws = law.ppf(stats.norm.cdf(series(rng, (200, 4000))))
    last_move = np.maximum.accumulate(np.arange(4000) * (rng.random(4000) < 0.5))
    assert share_with_two_peaks(draws) < 0.02
    assert share_with_two_peaks(draws[:, last_move]) < 0.02
