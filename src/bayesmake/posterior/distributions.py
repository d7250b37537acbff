"""A prior or a posterior of every group, whichever way it was computed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from bayesmake.arrays import Values
from bayesmake.draws import Draws
from bayesmake.models.conjugate import ClosedForm
from bayesmake.posterior.archive import Chains, read_chains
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
    def draws(self, label: str, size: int) -> Draws | None:
        """One group's, if it has any. `size` is how many, unless a sampler has fixed that."""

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

    def of_group(self, label: str) -> ClosedForm:
        return self.form.select([self.positions[label]])

    def draws(self, label: str, size: int) -> Draws:
        return Draws.independent(self.of_group(label).draw(self.streams(label).rng(), size))


@dataclass(frozen=True)
class Sampled(Distribution):
    outcomes: dict[str, Outcome]
    study: Path = Path()

    def chains(self, label: str) -> Chains | None:
        """Whether or not they passed the gate."""
        file = self.outcomes[label].chains
        return read_chains(self.study / file) if file else None

    def draws(self, label: str, size: int = 0) -> Draws | None:
        chains = self.chains(label) if self.outcomes[label].status == "ok" else None
        return chains.draws if chains else None

    def convergence(self, label: str) -> Values:
        return chains.convergence if (chains := self.chains(label)) else {}

    def why_absent(self, label: str) -> list[Remark]:
        return self.outcomes[label].remarks


@dataclass(frozen=True)
class Absent(Distribution):
    why: Remark

    def draws(self, label: str, size: int) -> None:
        return None

    def why_absent(self, label: str) -> list[Remark]:
        return [self.why]
