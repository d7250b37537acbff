"""Simulated tables for the search for summary rows: ordinary ones, and the same with summaries."""

import numpy as np

SIZES = [3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 120]
MEASURES = {
    "normal": lambda rng, n: rng.normal(50, rng.choice([1, 10]), n).round(rng.integers(0, 4)),
    "skewed": lambda rng, n: rng.lognormal(2, rng.choice([0.5, 1, 2]), n).round(rng.integers(0, 3)),
    "signed": lambda rng, n: rng.normal(0, 3, n).round(rng.integers(1, 3)),
    "counts": lambda rng, n: rng.poisson(rng.choice([0.5, 2, 5, 40]), n),
    "clumped": lambda rng, n: rng.negative_binomial(0.5, 0.05, n),
    "likert": lambda rng, n: rng.integers(1, 6, n),
    "binary": lambda rng, n: rng.binomial(1, rng.choice([0.1, 0.5]), n),
    "tens": lambda rng, n: 10 * rng.integers(1, 12, n),
    "doubling": lambda rng, n: np.r_[1, 2.0 ** np.arange(n - 1)][:: rng.choice([1, -1])],
    "ids": lambda rng, n: np.arange(1, n + 1),
}
LABELS = {
    "none": None,
    "counter": lambda rng, n: [str(i + 1) for i in range(n)],
    "numbered": lambda rng, n: [f"s{i + 1}" for i in range(n)],
    "names": lambda rng, n: ["".join(rng.choice(list("aeioklmnrst"), 6)) for _ in range(n)],
    "groups": lambda rng, n: sorted(rng.choice(["north", "south", "east"], n)),
}
# No word here is known to the reader.
SUMMARIES = {
    "total": ("Yhteensä", [np.sum]),
    "total first": ("Всего", [np.sum]),
    "mean": ("Keskiarvo", [np.mean]),
    "mean and sd": ("Átlag", [np.mean, lambda values: np.std(values, ddof=1)]),
    "subtotals": ("Razem", [np.sum]),
}


def simulated_table(rng, measure, label, size, summary=None):
    """CSV text whose first column of numbers is y. Some cells are empty, as in real tables."""
    columns = [MEASURES[measure](rng, size).astype(float) for _ in range(rng.choice([1, 1, 2, 5]))]
    names = LABELS[label] and LABELS[label](rng, size)
    rows = [[f"{column[row]:.12g}" for column in columns] for row in range(size)]
    for row, cells in enumerate(rows):
        if len(columns) > 1 and rng.random() < 0.05:
            cells[-1], columns[-1][row] = "", np.nan
        if names:
            cells.insert(0, names[row] if summary or rng.random() > 0.01 else "")

    def summaries(part):
        word, statistics = SUMMARIES[summary]
        known = [column[part][~np.isnan(column[part])] for column in columns]
        digits = 3 if summary.endswith(("total", "first", "totals")) else rng.choice([2, 3, 9])
        return [
            [word + "x" * index] * bool(names)
            + [f"{round(statistic(it), digits):.12g}" if len(it) > 1 else "" for it in known]
            for index, statistic in enumerate(statistics)
        ]

    if summary == "subtotals":
        parts = [slice(0, size // 2), slice(size // 2, size)]
        rows = [row for part in parts for row in rows[part] + summaries(part)]
    elif summary == "total first":
        rows = summaries(slice(None)) + rows
    elif summary:
        rows += summaries(slice(None))
    header = ["id"] * bool(names) + ["y", "a", "b", "c", "d"][: len(columns)]
    return "".join(",".join(row) + "\n" for row in [header, *rows])
