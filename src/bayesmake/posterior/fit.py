"""A finished fit of any engine, as later stages see it, and fit.json, which describes it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.models.abilities import HasClosedForm
from bayesmake.models.base import Model
from bayesmake.models.closed_form import ClosedForm
from bayesmake.posterior.case import Case
from bayesmake.posterior.distributions import Distribution, Exact, Outcome, Sampled
from bayesmake.posterior.prior import load_prior
from bayesmake.remarks import Remark

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Fit:
    case: Case
    engine: str
    outcomes: dict[str, Outcome]
    """By the group's label."""
    posterior: Distribution

    @classmethod
    def exact(cls, case: Case, outcomes: dict[str, Outcome], form: ClosedForm) -> Self:
        labels = [label for label, outcome in outcomes.items() if outcome.status == "ok"]
        positions = {label: position for position, label in enumerate(labels)}
        return cls(case, "exact", outcomes, Exact(form, positions, partial(case.stream, "exact")))

    @classmethod
    def sampled(cls, case: Case, outcomes: dict[str, Outcome], study: Path = Path()) -> Self:
        return cls(case, "stan", outcomes, Sampled(outcomes, study))

    @cached_property
    def model(self) -> Model[Any]:
        """Of the groups that have estimates."""
        is_ok = [self.outcomes[label].status == "ok" for label in self.case.sample.labels]
        return self.case.model.with_rows(self.case.sample.only(np.array(is_ok)))

    @property
    def sample(self) -> Sample:
        return self.model.rows

    @cached_property
    def parameters(self) -> list[str]:
        """Groups of a user's own program may differ in the lengths of their vectors."""
        each = (name for label in self.sample.labels for name in self.posterior.names(label))
        return list(self.case.spec.parameters() or dict.fromkeys(each))

    @property
    def headline_parameters(self) -> list[str]:
        """For a user's own program, its first few single numbers."""
        marked = [name for name, it in self.model.parameters().items() if it.headline]
        return marked or ([p for p in self.parameters if "[" not in p] or self.parameters)[:3]

    def draws(self, label: str, size: int = 4_000) -> Draws:
        """Of a group that has estimates."""
        found = self.posterior.with_size(size).draws(label)
        assert found
        return found

    def groups(self, size: int = 4_000) -> Iterator[tuple[Model[Any], Draws]]:
        return ((model, self.draws(model.label, size)) for model in self.model.groups())

    def prior(self, files: list[Path]) -> Distribution:
        """`files` may hold the prior.json of the analysis's other cases too."""
        folders = (self.case.prior_name, f"n-{self.case.sample_size}")
        mine = next((path for path in files if path.parts[-3:-1] == folders), None)
        return load_prior(self.case, self.model, mine)

    def save(self, path: Path, describe: Callable[[list[Remark]], str]) -> None:
        form = self.posterior.form.arrays() if isinstance(self.posterior, Exact) else {}
        record = {
            "format_version": FORMAT_VERSION,
            "settings": self.case.settings,
            "engine": self.engine,
            "groups": {
                label: outcome.record() | {"reason": describe(outcome.remarks)}
                for label, outcome in self.outcomes.items()
            },
            "closed_form": {name: values.tolist() for name, values in form.items()},
        }
        path.write_text(json.dumps(record, ensure_ascii=False), "utf-8")

    @classmethod
    def load(cls, path: Path, all_rows: Sample, study: Path = Path()) -> Self:
        record = json.loads(path.read_bytes())
        case = Case.of(record["settings"], all_rows)
        outcomes = {label: Outcome.of(group) for label, group in record["groups"].items()}
        if record["engine"] != "exact":
            return cls.sampled(case, outcomes, study)
        assert isinstance(case.model, HasClosedForm)
        fields = {name: np.array(values) for name, values in record["closed_form"].items()}
        return cls.exact(case, outcomes, case.model.closed_form(fields))


def load_fits(paths: list[Path], rows: Path) -> list[Fit]:
    all_rows = Sample.load(rows)
    return [Fit.load(path, all_rows) for path in paths]
