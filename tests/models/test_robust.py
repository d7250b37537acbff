import re

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import integrate, stats
from support.fits import ARTICLE_PRIOR, FEET, HEADS, case_of, garden_fit, stan_fit, student_t
from support.oracle import garden_posterior, midpoints, student_t_interval
from support.study import GARDEN

from bayesmake.data.sample import Sample
from bayesmake.posterior.whole_numbers import whole_numbers
from bayesmake.report.remarks import describe

RNG = np.random.default_rng(1)
NO_TURTLES = np.round(50 + 2 * RNG.normal(size=30)), np.round(99 + 4 * RNG.normal(size=30))
MISCOUNT = HEADS, np.where(np.arange(40) == 3, 2720, FEET)
MOSTLY_AGREED = np.array([96] * 17 + [95, 97, 196]), FEET[:20]
CASES = {
    "the first survey": ((HEADS[:20], FEET[:20]), (48, 65, 0.2), (34, 45, 0.2), (0, 0)),
    "few rows": ((HEADS[:6], FEET[:6]), (30, 85, 0.5), (24, 56, 0.5), (0, 0)),
    "a count near zero": (NO_TURTLES, (45, 53, 0.03), (0, 2.5, 0.03), (0, 0)),
    "a gross miscount": (MISCOUNT, (50, 60, 0.2), (37, 44, 0.2), (0, 0)),
    "a tied column": (MOSTLY_AGREED, (52, 60, 0.05), (37, 43, 0.05), (0.5, 0)),
    "everyone agrees, on no turtles": (
        ([10] * 12, [20] * 12),
        (8, 11, 0.02),
        (0, 1, 0.02),
        (0.5, 0.5),
    ),
}


def assert_matches(draws, mean, sd):
    """Within 4.5 Monte Carlo errors."""
    assert draws.mean() == pytest.approx(mean, abs=4.5 * array_stats.mcse(draws))
    assert draws.std() == pytest.approx(sd, abs=4.5 * array_stats.mcse(draws, method="sd"))


@pytest.mark.parametrize("name", CASES)
def test_stans_coordinates_leave_the_posterior_unchanged(name):
    data, cranes, turtles, half_steps = CASES[name]
    fit = garden_fit(*data)
    assert fit.outcomes[""].attempts[-1]["min_ess_bulk"] >= 4000
    _, moments = garden_posterior(*data, midpoints(*cranes), midpoints(*turtles), half_steps)
    for parameter, (mean, sd) in moments.items():
        assert_matches(fit.draws("").variables[parameter], mean, sd)


def test_the_oracle_gives_the_known_figures():
    _, moments = garden_posterior(HEADS, FEET, midpoints(50, 60, 0.2), midpoints(37, 44, 0.2))
    assert moments["cranes"] == pytest.approx((55.0596, 0.7709), abs=2e-4)
    assert moments["sigma_heads"][0] == pytest.approx(2.0913, abs=2e-4)


@pytest.mark.parametrize("name", CASES)
def test_whole_numbers_match_brute_force(name):
    data, cranes, turtles, half_steps = CASES[name]
    cranes, turtles = (np.arange(max(low - 3, 0), high + 4) for low, high, _ in (cranes, turtles))
    expected, _ = garden_posterior(*data, cranes, turtles, half_steps)
    table = whole_numbers(garden_fit(*data), [0], 0.95)
    top = table[:10]
    at = (top["cranes"] - cranes[0]).astype(int), (top["turtles"] - turtles[0]).astype(int)
    assert top["probability"].to_numpy() == pytest.approx(expected[at], abs=5e-4)
    assert table["mass_left_out"].iloc[0] < 1e-4
    assert table.query("in_credible_set")["probability"].sum() >= 0.95
    assert table.query("in_credible_set")["probability"][:-1].sum() < 0.95


def test_whole_numbers_are_skipped_when_counts_are_very_uncertain():
    rng = np.random.default_rng(2)
    fit = garden_fit(9600 + 300 * rng.normal(size=10), 27200 + 900 * rng.normal(size=10), None)
    assert fit.outcomes[""].status == "ok"
    assert whole_numbers(fit, [0], 0.95).empty


def test_three_kinds_from_four_columns():
    kinds = {
        "birds": {"heads": 1, "feet": 2, "wings": 2},
        "turtles": {"heads": 1, "feet": 4, "shells": 1},
        "flies": {"heads": 1, "feet": 6, "wings": 2},
    }
    noise = np.random.default_rng(3).normal(size=(4, 30))
    totals = {"heads": 60, "feet": 200, "wings": 80, "shells": 20}
    sample = Sample.of(
        **{k: np.round(v + 2 * e) for (k, v), e in zip(totals.items(), noise, strict=True)}
    )
    best = whole_numbers(stan_fit("student_t_totals", sample, kinds=kinds), [0], 0.95).iloc[0]
    assert (best["birds"], best["turtles"], best["flies"]) == (30, 20, 10)


def test_prior_draws_of_the_total_follow_its_density():
    case = case_of(
        "student_t_totals", Sample.of(heads=HEADS, feet=FEET), ARTICLE_PRIOR, kinds=GARDEN
    )
    draws = case.model.draw_prior(np.random.default_rng(4), 10**6)
    total = draws["cranes"] + draws["turtles"]

    def moment(power):
        return integrate.quad(lambda s: s**power * s * stats.norm.pdf(s, HEADS.mean(), 10), 0, 200)[
            0
        ]

    assert total.mean() == pytest.approx(moment(1) / moment(0), abs=4.5 * 10 / 1000)
    assert stats.kstest(draws["cranes"] / total, "uniform").pvalue > 1e-4
    gamma = stats.gamma(2, scale=10)
    assert stats.kstest(gamma.sf(draws["nu"]) / gamma.sf(2), "uniform").pvalue > 1e-4
    assert stats.kstest(2 * stats.t.sf(draws["sigma_feet"], 3, 0, 10), "uniform").pvalue > 1e-4


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e9), (1e-3, -1e6)])
def test_default_student_t_ignores_unit_and_origin(unit, origin):
    y = np.random.default_rng(5).standard_t(4, 25)
    plain = stan_fit("student_t", Sample.of(y=y), column="y").draws("").variables
    moved = stan_fit("student_t", Sample.of(y=origin + unit * y), column="y").draws("").variables
    back = {"mu": (moved["mu"] - origin) / unit, "sigma": moved["sigma"] / unit, "nu": moved["nu"]}
    for name, draws in back.items():
        error = np.hypot(array_stats.mcse(draws), array_stats.mcse(plain[name]))
        assert draws.mean() == pytest.approx(plain[name].mean(), abs=4.5 * error)


def test_student_t_treats_tied_readings_as_rounded():
    fit = stan_fit("student_t", Sample.of(y=[5.1] * 20), column="y")
    mu = fit.draws("").variables["mu"]
    assert 5.05 < np.quantile(mu, 0.01) < 5.08 < 5.12 < np.quantile(mu, 0.99) < 5.15
    assert "step of 0.1" in describe(fit.model.remarks())
    assert not student_t([5.1, 5.1, 5.2, 5.3, 4.9]).remarks()


def oracle_interval(y, step):
    model = student_t(y).density
    return student_t_interval(
        y, model.total_mean, model.total_sd, model.sigma_priors[0].scale, step
    )


@pytest.mark.parametrize(
    ("y", "as_rounded", "step"),
    [
        ([10.1] * 9 + [10.0333], [10.1] * 9 + [10.0], 0.1),
        ([1010] * 8 + [1020, 1000], [1010] * 8 + [1020, 1000], 10),
        ([1.0, 2.3], [1.0, 2.3], 0),
    ],
)
def test_stan_gives_the_quadratures_interval_for_ties_and_for_two_rows(y, as_rounded, step):
    mu = stan_fit("student_t", Sample.of(y=y), column="y").draws("").variables["mu"]
    for level, end in zip((0.025, 0.975), oracle_interval(as_rounded, step), strict=True):
        below = (mu < end).astype(float)
        assert below.mean() == pytest.approx(level, abs=4.5 * array_stats.mcse(below))


@pytest.mark.parametrize(
    "others",
    [[10.2, 10.0, 10.3, 9.9, 10.4, 9.8, 10.2], [10.6, 9.5, 11.0, 9.3, 10.4, 9.9, 11.5]],
)
def test_no_further_tie_makes_the_answer_jump(others):
    """Whichever likelihood is chosen, the interval is that of always counting the rounding."""
    widths = []
    for ties in range(3, 8):
        y = [10.1] * ties + others[: 10 - ties]
        chosen = 2 * student_t(y).readings["y"].half_step
        widths.append(np.ptp(oracle_interval(y, chosen)))
        assert widths[-1] == pytest.approx(np.ptp(oracle_interval(y, 0.1)), rel=0.05)
    assert np.all(np.abs(np.diff(np.log(widths))) < np.log(2))


def test_an_open_step_is_asked_for():
    y = [10.1] * 9 + [10.03]
    assert re.search(r"to 0\.01, or to 0\.1 .* 'resolution'", describe(student_t(y).obstacles()))
    assert student_t(y, resolution=0.1).obstacles() == [None]


@pytest.mark.parametrize("size", [2, 3, 4, 6])
def test_the_default_interval_covers_with_few_rows(size):
    replicates, rng = 800, np.random.default_rng(size)
    ends = np.array([oracle_interval(y, 0) for y in rng.normal(size=(replicates, size))])
    coverage = np.mean((ends[:, 0] < 0) & (ends[:, 1] > 0))
    print(f"coverage: {size} rows: {coverage:.1%}")
    assert coverage > 0.95 - 3 * np.sqrt(0.95 * 0.05 / replicates)
