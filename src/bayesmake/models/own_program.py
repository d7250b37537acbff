"""A user's own Stan program with its data. Optional names give it abilities, as in brms."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesmake.arrays import Array, Values
from bayesmake.data.origin import ProgramData
from bayesmake.data.sample import label_column
from bayesmake.draws import Draws
from bayesmake.models.abilities import Replicates
from bayesmake.models.base import Model
from bayesmake.models.stan_problem import StanProblem
from bayesmake.remarks import Remark, remark

if TYPE_CHECKING:
    from bayesmake.models.own_stan import OwnStanSpec  # noqa: F401

BLOCK = 256


class OwnStan(Model["OwnStanSpec"]):
    @property
    def program(self) -> ProgramData:
        assert self.rows.program
        return self.rows.program

    @cached_property
    def data(self) -> dict[str, Any]:
        return self.spec.stan_data(self.rows, dict(self.prior or {}))

    def equations(self) -> list[str]:
        values = (self.spec.constants | dict(self.prior or {})).items()
        return [f"{name} = {value}".replace("'", "") for name, value in values] + [
            f"Indices of '{column}': " + ", ".join(f"{i} = {it}" for i, it in enumerate(labels, 1))
            for column, labels in self.rows.levels.items()
        ]

    def remarks(self) -> list[Remark]:
        found = []
        for column, labels in self.rows.levels.items():
            seen = np.bincount(self.rows[label_column(column)], minlength=len(labels))
            if absent := {labels[code]: code + 1 for code in np.flatnonzero(seen == 0).tolist()}:
                found.append(remark("absent levels", column=column, indices=absent))
        return found

    def has_stated_prior(self, parameters: Iterable[str]) -> bool:
        return True

    def observed(self) -> Values:
        return {"y": self._flat("y")} if "y" in self.data else {}

    def _flat(self, name: str) -> Array:
        # Stan writes arrays with the first index running fastest.
        return np.asarray(self.data[name], float).ravel(order="F")

    def from_file(self) -> dict[str, Any]:
        """The arrays that the data file fills."""
        given = {*self.spec.constants, *self.program.set_by_priors}
        return {k: v for k, v in self.data.items() if k not in given and np.ndim(v)}

    def stan_problem(self) -> StanProblem:
        return StanProblem(self.data, pointwise=("y_rep", "log_lik", "lprior"))


class _WithPriorOnly(OwnStan):
    def prior_problem(self) -> StanProblem:
        return replace(self.stan_problem(), data=self.data | {"prior_only": 1})


class _WithYRep(OwnStan):
    def replicates(
        self, draws: Draws, rng: np.random.Generator, size: int
    ) -> dict[str, Replicates]:
        observed, simulated = self.observed().get("y"), draws.pointwise.get("y_rep")
        if observed is None or simulated is None or simulated.shape[1] != len(observed):
            return {}
        return {"y": Replicates(observed, simulated)}


class _WithLprior(OwnStan):
    def log_densities(self, draws: Draws) -> Values:
        found = {}
        for term, name in (("prior", "lprior"), ("likelihood", "log_lik")):
            if (stored := draws.pointwise.get(name)) is not None:
                blocks = (stored[start : start + 64] for start in range(0, len(stored), 64))
                found[term] = np.concatenate([block.sum(axis=1) for block in blocks])
        return {"prior": np.zeros(draws.size)} | found


class _WithLogLik(OwnStan):
    @property
    def _statements(self) -> str:
        source = "\n".join(self.program.files.values())
        code = re.sub(r"//[^\n]*|/\*.*?\*/", "", source, flags=re.DOTALL)
        return ";".join(re.findall(r"\blog_lik\b[^;]*=[^;]*", code))

    def log_likelihoods(self, draws: Draws) -> Iterator[Array]:
        stored = draws.pointwise.get("log_lik", np.empty((draws.size, 0)))
        return (stored[:, start : start + BLOCK].T for start in range(0, stored.shape[1], BLOCK))

    def scored(self) -> dict[str, Array | None]:
        variates = re.findall(r"_lp[dm]f\(([^|;]*)\|", "".join(self._statements.split()))
        names = sorted({re.sub(r"^(\w+)\[.*\]$", r"\1", variate) for variate in variates})
        return {name: self._flat(name) if name in self.data else None for name in names or ["y"]}

    def measures(self) -> list[str]:
        if len(kinds := set(re.findall(r"_l(pdf|pmf)\b", self._statements))) == 1:
            return ["probability" if kinds == {"pmf"} else "density"]
        kind = self.program.inputs.get("y", {}).get("type", "")
        return [{"int": "probability", "real": "density"}.get(kind, "measure of its own")]


ABILITIES = {
    "prior_only": _WithPriorOnly,
    "y_rep": _WithYRep,
    "lprior": _WithLprior,
    "log_lik": _WithLogLik,
}


@cache
def model_with(names: tuple[str, ...]) -> type[OwnStan]:
    return type("OwnStan", (*(ABILITIES[name] for name in names), OwnStan), {})
