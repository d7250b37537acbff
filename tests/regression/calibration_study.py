"""Calibrates every family, correlated slopes and crossed terms: calibration_study.py DIR [N]."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.study import Study, table

LINE = {"intercept": {"mean": 1, "sd": 1}, "b": {"sd": 0.5}}
SIGMA = {"sigma": {"df": 10, "scale": 1}}
SHAPE = {"shape": {"shape": 4, "rate": 1}}
GROUPS = {"sd": {"df": 10, "scale": 1}}
MODELS = {
    "normal": ("amount ~ x + arm", {}, "default"),
    "student_t": ("amount ~ x + arm", {}, "default"),
    "lognormal": ("amount ~ x + arm", {}, LINE | SIGMA),
    "gamma": ("amount ~ x + arm", {}, LINE | SHAPE),
    "weibull": ("amount ~ x + arm", {}, LINE | SHAPE),
    "binomial": ("count ~ x + arm", {"trials": "size"}, LINE),
    "poisson": ("count ~ x + arm", {"exposure": "size"}, LINE),
    "negative_binomial": ("count ~ x + arm", {}, LINE | SHAPE),
    "ordinal": ("grade ~ x + arm", {}, {"b": {"sd": 1}, "cut": {"sd": 1.5}}),
    "slopes": ("amount ~ x + (x | site)", {"family": "normal"}, "default"),
    "crossed": (
        "count ~ x + (1 | site) + (1 | rater)",
        {"family": "binomial", "trials": "size"},
        LINE | GROUPS,
    ),
}


def study_of(folder, replicates, names=MODELS):
    rng, rows = np.random.default_rng(1), np.arange(64)
    columns = {"x": rng.normal(1, 1, 64).round(2), "arm": rng.choice(["a", "b"], 64)}
    columns |= {"amount": rng.gamma(4, 1, 64).round(3), "grade": rng.integers(1, 5, 64)}
    columns |= {"size": (size := rng.integers(2, 9, 64)), "count": rng.binomial(size, 0.5)}
    analyses = {}
    for name in names:
        formula, keys, prior = MODELS[name]
        prior = LINE | SIGMA if name == "normal" else prior  # Its default is improper.
        analyses[name] = {"data": "rows.csv", "formula": formula, "family": name, **keys}
        analyses[name] |= {"priors": {"p": prior}, "calibration": {"replicates": replicates}}
    text = table(**columns, site=rows // 8, rater=rows % 8)
    study = Study(folder).write("rows.csv", text).configure(analyses)
    return study.run(*(f"results/{name}/calibration.csv" for name in names))


if __name__ == "__main__":
    results = study_of(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1000).results
    for name in MODELS:
        found = pd.read_csv(results / name / "calibration.csv")
        low, high = found["coverage"].agg(["min", "max"])
        print(f"{name}: {low:.1%} to {high:.1%}, {found['failed'].max()} failed,", *found["status"])
