"""diagnostics.csv: whether each group was fitted, and how the sampler fared."""

from typing import Any

import pandas as pd

from bayesmake.posterior.fit import Fit
from bayesmake.posterior.tables import keyed, stacked
from bayesmake.report.remarks import describe

FIGURES = ["divergences", "max_rhat", "min_ess_bulk", "min_ess_tail", "min_bfmi"]
SETTINGS = ["chains", "iter_warmup", "iter_sampling", "adapt_delta", "max_treedepth", "metric"]
COUNTS = ["divergences", "chains", "iter_warmup", "iter_sampling", "max_treedepth"]
COLUMNS = ["status", "attempts", *FIGURES, *SETTINGS, "reason"]


def diagnose(fit: Fit) -> pd.DataFrame:
    outcomes = [fit.outcomes[label] for label in fit.case.sample.labels]
    attempts = [outcome.attempts for outcome in outcomes]
    last: list[dict[str, Any]] = [tried[-1] if tried else {} for tried in attempts]
    table = keyed(
        fit,
        fit.case.sample,
        status=[outcome.status for outcome in outcomes],
        attempts=[len(tried) for tried in attempts],
        reason=[describe(outcome.remarks) for outcome in outcomes],
        **{name: [attempt.get(name) for attempt in last] for name in FIGURES + SETTINGS},
    )
    return stacked([table], COLUMNS).astype(dict.fromkeys(COUNTS, "Int64"))
