"""One model, one prior and one sample size: the thing that is fitted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesmake.data.sample import Sample
from bayesmake.errors import UserError
from bayesmake.models import load_spec
from bayesmake.models.base import Model, Spec
from bayesmake.remarks import Remark
from bayesmake.streams import Stream


@dataclass(frozen=True)
class Case:
    analysis: str
    model_keys: dict[str, Any]
    """The model's name and its own keys."""
    prior_name: str
    prior: dict[str, Any] | None
    sample_size: str
    seed: int
    all_rows: Sample

    @classmethod
    def of(cls, settings: dict[str, Any], all_rows: Sample) -> "Case":
        keys = {key: value for key, value in settings.items() if key != "model"}
        return cls(**keys, model_keys=settings["model"], all_rows=all_rows)

    @property
    def settings(self) -> dict[str, Any]:
        keys = ("analysis", "prior_name", "prior", "sample_size", "seed")
        return {key: getattr(self, key) for key in keys} | {"model": self.model_keys}

    @cached_property
    def spec(self) -> Spec:
        return load_spec(self.model_keys)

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
    def model(self) -> Model[Any]:
        """Of every group."""
        prior = None if self.prior is None else self.spec.Prior.model_validate(self.prior)
        return self.spec.bind(self.sample, prior)

    @cached_property
    def obstacles(self) -> list[Remark | None]:
        return self.model.obstacles()

    @cached_property
    def possible(self) -> Model[Any]:
        """The model of the groups that have no obstacle."""
        return self.model.with_rows(self.sample.only(np.array([not it for it in self.obstacles])))

    def stream(self, purpose: str, label: str) -> Stream:
        return Stream((self.seed, self.analysis, self.prior_name, self.sample_size, purpose, label))
