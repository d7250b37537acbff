from pathlib import Path

import numpy as np
import pytest
from support.fits import FEET, HEADS, garden_fit, scratch

from bayesmake.config.sampling import Gate, Sampler
from bayesmake.draws import Draws
from bayesmake.engines.stan.console import Refused
from bayesmake.engines.stan.gate import convergence, judge, sample_with_retries
from bayesmake.models.stan_problem import StanProblem
from bayesmake.posterior.archive import Chains
from bayesmake.runtime.fit_store import FitStore
from bayesmake.streams import Stream

ONE_CHAIN = np.array([[0], [0], [0], [1]])


def noise(seed=1):
    return np.random.default_rng(seed).normal(size=(4, 1000))


def symptoms(extra=None, **statistics):
    draws = {"a": noise()} | ({} if extra is None else {"b": extra})
    usual = {"energy__": noise(2), "divergent__": np.zeros((4, 1000))}
    run = Chains(Draws(draws), usual | statistics, convergence(draws))
    return {kind for kind, _ in judge(run, Gate())[1]}


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (noise(3), set()),
        (1e-20 * noise(3), set()),
        (np.ones((4, 1000)), set()),
        (1 + 2.2e-16 * (noise(3) > 0).cumprod(axis=1), set()),
        ((noise(3) > 0).astype(float), set()),
        (noise(3) + ONE_CHAIN, {"rhat", "ess"}),
        (1e-20 * (noise(3) + ONE_CHAIN), {"rhat", "ess"}),
        (np.repeat([[1.0], [2], [3], [4]], 1000, axis=1), {"rhat", "ess"}),
        (np.where(noise(3) > 3, np.nan, 1), {"not finite"}),
    ],
)
def test_quantities(extra, expected):
    assert symptoms(extra) == expected


def test_the_samplers_own_statistics():
    assert symptoms(divergent__=noise() > 3) == {"divergences"}
    assert symptoms(energy__=noise().cumsum(axis=1)) == {"bfmi"}
    assert symptoms(energy__=np.full((4, 1000), np.nan)) == {"bfmi"}


def test_too_few_draws_are_cured_by_more():
    outcome = garden_fit(HEADS, FEET, sampler={"iter_sampling": 40}).outcomes[""]
    first, *_, last = outcome.attempts
    assert "ess" in first["problems"]
    assert last["iter_sampling"] >= 500
    assert outcome.status == "ok"


def test_divergences_are_cured_by_smaller_steps_the_same_way_each_time():
    stores = FitStore(scratch("first")), FitStore(scratch("second"))
    fits = (garden_fit(HEADS, FEET, sampler={"adapt_delta": 0.1}, store=it) for it in stores)
    once, again = (fit.outcomes[""] for fit in fits)
    assert once.attempts[0]["divergences"] > 0
    assert once.attempts[1]["adapt_delta"] == 0.95
    assert once.status == "ok"
    assert Path(once.chains).read_bytes() == Path(again.chains).read_bytes()


def test_a_short_run_that_passed_does_not_outlive_longer_ones_that_failed():
    class DivergesWhenLong:
        def sample(self, problem, settings, seed):
            is_long = settings["iter_sampling"] > 1000
            statistics = {"energy__": noise(2), "divergent__": (noise() > 3) * is_long}
            return Chains(
                Draws({"a": noise()}), statistics | {"treedepth__": np.ones(1), "lp__": 0}
            )

    problem = StanProblem({}, wanted_ess=10_000)
    verdict = sample_with_retries(DivergesWhenLong(), problem, Sampler(), Gate(), Stream((1,)))
    assert not verdict.attempts[0]["problems"]
    assert verdict.problems[0].kind == "divergences"


@pytest.mark.parametrize(("refuses_from", "attempts"), [(9, 2), (1, 1)])
def test_chains_that_stay_far_apart_are_given_up_and_kept(refuses_from, attempts):
    class FarApart:
        calls = 0

        def sample(self, problem, settings, seed):
            self.calls += 1
            if self.calls > refuses_from:
                raise Refused("Posterior is improper.")
            usual = {"energy__": noise(2), "divergent__": 0 * noise(), "lp__": noise()}
            return Chains(Draws({"a": noise() + 9 * ONE_CHAIN}), usual | {"treedepth__": 1})

    verdict = sample_with_retries(FarApart(), StanProblem({}), Sampler(), Gate(), Stream((1,)))
    assert (len(verdict.attempts), verdict.problems[0].kind) == (attempts, "rhat")


def test_shallow_trees_are_deepened():
    sampler = {"max_treedepth": 1, "iter_sampling": 300}
    attempts = garden_fit(HEADS, FEET, sampler=sampler).outcomes[""].attempts
    assert (attempts[1]["max_treedepth"], attempts[1]["metric"]) == (3, "dense_e")
