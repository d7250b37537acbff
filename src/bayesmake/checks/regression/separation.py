"""Do some terms predict outcomes perfectly, so that only the prior keeps them finite?

They do if the coefficients can move in a direction that suits some rows and goes against none.
That is a linear program (Konis, 2007).
"""

from collections.abc import Iterator

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.checks.regression.finding import Finding
from bayesmake.checks.regression.residuals import is_discrete
from bayesmake.data.sample import Sample
from bayesmake.models.regression.columns import CENSORING, RESPONSE, SIZE
from bayesmake.models.regression.model import Regression

CHECK = "separation"
ROWS_AT_ONCE, FIRST_ROWS, ADDED_ROWS = 2**14, 300, 100
TOLERANCE = 1e-6


def separation(model: Regression, values: Values) -> list[Finding]:
    if not (is_discrete(model) or CENSORING in model.rows.columns) or not len(model.slopes):
        return []
    program, terms = _Program(model), np.array(model.design.terms)[model.slopes]
    if not program.separates(np.ones(len(terms), bool)):
        return [Finding(CHECK, "terms", np.nan, "separation", status="ok")]
    # The terms with the least evidence are let go first, which leaves those that are needed.
    evidence = np.abs(values["b"].mean(axis=0)) / values["b"].std(axis=0)
    needed = list(dict.fromkeys(terms[np.argsort(-evidence)].tolist()))
    for term in needed[::-1]:
        rest = [it for it in needed if it != term]
        needed = rest if program.separates(np.isin(terms, rest)) else needed
    subject = " + ".join(needed) or "intercept"
    return [Finding.flagged(CHECK, subject, "separation", terms=needed)]


class _Program:
    """Rows join it only once a direction is found to go against them, so it stays small."""

    def __init__(self, model: Regression) -> None:
        self._model, basis = model, model.priors.basis
        self._means, self._units = basis.means, np.linalg.norm(basis.root, axis=0)
        self._units[self._units == 0] = 1
        self._categories = np.unique(model.rows[RESPONSE]) if model.spec.is_ordinal else np.empty(0)
        self._gain = sum(block.sum(axis=0) for block in self._all_constraints())
        self._held = self._constraints(model.rows.thinned(FIRST_ROWS))

    def _all_constraints(self) -> Iterator[Array]:
        return map(self._constraints, self._model.rows.blocks(ROWS_AT_ONCE))

    def _constraints(self, rows: Sample) -> Array:
        """A direction suits a row if its product with none of the row's constraints is negative."""
        model, y = self._model, rows[RESPONSE]
        x = (model.design.matrix(rows)[:, model.slopes] - self._means) / self._units
        if model.spec.is_ordinal:
            rank, last = np.searchsorted(self._categories, y), len(self._categories) - 1
            cuts = np.eye(last + 1, last)
            above, below = np.c_[x, -cuts[rank - 1]], np.c_[-x, cuts[rank]]
            return np.r_[above[rank > 0], below[rank < last]]
        x = np.c_[x, np.ones(len(x))] if model.design.has_intercept else x
        if CENSORING in rows.columns:
            return np.r_[x[rows[CENSORING] >= 0], -x[rows[CENSORING] <= 0]]
        most = rows.columns.get(SIZE, 1) if model.likelihood.support == "successes" else np.inf
        return np.r_[x[y > 0], -x[y < most]]

    def separates(self, slopes: Array) -> bool:
        """With these slopes free to move, besides the intercept or the cut points."""
        reach = np.append(slopes, np.ones(self._held.shape[1] - len(slopes)))
        while True:
            held, bounds = self._held, np.c_[-reach, reach]
            best = scipy.optimize.linprog(-self._gain, -held, np.zeros(len(held)), bounds=bounds)
            if not best.success or -best.fun < 1e3 * TOLERANCE:
                return False
            against = []
            for block in self._all_constraints():
                margins = block @ best.x
                worst = np.argsort(margins)[:ADDED_ROWS]
                against.append(block[worst[margins[worst] < -TOLERANCE]])
            self._held = np.vstack([held, *against])
            if len(self._held) == len(held):
                return True
