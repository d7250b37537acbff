import itertools
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import scenarios
from support.fits import checks_of
from support.scenarios import series
from support.study import PROJECT

from bayesmake.maths import serial


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def order(fit):
    return checks_of(fit).query("check == 'independence'")


def test_the_tail_has_the_moments_of_all_permutations():
    scores = np.array([1, 2, 3, 4, 5, 6, 7.0])
    orders = np.array(list(itertools.permutations(scores)))
    r = serial.autocorrelation(orders)
    expected = stats.norm.sf(r, r.mean(), r.std())
    assert serial.upper_tail(orders)[r > 0.6] == pytest.approx(expected[r > 0.6])


@pytest.mark.parametrize("correlation", [0.5, 0.8])
def test_it_says_how_much_too_narrow_the_interval_is(correlation, rng):
    y = series(rng, (30, 2000), correlation)
    table = order(scenarios.normal(scenarios.with_wild_value(np.round(y, 1), 1e6)))
    assert set(table["status"]) == {"flagged"}
    said = [float(re.search(r"about ([\d.]+) times", text)[1]) for text in table["message"]]
    assert np.median(said) == pytest.approx(
        np.sqrt((1 + correlation) / (1 - correlation)), rel=0.07
    )


def test_every_built_in_model_is_checked(rng):
    y, sizes = series(rng, (1, 200)), rng.integers(5, 50, (1, 200))
    levels = stats.norm.cdf(y)
    for fit in (
        scenarios.known(y, 1),
        scenarios.poisson(stats.poisson.ppf(levels, sizes), sizes),
        scenarios.binomial(stats.binom.ppf(levels, sizes, 0.3), sizes),
        scenarios.binomial(y > 0, 1),
        scenarios.student_t(y),
    ):
        assert order(fit)["status"].item() == "flagged"
    assert list(order(scenarios.totals(heads=rng.permuted(y), feet=y))["status"]) == [
        "flagged",
        "ok",
    ]


def test_dependence_too_slight_to_matter_is_not_flagged(rng):
    (row,) = order(scenarios.normal(series(rng, (1, 50_000), 0.05))).itertuples()
    assert row.value < 1e-9
    assert row.status == "ok"


@pytest.mark.parametrize("kind", scenarios.ORDERED)
def test_sorted_rows_get_a_note_at_most(kind, rng):
    for rows in (40, 200, 5000):
        assert "flagged" not in set(order(scenarios.ORDERED[kind](rng, (3, rows)))["status"])


def test_the_crabs_are_only_sorted():
    crabs = pd.read_csv(PROJECT / "data/crabs.csv")[["FL", "RW", "CL", "CW", "BD"]].to_numpy().T
    # Within one block, RW and BD follow the order no more closely than a noisy drift would.
    for y in (crabs, crabs.reshape(-1, 100), crabs[[0, 2, 3]].reshape(-1, 50), crabs[2:3, :30]):
        assert set(order(scenarios.normal(y))["status"]) == {"note"}


@pytest.mark.parametrize(
    ("y", "reason"),
    [([0, 1] * 4, "too few"), ([1] * 50, "all alike"), ([0] * 500 + [1, 1] + [0] * 500, "seldom")],
)
def test_an_order_that_could_show_nothing_is_skipped(y, reason):
    (row,) = order(scenarios.binomial([y], 1)).itertuples()
    assert row.status == "skipped"
    assert reason in row.message


@pytest.mark.parametrize("rows", [30, 60])
def test_a_short_series_or_a_noisy_drift_is_not_taken_for_sorted_rows(rows, rng):
    drift = rng.normal(20 + 0.05 * np.arange(rows), 0.2, (50, rows))
    for y in (series(rng, (50, rows)), drift):
        assert scenarios.alarms(scenarios.normal(np.round(y, 1)), "independence") > 0.75


def test_the_note_on_sorted_rows_says_when_they_do_no_harm(rng):
    (message,) = order(scenarios.ORDERED["sorted"](rng, (1, 30)))["message"]
    assert "no harm if they were sorted after they were measured" in message
