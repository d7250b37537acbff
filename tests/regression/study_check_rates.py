"""The figures of docs/checks.md for regression. Run it with ./run test -s -n0 and this path."""

import numpy as np
import pytest
from scipy import stats
from support import regression_scenarios as scenarios
from support.regression import regression_fit

from bayesmake.checks.regression.futures import ByLaplace

SIZES, ON_STAN = (12, 30, 200), 200


def false_alarms(name, scenario, sizes, sets):
    each = [
        [list(scenarios.flags(scenario, seed, n)["subject"]) for seed in range(sets)] for n in sizes
    ]
    counts = [sum(map(bool, found)) for found in each]
    print(f"\n| {name} | {' | '.join(f'{100 * it / sets:.1f}' for it in counts)} | {sets} |")
    print([[it for it in found if it] for found in each])
    assert max(counts) <= stats.binom.isf(0.001, sets, 0.02)


def power(name, scenario, words, sizes, sets):
    def is_found(seed, n):
        return any(words in it for it in scenarios.flags(scenario, seed, n)["message"])

    shares = [np.mean([is_found(seed, n) for seed in range(sets)]) for n in sizes]
    print(f"\n| {name} | {' | '.join(f'{100 * it:.0f}' for it in shares)} | {sets} |")
    assert shares[-1] * sets > stats.binom.isf(0.001, sets, 0.02), "no more than false alarms"


@pytest.mark.parametrize("name", scenarios.SOUND_AND_EXACT)
def test_false_alarms_in_closed_form(name):
    false_alarms(name, scenarios.SOUND_AND_EXACT[name], SIZES, 100 if "sorted" in name else 400)


@pytest.mark.parametrize("name", scenarios.SOUND_ON_STAN)
def test_false_alarms_on_stan(name):
    false_alarms(name, scenarios.SOUND_ON_STAN[name], [ON_STAN], 24)


@pytest.mark.parametrize("name", scenarios.FAULTY_AND_EXACT)
def test_power_in_closed_form(name):
    power(name, *scenarios.FAULTY_AND_EXACT[name], SIZES[1:], 50)


@pytest.mark.parametrize("name", scenarios.FAULTY_ON_STAN)
def test_power_on_stan(name):
    power(name, *scenarios.FAULTY_ON_STAN[name], [ON_STAN], 10)


@pytest.mark.parametrize("name", ["0/1", "negative_binomial", "student_t", "ordinal"])
def test_forecasts_against_real_refits(name):
    columns, formula, keys = scenarios.SOUND_ON_STAN[name](np.random.default_rng(1), 100)
    fit = regression_fit(columns, formula, **keys)
    real = scenarios.refitted_widths(fit, 300, 12)
    for parameter in ("b[x]", real.columns[-1]):
        foreseen = ByLaplace(fit, 0, parameter, 0.95).widths(300)
        ratio = np.median(foreseen) / real[parameter].median()
        print(f"\n| {name} | {parameter} | {ratio:.2f} |")
        assert parameter != "b[x]" or ratio == pytest.approx(1, abs=0.1)
