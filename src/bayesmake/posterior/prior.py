"""A case's prior: in closed form, drawn directly, or sampled by Stan and listed in prior.json."""

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from bayesmake.draws import Draws
from bayesmake.models.abilities import HasClosedForm, PriorRunsOnStan, Simulates
from bayesmake.models.base import Model
from bayesmake.models.conjugate import Conjugate
from bayesmake.posterior.case import Case
from bayesmake.posterior.distributions import Absent, Distribution, Exact, Outcome, Sampled
from bayesmake.remarks import remark


@dataclass(frozen=True)
class Simulated(Distribution):
    """Drawing again from the same stream is quicker than reading the draws back."""

    case: Case
    size: int

    def draws(self, label: str) -> Draws:
        model = self.case.model.group(self.case.sample.positions[label])
        assert isinstance(model, Simulates)
        values = model.draw_prior(self.case.stream("prior", label).rng(), self.size)
        return Draws.independent(values, model.labels())

    def with_size(self, size: int) -> Self:
        return replace(self, size=size)


def save_prior(path: Path, size: int, outcomes: dict[str, Outcome]) -> None:
    groups = {label: outcome.record() for label, outcome in outcomes.items()}
    path.write_text(json.dumps({"draws": size, "groups": groups}))


def load_prior(case: Case, model: Model[Any], path: Path | None) -> Distribution:
    """Of the groups in `model`. A closed form needs no file."""
    if isinstance(model, Conjugate):
        if not (form := model.closed_prior()).is_proper():
            return Absent(remark("improper prior"))
        return Exact(form, model.rows.positions, partial(case.stream, "prior"))
    if isinstance(model, HasClosedForm):
        return Absent(remark("improper prior"))
    assert path
    record = json.loads(path.read_bytes())
    if isinstance(model, Simulates):
        return Simulated(case, record["draws"])
    if isinstance(model, PriorRunsOnStan):
        return Sampled({label: Outcome.of(it) for label, it in record["groups"].items()})
    return Absent(remark("program lacks", name="prior_only"))
