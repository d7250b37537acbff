"""The closed-form posterior, for all groups at once."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bayesmake.arrays import Values
from bayesmake.errors import UserError
from bayesmake.models.abilities import HasClosedForm
from bayesmake.models.base import Model
from bayesmake.posterior.case import Case
from bayesmake.posterior.distributions import Outcome
from bayesmake.posterior.fit import Fit
from bayesmake.streams import Stream

REFIT_DRAWS = 2_000


class ExactEngine:
    def fit(self, case: Case, groups: Iterable[int] | None = None) -> Fit:
        assert isinstance(case.possible, HasClosedForm)
        with np.errstate(all="ignore"):
            form = case.possible.closed_posterior()
        if not all(np.isfinite(values).all() for values in form.arrays().values()):
            raise UserError("The data or the prior hold numbers too large to square. Rescale them.")
        outcomes = (Outcome("skipped", [why]) if why else Outcome() for why in case.obstacles)
        return Fit.exact(case, dict(zip(case.sample.labels, outcomes, strict=True)), form)

    def refit(self, model: Model[Any], stream: Stream) -> Values | None:
        assert isinstance(model, HasClosedForm)
        return model.closed_posterior().draw(stream.rng(), REFIT_DRAWS)
