"""comparisons.csv: which model predicts left-out rows best, by PSIS-LOO."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.arrays import Array
from bayesmake.maths.psis import leave_one_out
from bayesmake.models.abilities import Pointwise
from bayesmake.models.binomial import Binomial
from bayesmake.models.own_program import OwnStan
from bayesmake.models.regression.columns import CENSORING, LINE, SIZE
from bayesmake.models.regression.model import Regression
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import keyed, stacked
from bayesmake.remarks import remark

EXACT_DRAWS = 4_000
COLUMNS = ["comparison", "analysis", "rank", "elpd_loo", "se", "p_loo", "elpd_diff", "se_diff"]
COLUMNS += ["max_pareto_k", "bad_pareto_k", "status", "message"]


class _Refusal(Exception):
    def __init__(self, kind: str, **facts: Any) -> None:
        self.remarks = [remark(kind, **facts)]


@dataclass(frozen=True)
class _Entrant:
    fit: Fit
    model: Any

    @property
    def name(self) -> str:
        return f"{self.fit.case.analysis} ({self.fit.case.prior_name})"

    def row(self, comparison: str, **columns: Any) -> pd.DataFrame:
        about = {"comparison": comparison, "analysis": self.fit.case.analysis}
        return keyed(self.fit, self.model.rows, **about, **columns)


def compare(name: str, fits: list[Fit]) -> pd.DataFrame:
    """Compares fits of one sample size, group by group; a fit that failed is left out."""
    by_group: dict[str, list[_Entrant]] = {}
    for fit in fits:
        for model in fit.model.groups():
            by_group.setdefault(model.label, []).append(_Entrant(fit, model))
    is_split_alike = len({frozenset(fit.case.sample.labels) for fit in fits}) == 1
    parts = []
    for entrants in by_group.values():
        try:
            if not is_split_alike:
                raise _Refusal("different groups")
            if not all(isinstance(entrant.model, Pointwise) for entrant in entrants):
                raise _Refusal("program lacks", name="log_lik")
            parts.extend(_ranked(name, entrants))
        except _Refusal as why:
            parts.extend(it.row(name, status="refused", reason=[why.remarks]) for it in entrants)
    table = stacked(parts, [*COLUMNS[:-1], "reason", "best", "rivals", "k_limit"])
    return table.astype({"rank": "Int64", "bad_pareto_k": "Int64"})


def _refuse_unlike(first: _Entrant, other: _Entrant) -> None:
    pair, names = (first.model, other.model), {"first": first.name, "other": other.name}
    mine, theirs = (model.scored() for model in pair)
    if all(values is not None for values in (*mine.values(), *theirs.values())):
        is_same = len(mine) == len(theirs)
        is_same &= all(map(np.array_equal, mine.values(), theirs.values()))
    elif mine.keys() == theirs.keys() and all(isinstance(model, OwnStan) for model in pair):
        # Both compute the response in the same words, so it is the same if their data are.
        mine, theirs = (model.from_file() for model in pair)
        shared = mine.keys() & theirs.keys()
        is_same = bool(shared) and all(np.array_equal(mine[name], theirs[name]) for name in shared)
    else:
        raise _Refusal("unknown response", **names, mine=list(mine), theirs=list(theirs))
    if not is_same and any(map(_is_transformed, pair)):
        responses = [model.spec.responses() or ["y"] for model in pair]
        if responses[0] != responses[1]:
            raise _Refusal("different responses", **names, mine=responses[0], theirs=responses[1])
    if not is_same or first.model.rows.size != other.model.rows.size or _lines_differ(*pair):
        raise _Refusal("different values", **names)
    if not np.array_equal(_censoring(first.model), _censoring(other.model)):
        raise _Refusal("different censoring", **names)
    trials = [it for it in map(_trials, pair) if it is not None]
    if len(trials) == 2 and not np.array_equal(trials[0], trials[1]):
        raise _Refusal("different trials", **names)
    mine, theirs = (model.measures() for model in pair)
    if mine != theirs:
        raise _Refusal("different measures", **names, mine=mine, theirs=theirs)


def _is_transformed(model: Any) -> bool:
    return isinstance(model, Regression) and model.spec.parsed.left.kind not in ("column", "factor")


def _lines_differ(first: Any, other: Any) -> bool:
    """Different rows of one file may hold the same responses, above all those of 0 or 1."""
    mine, theirs = first.rows, other.rows
    if LINE not in mine.columns or LINE not in theirs.columns:
        return False
    return mine.origin.sha256 == theirs.origin.sha256 and not np.array_equal(
        mine[LINE], theirs[LINE]
    )


def _censoring(model: Any) -> Array:
    return np.asarray(model.rows.columns.get(CENSORING, np.zeros(model.rows.size)))


def _trials(model: Any) -> Array | None:
    if isinstance(model, Regression) and model.likelihood.support == "successes":
        return model.rows.columns.get(SIZE, np.ones(model.rows.size))
    return model.trials if isinstance(model, Binomial) else None


def _pointwise(entrant: _Entrant) -> tuple[Array, Array, Array, float]:
    """Each row's elpd, Pareto k and effective parameters, and the k above which they mislead."""
    draws, found = entrant.fit.draws(entrant.model.label, EXACT_DRAWS), []
    for block in entrant.model.log_likelihoods(draws):
        if not np.isfinite(block).all():
            raise _Refusal("log-likelihood not finite", model=entrant.name)
        found.append(_leave_one_out(block))
    if not found:
        raise _Refusal("no rows", model=entrant.name)
    elpd, k, p = np.hstack(found)
    return elpd, k, p, min(1 - 1 / np.log10(draws.size), 0.7)


def _leave_one_out(block: Array) -> Array:
    # Equal rows have equal scores.
    _, firsts, which = np.unique(block[:, :16], axis=0, return_index=True, return_inverse=True)
    if not np.array_equal(block[firsts][which], block):
        firsts = which = np.arange(len(block))
    return leave_one_out(block[firsts])[:, which]


def is_clearly_worse(gap: float, error: float) -> bool:
    return -gap > max(2 * error, 4)


def _ranked(name: str, models: list[_Entrant]) -> list[pd.DataFrame]:
    for other in models[1:]:
        _refuse_unlike(models[0], other)
    scored = sorted(((_pointwise(m), m) for m in models), key=lambda pair: -pair[0][0].sum())
    if len({len(scores[0]) for scores, _ in scored}) > 1:
        raise _Refusal("different lengths")
    (best_elpd, *_), best = scored[0]
    parts = []
    for rank, ((elpd, k, p, limit), model) in enumerate(scored, 1):
        gap = elpd - best_elpd
        gap_error, bad = np.sqrt(len(gap) * gap.var()), int(np.sum(~(k <= limit)))
        figures = {
            "elpd_loo": elpd.sum(),
            "se": np.sqrt(len(elpd) * elpd.var()),
            "p_loo": p.sum(),
            "elpd_diff": gap.sum(),
            "se_diff": gap_error,
            "max_pareto_k": k.max(),
            "bad_pareto_k": bad,
        }
        details = {"best": best.name, "rivals": len(models) - 1, "k_limit": limit}
        status = "flagged" if bad else "ok"
        parts.append(model.row(name, rank=rank, **figures, status=status, **details))
    return parts
