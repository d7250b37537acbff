"""The closed-form posterior, for all groups at once."""

import numpy as np

from bayesmake.errors import UserError
from bayesmake.models.conjugate import ConjugateFamily
from bayesmake.posterior.case import Case
from bayesmake.posterior.fit import Fit


def fit_exactly(case: Case) -> Fit:
    assert isinstance(case.family, ConjugateFamily)
    outcomes = [{"status": "skipped" if why else "ok", "reason": why} for why in case.obstacles]
    possible = case.sample.only(np.array([not why for why in case.obstacles]))
    with np.errstate(all="ignore"):
        posterior = case.family.posterior(case.prior, possible)
    if not all(np.isfinite(values).all() for values in vars(posterior).values()):
        raise UserError("The data or the prior hold numbers too large to square. Rescale them.")
    return Fit(case, "exact", outcomes, posterior)
