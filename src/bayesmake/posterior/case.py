"""One model, one prior and one sample size: the thing that is fitted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bayesmake.data.sample import Sample
from bayesmake.errors import UserError
from bayesmake.models import load_family
from bayesmake.models.base import Family
from bayesmake.streams import Stream


@dataclass(frozen=True)
class Case:
    settings: dict[str, Any]
    """analysis, model, prior_name, prior, sample_size and seed, as the plan gives them."""
    all_rows: Sample

    @cached_property
    def family(self) -> Family:
        return load_family(self.settings["model"])

    @cached_property
    def prior(self) -> Any:
        values = self.settings["prior"]
        return None if values is None else self.family.Prior.model_validate(values)

    @property
    def prior_name(self) -> str:
        return str(self.settings["prior_name"])

    @property
    def sample_size(self) -> str:
        return str(self.settings["sample_size"])

    @cached_property
    def sample(self) -> Sample:
        most = self.all_rows.counts.max()
        if self.sample_size != "all" and int(self.sample_size) > most:
            holder = "the largest group" if self.all_rows.has_groups else "the data"
            raise UserError(
                f"sample_sizes: {self.sample_size} rows were asked for, but {holder} has only "
                f"{most} usable ones. Use a smaller number, or 'all'."
            )
        return self.all_rows.first(self.sample_size)

    @cached_property
    def obstacles(self) -> list[str]:
        """Why each group cannot be fitted, or "". It is an error if none can."""
        found = self.family.obstacles(self.prior, self.sample)
        if all(found):
            everywhere = "No group can be fitted. " if self.sample.has_groups else ""
            raise UserError(f"{everywhere}{found[0]}")
        return found

    def stream(self, purpose: str, label: str) -> Stream:
        names = (self.settings[key] for key in ("seed", "analysis", "prior_name", "sample_size"))
        return Stream((*names, purpose, label))
