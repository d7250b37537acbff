import numpy as np
import pytest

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
