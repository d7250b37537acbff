"""Regressions to fit: simulated in the shapes of well-known data sets, or read from other files."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit


class Problem(NamedTuple):
    title: str
    table: pd.DataFrame
    formula: str
    family: str = "normal"


def _labels(prefix: str, indices: np.ndarray) -> list[str]:
    return [f"{prefix}{index:04}" for index in indices]


def _uneven(rng: Generator, rows: int, levels: int, skew: float) -> np.ndarray:
    """Every level has a row, and a few have very many."""
    weights = rng.lognormal(0, skew, levels)
    rest = rng.choice(levels, rows - levels, p=weights / weights.sum())
    return rng.permutation(np.append(np.arange(levels), rest))


def _slopes(rng: Generator) -> Problem:
    """Like sleepstudy."""
    subject, day = np.divmod(np.arange(180), 10)
    start, slope = rng.normal(250, 25, 18), rng.normal(10, 6, 18)
    y = rng.normal(start[subject] + slope[subject] * day, 25).round(2)
    table = pd.DataFrame({"y": y, "day": day, "subject": _labels("s", subject)})
    return Problem("Varying slopes", table, "y ~ day + (1 + day | subject)")


def _intercepts(rng: Generator) -> Problem:
    """Like radon."""
    county, floor = _uneven(rng, 900, 85, 1.1), rng.binomial(1, 0.17, 900)
    y = rng.normal(rng.normal(1.5, 0.33, 85)[county] - 0.7 * floor, 0.75).round(3)
    table = pd.DataFrame({"y": y, "floor": floor, "county": _labels("c", county)})
    return Problem("Varying intercepts", table, "y ~ floor + (1 | county)")


def _logistic(rng: Generator) -> Problem:
    """Like wells."""
    arsenic, distance = 0.5 + rng.exponential(1.15, 3000), rng.gamma(1.6, 30, 3000)
    school = rng.poisson(5, 3000)
    y = rng.binomial(1, expit(-0.2 + 0.47 * arsenic - 0.009 * distance + 0.04 * school))
    table = pd.DataFrame({"y": y, "arsenic": arsenic, "distance": distance, "school": school})
    return Problem("Logistic", table.round(2), "y ~ arsenic + distance + school", "binomial")


def _poisson(rng: Generator) -> Problem:
    """Like epilepsy."""
    patient = np.arange(240) // 4
    age, base, treated = rng.normal(size=60), rng.gamma(1.4, 0.85, 60) - 1.2, np.arange(60) % 2
    rate = np.exp(rng.normal(1.8 + 0.1 * age + 0.7 * base - 0.3 * treated, 0.55))
    each = pd.DataFrame({"age": age, "base": base, "treated": treated}).round(3).iloc[patient]
    table = each.assign(y=rng.poisson(rate[patient]), patient=_labels("p", patient))
    formula = "y ~ age + base * treated + (1 | patient)"
    return Problem("Poisson with groups", table, formula, "poisson")


def _crossed_logistic(rng: Generator) -> Problem:
    """Like VerbAgg: 316 people each answer 24 items."""
    person, item = np.divmod(np.arange(316 * 24), 24)
    anger, male = rng.normal(20, 5, 316).round()[person], rng.binomial(1, 0.23, 316)[person]
    act, own = item % 3, item // 12
    eta = 0.5 + 0.06 * anger + 0.3 * male - 1.05 * act - 1.05 * own
    eta += rng.normal(0, 1.3, 316)[person] + rng.normal(0, 0.5, 24)[item]
    table = pd.DataFrame({"anger": anger, "male": male, "act": _labels("a", act), "own": own})
    table = table.assign(
        y=rng.binomial(1, expit(eta)), person=_labels("p", person), item=_labels("i", item)
    )
    formula = "y ~ anger + male + act + own + (1 | person) + (1 | item)"
    return Problem("Crossed logistic", table, formula, "binomial")


SIMULATED: dict[str, Callable[[Generator], Problem]] = {
    "slopes": _slopes,
    "intercepts": _intercepts,
    "logistic": _logistic,
    "poisson": _poisson,
    "crossed-logistic": _crossed_logistic,
}


def simulated(name: str) -> Problem:
    return SIMULATED[name](np.random.default_rng(5))


def listed_in(file: Path) -> dict[str, Problem]:
    """From {name: {"data": CSV path from the file's folder, "formula": ..., "family": ...}}."""
    problems = {}
    for name, keys in json.loads(file.read_bytes()).items():
        table = pd.read_csv(path := file.parent / keys["data"])
        # Each side has its own rule for which of two labels is the success.
        response = keys["formula"].partition("~")[0].strip()
        if keys.get("family") == "binomial":
            table[response] = pd.factorize(table[response], sort=True)[0]
        problems[name] = Problem(path.stem, table, keys["formula"], keys.get("family", "normal"))
    return problems


def crossed_normal(rows: int, students: int, teachers: int) -> Problem:
    """Like InstEval."""
    rng = np.random.default_rng(6)
    student, teacher = _uneven(rng, rows, students, 0.6), _uneven(rng, rows, teachers, 1.0)
    service = rng.binomial(1, 0.43, rows)
    mean = rng.normal(3.3, 0.33, students)[student] + rng.normal(0, 0.52, teachers)[teacher]
    table = pd.DataFrame({"student": _labels("s", student), "teacher": _labels("t", teacher)})
    table = table.assign(service=service, y=rng.normal(mean - 0.09 * service, 1.18).round(2))
    return Problem("Crossed Normal", table, "y ~ service + (1 | student) + (1 | teacher)")


def linear(rows: int, predictors: int) -> Problem:
    rng, names = np.random.default_rng(7), [f"x{index + 1}" for index in range(predictors)]
    x = rng.normal(size=(rows, predictors)) + rng.normal(size=(rows, 1)) / 2
    table = pd.DataFrame(x, columns=names).assign(y=rng.normal(1 + x @ rng.normal(size=predictors)))
    return Problem("Linear regression", table.round(4), f"y ~ {' + '.join(names)}")
