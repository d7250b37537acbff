"""comparisons.csv: which model predicts left-out rows best, by PSIS-LOO."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy
from arviz_stats.base import array_stats

from bayesmake.arrays import Array, count
from bayesmake.data.sample import Sample
from bayesmake.models.base import Unavailable
from bayesmake.numerals import counted, listing
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import keyed, stacked

EXACT_DRAWS = 4_000
LEAST_EFFECTIVE = 100
"""Unsmoothed weights worth fewer draws than this are as unreliable as a high Pareto k."""
COLUMNS = ["comparison", "analysis", "rank", "elpd_loo", "se", "p_loo", "elpd_diff", "se_diff"]
COLUMNS += ["max_pareto_k", "bad_pareto_k", "status", "message"]


@dataclass(frozen=True)
class _Model:
    fit: Fit
    index: int

    @property
    def rows(self) -> Sample:
        return self.fit.sample.group(self.index)

    @property
    def name(self) -> str:
        return f"{self.fit.case.settings['analysis']} ({self.fit.case.prior_name})"

    def row(self, comparison: str, **columns: Any) -> pd.DataFrame:
        analysis = self.fit.case.settings["analysis"]
        return keyed(self.fit, self.rows, comparison=comparison, analysis=analysis, **columns)


def compare(name: str, fits: list[Fit]) -> pd.DataFrame:
    """Compares fits of one sample size, group by group; a fit that failed is left out."""
    by_group: dict[str, list[_Model]] = {}
    for fit in fits:
        for index, label in enumerate(fit.sample.labels):
            by_group.setdefault(label, []).append(_Model(fit, index))
    is_split_alike = len({frozenset(fit.case.sample.labels) for fit in fits}) == 1
    parts = []
    for models in by_group.values():
        try:
            if not is_split_alike:
                raise Unavailable("The models were fitted to different groups of rows.")
            parts.extend(_ranked(name, models))
        except Unavailable as why:
            parts.extend(model.row(name, status="refused", message=str(why)) for model in models)
    return stacked(parts, COLUMNS).astype({"rank": "Int64", "bad_pareto_k": "Int64"})


def _refuse_unlike(first: _Model, other: _Model) -> None:
    def ask(model: _Model, question: str) -> Any:
        return getattr(model.fit.case.family, question)(model.fit.case.prior, model.rows)

    mine, theirs = ask(first, "responses"), ask(other, "responses")
    if all(values is not None for values in (*mine.values(), *theirs.values())):
        is_same = len(mine) == len(theirs) and all(
            map(np.array_equal, mine.values(), theirs.values())
        )
    elif mine.keys() == theirs.keys() and not any(
        m.fit.case.family.simulates for m in (first, other)
    ):
        # Both compute the response in the same words, so it is the same if their data are.
        mine, theirs = ask(first, "row_data"), ask(other, "row_data")
        shared = mine.keys() & theirs.keys()
        is_same = bool(shared) and all(np.array_equal(mine[name], theirs[name]) for name in shared)
    else:
        raise Unavailable(
            f"{first.name} scores {listing(list(mine))}, and {other.name} {listing(list(theirs))}. "
            "Write log_lik as the density of one data variable, such as lognormal_lpdf(y[i] | ...)."
        )
    if not is_same or first.rows.size != other.rows.size:
        raise Unavailable(f"{first.name} and {other.name} were fitted to different rows or values.")
    mine, theirs = ask(first, "measures"), ask(other, "measures")
    if mine != theirs:
        raise Unavailable(
            f"{first.name} scores each row by a {' and a '.join(mine)}, and {other.name} by a "
            f"{' and a '.join(theirs)}; these are not on one scale."
        )


def _pointwise(model: _Model) -> tuple[Array, Array, Array, float]:
    """Each row's elpd, Pareto k and effective parameters, and the k above which they mislead."""
    case, fitted = model.fit.case, model.fit.posterior(model.index, EXACT_DRAWS)
    found = []
    for block in case.family.log_likelihoods(case.prior, model.rows, fitted):
        if not np.isfinite(block).all():
            raise Unavailable(f"The log-likelihood of {model.name} is not always finite.")
        found.append(_leave_one_out(block))
    elpd, k, p = np.hstack(found)
    return elpd, k, p, min(1 - 1 / np.log10(count(fitted.draws)), 0.7)


def _leave_one_out(block: Array) -> Array:
    # Equal rows have equal scores.
    _, firsts, which = np.unique(block[:, :16], axis=0, return_index=True, return_inverse=True)
    if not np.array_equal(block[firsts][which], block):
        firsts = which = np.arange(len(block))
    distinct, size = block[firsts], block.shape[1]
    # A tail whose weights are largely tied has no Pareto shape, and is bounded, so needs none.
    tail = int(min(size / 5, 3 * np.sqrt(size)))
    lowest = np.partition(distinct, [0, 3 * tail // 4 - 1, tail], axis=1)
    has_tail = lowest[:, tail] - lowest[:, 3 * tail // 4 - 1] > 1e-12
    scores = np.empty((3, len(firsts)))
    if has_tail.any():
        scores[:, has_tail] = array_stats.loo(distinct[has_tail][:, None, :])
    plain = distinct[~has_tail]
    elpd = np.log(size) - scipy.special.logsumexp(-plain, axis=1)
    effective = 1 / np.sum(scipy.special.softmax(-plain, axis=1) ** 2, axis=1)
    fitted = scipy.special.logsumexp(plain, axis=1) - np.log(size)
    scores[:, ~has_tail] = elpd, np.where(effective >= LEAST_EFFECTIVE, 0, np.inf), fitted - elpd
    return scores[:, which]


def is_clearly_worse(gap: float, error: float) -> bool:
    return -gap > max(2 * error, 4)


def _ranked(name: str, models: list[_Model]) -> list[pd.DataFrame]:
    for other in models[1:]:
        _refuse_unlike(models[0], other)
    scored = sorted(((_pointwise(m), m) for m in models), key=lambda pair: -pair[0][0].sum())
    if len({len(scores[0]) for scores, _ in scored}) > 1:
        raise Unavailable("The models' log-likelihoods have different numbers of rows.")
    (best_elpd, *_), best = scored[0]
    parts = []
    for rank, ((elpd, k, p, limit), model) in enumerate(scored, 1):
        gap = elpd - best_elpd
        gap_error, bad = np.sqrt(len(gap) * gap.var()), int(np.sum(~(k <= limit)))
        if rank == 1:
            message = "Predicts best." if len(models) > 1 else "The others could not be fitted."
        elif is_clearly_worse(gap.sum(), gap_error):
            message = f"Predicts clearly worse than {best.name}."
        else:
            message = f"The data do not clearly separate it from {best.name}."
        if bad:
            message += (
                f" Its score is unreliable, and probably too kind: it is swayed by "
                f"{counted(bad, 'row')} (Pareto k above {limit:.2f})."
            )
        figures = {
            "elpd_loo": elpd.sum(),
            "se": np.sqrt(len(elpd) * elpd.var()),
            "p_loo": p.sum(),
            "elpd_diff": gap.sum(),
            "se_diff": gap_error,
            "max_pareto_k": k.max(),
            "bad_pareto_k": bad,
        }
        status = "flagged" if bad else "ok"
        parts.append(model.row(name, rank=rank, **figures, status=status, message=message))
    return parts
