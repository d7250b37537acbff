"""Seeded tables, and the settings of the totals model that every side fits."""

import numpy as np
import pandas as pd

NORMAL = {"model": "normal", "column": "y"}
TOTAL_MEAN = 96
GARDEN = {"cranes": {"heads": 1, "feet": 2}, "turtles": {"heads": 1, "feet": 4}}
PRIOR = {
    "total": {"mean": TOTAL_MEAN, "sd": 10},
    "sigma": {"df": 3, "scale": 10},
    "nu": {"shape": 2, "rate": 0.1, "min": 2},
}


def totals(rows: int, whole: bool = True, **expected: float) -> pd.DataFrame:
    """Miscounts of each expected total; by default, of 56 cranes and 40 turtles."""
    rng, expected = np.random.default_rng(1), expected or {"heads": 96, "feet": 272}
    noisy = {
        name: mean + mean**0.5 / 4 * rng.standard_t(6, rows) for name, mean in expected.items()
    }
    return pd.DataFrame(noisy).round().astype(int) if whole else pd.DataFrame(noisy)


def measurements(rows: int) -> pd.DataFrame:
    return pd.DataFrame({"y": np.random.default_rng(2).normal(30, 7, rows).round(3)})


def events(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(3)
    trials = rng.integers(5, 50, rows)
    return pd.DataFrame({"trials": trials, "events": rng.binomial(trials, 0.3)})


def regression(rows: int, sites: int) -> pd.DataFrame:
    rng, site = np.random.default_rng(4), np.arange(rows) % sites
    x = rng.normal(size=rows)
    y = rng.normal(1, 1, sites)[site] + x / 2 + rng.normal(size=rows)
    return pd.DataFrame({"site": [f"s{index:05}" for index in site], "x": x, "y": y})


def grouped(table: pd.DataFrame, groups: int) -> pd.DataFrame:
    return table.assign(group=np.arange(len(table)) % groups)
