"""Quick versions of study_error_rates.py."""

import numpy as np
import pytest
from scipy import stats
from support import scenarios
from support.fits import checks_of
from support.scenarios import alarms


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("model", scenarios.SOUND)
@pytest.mark.parametrize("rows", [2, 4, 12, 60])
def test_false_alarms_are_under_two_percent(model, rows, rng):
    rates = [alarms(scenario(rng, (1000, rows))) for scenario in scenarios.SOUND[model]]
    assert max(rates) < 0.02


def test_false_alarms_are_rare_with_stan(rng):
    fit = scenarios.SOUND_ON_STAN["student_t"](rng, (40, 30))
    assert 40 * alarms(fit) <= stats.binom.isf(0.001, 40, 0.02)


@pytest.mark.parametrize("rows", [2, 5])
def test_ten_thousand_sound_groups_raise_no_flag(rows, rng):
    for model in ("normal, whole numbers", "poisson", "poisson, unequal exposures"):
        table = checks_of(scenarios.SOUND[model][1](rng, (10_000, rows)))
        assert "flagged" not in set(table["status"]), model


@pytest.mark.parametrize("check", scenarios.FAULTY)
def test_each_check_finds_the_fault_that_it_is_for(check, rng):
    for fault, scenario in scenarios.FAULTY[check].items():
        assert alarms(scenario(rng, (40, 200)), check) > 0.6, fault


def test_a_prior_worth_little_is_not_said_to_be_leant_on(rng):
    for scenario in scenarios.WEAK_PRIORS:
        assert alarms(scenario(rng, (500, 10)), "prior_sensitivity") < 0.02
