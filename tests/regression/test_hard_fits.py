"""Posteriors that make samplers diverge or crawl pass the gate at the first attempt."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import special
from support.regression import regression_fit

RESPONSES = {
    "normal": lambda rng, eta: rng.normal(eta),
    "student_t": lambda rng, eta: rng.normal(eta),
    "binomial": lambda rng, eta: rng.binomial(1, special.expit(eta)),
    "poisson": lambda rng, eta: rng.poisson(np.exp(eta)),
    "negative_binomial": lambda rng, eta: rng.poisson(np.exp(eta)),
    "ordinal": lambda rng, eta: 1 + np.digitize(rng.logistic(eta), [-1, 0, 1.5]),
}


def simulated(family, groups, rows, spread):
    rng, g = np.random.default_rng(1), np.repeat(np.arange(groups), rows)
    x = rng.normal(size=len(g))
    y = RESPONSES[family](rng, x / 2 + rng.normal(0, spread, groups)[g])
    return {"y": y, "x": x, "g": g, "h": np.arange(len(g)) % 4}


def passes_at_once(columns, formula, **keys):
    fit = regression_fit(columns, formula, **keys)
    (attempt,) = fit.outcomes[""].attempts
    assert not attempt["problems"]
    assert attempt["min_ess_bulk"] >= 1000
    return fit.draws("").elements


@pytest.mark.parametrize(
    ("family", "groups", "rows", "spread", "terms"),
    [
        ("normal", 3, 10, 0, "(1 | g)"),
        ("normal", 3, 12, 3, "(1 | g) + (1 | h)"),
        ("poisson", 3, 20, 0.3, "(x | g)"),
        ("normal", 100, 5, 0, "(1 | g)"),
        ("normal", 4, 50, 1000, "(1 | g)"),
        ("normal", 5, 10, 1, "(x | g)"),
        ("normal", 8, 10, 0, "(x || g)"),
        ("normal", 6, 8, 3, "(1 | g) + (1 | h)"),
        ("normal", 6, 12, 1, "(1 | g/h)"),
        ("student_t", 8, 8, 0.5, "(1 | g)"),
        ("binomial", 30, 4, 1.5, "(1 | g)"),
        ("poisson", 30, 3, 1.5, "(1 | g)"),
        ("negative_binomial", 10, 8, 0.5, "(1 | g)"),
        ("ordinal", 10, 8, 1, "(1 | g)"),
    ],
)
def test_ordinary_multilevel_models(family, groups, rows, spread, terms):
    passes_at_once(simulated(family, groups, rows, spread), f"y ~ x + {terms}", family=family)


def test_units_and_origins_far_from_one_change_nothing():
    columns = simulated("student_t", 8, 8, 1)
    plain = passes_at_once(columns, "y ~ x + (x | g)", family="student_t")
    columns |= {"y": 1e-9 * (columns["y"] + 1e7), "x": 1e6 * (columns["x"] + 2000)}
    moved = passes_at_once(columns, "y ~ x + (x | g)", family="student_t")
    for name, unit in {"b[x]": 1e-15, "sd[g,x]": 1e-15, "sigma": 1e-9, "nu": 1}.items():
        pair = plain[name], moved[name] / unit
        error = np.hypot(*map(array_stats.mcse, pair))
        assert pair[1].mean() == pytest.approx(pair[0].mean(), abs=4.5 * error)


def test_a_gross_outlier_does_not_move_a_student_t_slope():
    columns = simulated("student_t", 1, 60, 0)
    columns["y"] = 10 * columns["x"] + columns["y"] + 1e9 * (np.arange(60) == 7)
    slope = passes_at_once(columns, "y ~ x", family="student_t")["b[x]"]
    assert slope.mean() == pytest.approx(10.5, abs=0.6)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_counts_beyond_an_int(family):
    rng, x = np.random.default_rng(2), np.linspace(0, 1, 30)
    y = rng.poisson(np.exp(23 + x) * (rng.gamma(50, 1 / 50, 30) if family != "poisson" else 1))
    slope = passes_at_once({"y": y, "x": x}, "y ~ x", family=family)["b[x]"]
    assert slope.mean() == pytest.approx(1, abs=4.5 * slope.std())
    assert slope.std() < (1e-5 if family == "poisson" else 0.15)


@pytest.mark.parametrize(
    ("family", "formula", "y", "keys"),
    [
        ("normal", "y ~ 0 + (1 | g)", None, {}),
        ("poisson", "y ~ 0 + factor(h) + (0 + x | g)", None, {}),
        ("binomial", "y ~ x", "separated", {}),
        ("ordinal", "y ~ x", "two", {}),
        ("ordinal", "y ~ 1", None, {"categories": {"y": ["0", "1", "2", "9", "3", "4"]}}),
    ],
)
def test_models_at_the_edge(family, formula, y, keys):
    columns = simulated(family, 8, 6, 1)
    others = {"separated": 1 * (columns["x"] > 0), "two": 1 + (columns["y"] > 2)}
    passes_at_once(columns | {"y": others.get(y, columns["y"])}, formula, family=family, **keys)
