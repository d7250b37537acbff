"""A prior or a posterior of every group, whichever way it was computed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from bayesmake.arrays import Values
from bayesmake.draws import Draws
from bayesmake.models.closed_form import ClosedForm
from bayesmake.posterior.archive import Chains, loaded, open_chains, read_chains
from bayesmake.remarks import Remark
from bayesmake.streams import Stream


@dataclass(frozen=True)
class Outcome:
    """How one group fared."""

    status: Literal["ok", "failed", "skipped"] = "ok"
    remarks: list[Remark] = field(default_factory=list)
    """Why it failed or was skipped."""
    attempts: list[dict[str, Any]] = field(default_factory=list)
    """Stan's settings, figures and `problems` each time."""
    cmdstan: str | None = None
    chains: str | None = None
    """Their file in the store, from the study's folder."""

    def record(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value}

    @classmethod
    def of(cls, record: dict[str, Any]) -> Self:
        known = {key: record[key] for key in cls.__dataclass_fields__ if key in record}
        known["remarks"] = [Remark(*it) for it in record.get("remarks", [])]
        return cls(**known)


class Distribution(ABC):
    @abstractmethod
    def draws(self, label: str) -> Draws | None:
        """One group's, if it has any."""

    def with_size(self, size: int) -> Self:
        """Giving this many draws, if it makes them on demand."""
        return self

    def names(self, label: str) -> list[str]:
        """Of the group's elements, at less cost than its draws."""
        draws = self.with_size(1).draws(label)
        return list(draws.elements) if draws else []

    def convergence(self, label: str) -> Values:
        return {}

    def why_absent(self, label: str) -> list[Remark]:
        return []


@dataclass(frozen=True)
class Exact(Distribution):
    form: ClosedForm
    positions: dict[str, int]
    """Of each group's label, in the form's arrays."""
    streams: Callable[[str], Stream]
    size: int = 4_000

    def of_group(self, label: str) -> ClosedForm:
        return self.form.select([self.positions[label]])

    def draws(self, label: str) -> Draws:
        form = self.of_group(label)
        return Draws.independent(form.draw(self.streams(label).rng(), self.size), form.labels())

    def with_size(self, size: int) -> Self:
        return replace(self, size=size)


@dataclass(frozen=True)
class Sampled(Distribution):
    outcomes: dict[str, Outcome]
    study: Path = Path()

    def chains(self, label: str) -> Chains | None:
        """Whether or not they passed the gate."""
        file = self.outcomes[label].chains
        return read_chains(self.study / file) if file else None

    def draws(self, label: str) -> Draws | None:
        return read_chains(file).draws if (file := self._sound_file(label)) else None

    def names(self, label: str) -> list[str]:
        file = self._sound_file(label)
        return [name for name, *_ in open_chains(file).draws.places()] if file else []

    def convergence(self, label: str) -> Values:
        return loaded(open_chains(file).convergence) if (file := self._sound_file(label)) else {}

    def _sound_file(self, label: str) -> Path | None:
        outcome = self.outcomes[label]
        return self.study / outcome.chains if outcome.chains and outcome.status == "ok" else None

    def why_absent(self, label: str) -> list[Remark]:
        return self.outcomes[label].remarks


@dataclass(frozen=True)
class Absent(Distribution):
    why: Remark

    def draws(self, label: str) -> None:
        return None

    def why_absent(self, label: str) -> list[Remark]:
        return [self.why]
