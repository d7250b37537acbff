"""A finished fit of either engine, as later stages see it, and fit.json, which describes it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from bayesmake.data.sample import Sample
from bayesmake.models.base import Posterior
from bayesmake.models.conjugate import Belief, ConjugateFamily
from bayesmake.posterior.archive import Archive
from bayesmake.posterior.case import Case

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Fit:
    case: Case
    engine: str
    outcomes: list[dict[str, Any]]
    """For each group: its status ("ok", "failed" or "skipped"), the reason, Stan's attempts."""
    closed_form: Belief | None = None
    """Of the groups that are "ok", if the engine is exact."""
    chains: tuple[Path, ...] = ()

    @cached_property
    def sample(self) -> Sample:
        """The groups that have estimates."""
        return self.case.sample.only(np.array([o["status"] == "ok" for o in self.outcomes]))

    @cached_property
    def closed_prior(self) -> Belief | None:
        """The prior of `sample`'s groups, if it has a closed form; whatever the engine."""
        if not isinstance(self.case.family, ConjugateFamily):
            return None
        belief: Belief = self.case.family.believe(self.case.prior, self.sample)
        return belief

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.chains)

    @cached_property
    def parameters(self) -> list[str]:
        return list(self.case.family.terms()) or self.archive.parameters(self.sample.labels)

    @property
    def headline_parameters(self) -> list[str]:
        """For a user's own program, its first few single numbers."""
        marked = [name for name, term in self.case.family.terms().items() if term.headline]
        return marked or ([p for p in self.parameters if "[" not in p] or self.parameters)[:3]

    def prior_among(self, archives: list[Path]) -> Archive:
        """The sampled prior, given the files of all the analysis's priors."""
        folders = (self.case.prior_name, f"n-{self.case.sample_size}")
        return Archive(path for path in archives if path.parts[-3:-1] == folders)

    def posterior(self, index: int, size: int) -> Posterior:
        """The draws of one of `sample`'s groups; `size` is how many, if the fit is exact."""
        label = self.sample.labels[index]
        if self.closed_form is None:
            entry = self.archive[label]
            return Posterior(entry.draws, entry.extras)
        draws = self.closed_form.select(index).draw(self.case.stream("exact", label).rng(), size)
        return Posterior({name: values[None] for name, values in draws.items()}, {})

    def groups(self, size: int) -> Iterator[tuple[Sample, Posterior]]:
        return ((rows, self.posterior(i, size)) for i, rows in enumerate(self.sample.groups()))

    def save(self, path: Path) -> None:
        form = vars(self.closed_form) if self.closed_form else {}
        record = {
            "format_version": FORMAT_VERSION,
            "settings": self.case.settings,
            "engine": self.engine,
            "groups": dict(zip(self.case.sample.labels, self.outcomes, strict=True)),
            "closed_form": {name: values.tolist() for name, values in form.items()},
            "chains": [chains.name for chains in self.chains],
        }
        path.write_text(json.dumps(_without_nan(record), ensure_ascii=False), "utf-8")

    @classmethod
    def load(cls, path: Path, all_rows: Sample) -> Self:
        record = json.loads(path.read_bytes())
        case, form = Case(record["settings"], all_rows), None
        if record["closed_form"] and isinstance(case.family, ConjugateFamily):
            form = case.family.Form(**{k: np.array(v) for k, v in record["closed_form"].items()})
        chains = tuple(path.parent / "chains" / name for name in record["chains"])
        return cls(case, record["engine"], list(record["groups"].values()), form, chains)


def load_fits(paths: list[Path], rows: Path) -> list[Fit]:
    all_rows = Sample.load(rows)
    return [Fit.load(path, all_rows) for path in paths]


def leading(fits: list[Fit]) -> list[Fit]:
    """The fits of the first engine, the one that answers first: first prior, most rows."""
    priors = list(dict.fromkeys(fit.case.prior_name for fit in fits))
    of_engine = [fit for fit in fits if fit.engine == fits[0].engine]
    return sorted(of_engine, key=lambda f: (-f.case.sample.size, priors.index(f.case.prior_name)))


def distinguish(fit: Fit, among: list[Fit]) -> str:
    """The fit's name, made of whatever tells it from the others."""

    def names(of: Fit) -> tuple[str, str, str]:
        size = of.case.sample_size
        return of.case.prior_name, "all rows" if size == "all" else f"n = {size}", of.engine

    everyone = zip(*map(names, among), strict=True)
    return ", ".join(n for n, all_ in zip(names(fit), everyone, strict=True) if len(set(all_)) > 1)


def _without_nan(value: Any) -> Any:
    """JSON has no NaN; null stands for it."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
