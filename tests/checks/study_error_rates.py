"""Prints the table of error rates in docs/checks.md. It runs only when named:

./run test -s -n0 tests/checks/study_error_rates.py
"""

import numpy as np
import pytest
from scipy import stats
from support import scenarios
from support.fits import case_of, exact_fit, grouped, stan_fit
from support.scenarios import alarms

from bayesmake.checks import calibration, independence
from bayesmake.checks.agreement import engine_agreement
from bayesmake.engines.exact import ExactEngine
from bayesmake.posterior.fit import Fit
from bayesmake.streams import Stream

ROWS = (2, 4, 10, 30, 200)
ON_STAN = {
    "prior_predictive": {
        "student_t, mean 5 sd off": lambda r, s: scenarios.student_t(
            r.normal(5, 1, s), {"mu": {"mean": 0, "sd": 1}, "sigma": {"scale": 1}}
        ),
    },
    "posterior_predictive": {
        "student_t, lognormal data": lambda r, s: scenarios.student_t(r.lognormal(size=s)),
        "student_t_totals, one count 1,000 sd out": lambda r, s: scenarios.totals(
            scenarios.with_wild_value(r.normal(size=s), 1000), r.normal(size=s)
        ),
    },
    "independence": {
        "student_t, autocorrelation 0.8": lambda r, s: scenarios.student_t(scenarios.series(r, s))
    },
    "prior_sensitivity": {
        "student_t, prior worth as many rows": lambda r, s: scenarios.student_t(
            r.normal(size=s), {"mu": {"mean": 0, "sd": s[1] ** -0.5}}
        )
    },
}


@pytest.fixture(autouse=True)
def every_group_on_its_own(monkeypatch):
    monkeypatch.setattr(independence, "MOST_EXAMINED_GROUPS", 10**6)


def measure(name, data_sets, rate):
    """Prints a line of the table. `rate` takes a generator and a shape."""
    rates = [rate(Stream((1, name, rows)).rng(), (data_sets, rows)) for rows in ROWS]
    places = int(data_sets > 200)
    print(f"\n| {name} | {' | '.join(f'{100 * r:.{places}f}' for r in rates)} | {data_sets:,} |")
    return np.array(rates)


def worst(of, check=None):
    """In batches small enough that every group is treated as a lone one would be."""

    def rate(rng, shape):
        batches = range(-(-shape[0] // 200))
        batch = (min(shape[0], 200), shape[1])
        return max(np.mean([alarms(f(rng, batch), check) for _ in batches]) for f in of)

    return rate


@pytest.mark.parametrize("model", scenarios.SOUND)
def test_false_alarms_in_closed_form(model):
    assert measure(model, 4000, worst(scenarios.SOUND[model])).max() < 0.02


@pytest.mark.parametrize("model", scenarios.SOUND_ON_STAN)
def test_false_alarms_on_stan(model):
    rates = measure(model, 60, worst([scenarios.SOUND_ON_STAN[model]]))
    assert rates.mean() < 0.02
    assert 60 * rates.max() <= stats.binom.isf(0.001, 60, 0.02)


def test_false_alarms_of_sorted_rows():
    rate = worst(scenarios.ORDERED.values(), "independence")
    assert measure("sorted rows", 200, rate)[-1] < 0.02


def test_false_alarms_of_weak_priors():
    rate = worst(scenarios.WEAK_PRIORS, "prior_sensitivity")
    assert measure("a prior worth about 1% of the rows", 1000, rate)[2:].max() < 0.02


@pytest.mark.parametrize("check", scenarios.FAULTY)
def test_power_in_closed_form(check):
    for fault, scenario in scenarios.FAULTY[check].items():
        assert measure(f"`{check}`: {fault}", 200, worst([scenario], check))[-1] > 0.6


@pytest.mark.parametrize("check", ON_STAN)
def test_power_on_stan(check):
    for fault, scenario in ON_STAN[check].items():
        assert measure(f"`{check}`: {fault}", 20, worst([scenario], check))[-1] > 0.5


def test_power_of_engine_agreement_on_stan():
    def rate(rng, shape):
        y = rng.normal(size=shape)
        fit = stan_fit("normal", grouped(y=y), column="y")
        error = y.std(axis=1, ddof=1, keepdims=True) / np.sqrt(shape[1])
        shifted = exact_fit("normal", grouped(y=y + 0.2 * error), column="y").posterior.form
        return np.mean(["flagged" in set(t["status"]) for t in engine_agreement(fit, shifted)])

    assert measure("`engine_agreement`: mean 0.2 standard errors off", 20, rate)[-1] > 0.9


@pytest.mark.parametrize("width", [1, 0.7])
def test_calibration(width):
    class Narrowed(ExactEngine):
        def refit(self, *problem):
            mu = super().refit(*problem)["mu"]
            return {"mu": mu.mean() + width * (mu - mu.mean())}

    def is_flagged(name, y):
        keys = {"analysis": name, "column": "y", "sigma": 1}
        case = case_of("normal_known_variance", grouped(y=[y]), {"mu0": 0, "kappa0": 1}, **keys)
        ranks = calibration.rank_replicates(
            Fit(case, "exact", {}, None), range(200), Narrowed(), 0.95
        )
        return calibration.judge_ranks(ranks)["status"].item() == "flagged"

    def rate(rng, shape):
        return np.mean([is_flagged(f"a{i}", y) for i, y in enumerate(rng.normal(size=shape))])

    fault = "" if width == 1 else ": posterior 30% too narrow"
    rates = measure(f"`calibration`, 200 replicates{fault}", 100, rate)
    assert rates.mean() < 0.02 if width == 1 else rates.min() > 0.6
