"""Does Stan give the closed form's answer, within Monte Carlo error?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy

from bayesmake.checks.findings import findings
from bayesmake.models.closed_form import ClosedForm
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.monte_carlo import error_of_mean

FALSE_ALARMS = 1e-4
"""For each parameter, over all groups."""


def engine_agreement(fit: Fit, exact: ClosedForm) -> Iterator[pd.DataFrame]:
    limit = -scipy.special.ndtri(FALSE_ALARMS / 4 / len(fit.sample.labels))
    for index, (model, draws) in enumerate(fit.groups()):
        # Each draw's level in the exact distribution is uniform, if the engines agree.
        marginals = exact.select([index]).marginals()
        levels = {name: marginal.cdf(draws.elements[name]) for name, marginal in marginals.items()}
        # Levels have a mean and a variance even where the parameter has none.
        errors = [(u - 1 / 2, (u - 1 / 2) ** 2 - 1 / 12) for u in levels.values()]
        z = np.array(
            [max(abs(e.mean()) / (error_of_mean(e) or 1e-9) for e in pair) for pair in errors]
        )
        status = np.where(z < limit, "ok", "flagged")
        yield findings(fit, model.rows, "engine_agreement", list(levels), z, status)
