"""What each check found, and what to do: the `message` of checks.csv and calibration.csv."""

from typing import Any

import pandas as pd

from bayesmake.checks import calibration
from bayesmake.checks.findings import COLUMNS
from bayesmake.models.base import Spec
from bayesmake.models.conjugate import Conjugate
from bayesmake.models.regression.spec import RegressionSpec
from bayesmake.numerals import measured, percent
from bayesmake.posterior.tables import stacked
from bayesmake.report import remarks
from bayesmake.report.regression import findings as of_regression

WHY_SKIPPED = {
    "reference prior": "The reference prior claims nothing that the data could contradict.",
    "nothing to scale": "The reference prior adds no information that could be scaled.",
    "log density not finite": "The log prior or log-likelihood is not always finite.",
    "not finite": "y or y_rep holds NaN or an infinity too often. Check that the program gives "
    "every element of y_rep a value.",
    "few rows": "These rows are too few to test this.",
    "few events": "These counts are too small: no outcome would have been rare enough to flag.",
    "few changes": "The values differ too seldom: no order would have been rare enough to flag.",
    "single trials": "Rows of 0 or 1 have no dispersion to test: their proportion fixes it.",
    "equal values": "The values are all alike, so their order shows nothing.",
    "fitted": "The spread is taken from these rows, so it cannot disagree with them.",
    "constant statistic": "This is the same in every simulated data set, so it tests nothing.",
    "coarse readings": "The readings take too few distinct values to show their shape.",
    "improper prior": str(remarks.WORDS["improper prior"]),
    "few replicates": "So few replicates could not show a fault. Ask for more.",
    **of_regression.WHY_SKIPPED,
}
PRIOR_ADVICE = {
    "centre": "Check the prior's centre and its unit, or widen it.",
    "spread": "Check what the prior says about the spread, or weaken it.",
    "total": "Check the prior's values, or weaken it.",
}
DISPERSION_ADVICE = {
    "higher": "Rows differ by more than chance, so the interval is too narrow: model the "
    "differences, with 'by' or a formula, which can have predictors, (1 | group) and, for counts, "
    "`family: negative_binomial`.",
    "lower": "Rows are more alike than chance allows, so the interval is wider than need be. "
    "Check for copied or averaged rows, or counts that were held to a target.",
}
SKEW_ADVICE = {
    "logarithmic": "analyse their logarithms, as `formula: y ~ 1` does with `family: lognormal`",
    "right": "transform them, as in `formula: log(y + 1) ~ 1`, or for counts use a formula with "
    "`family: negative_binomial`",
    "left": "look for a ceiling, which a formula can take as `censored`, or try a formula with "
    "`family: weibull`",
}
SPLIT_ADVICE = "use `model: student_t` for a few outliers, or `by` for two populations"
SOME_SPLIT = 0.5
"""A split less probable than this explains a skew that is flagged, even if it is not itself."""
MODEST_LEANING = 0.2
LEANING = {
    "weak data": "the data say little about it. Collect more data, or be sure of the prior",
    "conflict": "prior and data both pull on it. Be sure of the prior, or weaken it",
    "sensitive": "a small change of the prior moves it. Be sure of the prior, or weaken it",
}
ACROSS_PRIORS = {
    "steady": "",
    "depends": ": this answer depends on the choice of prior",
    "reversed": ": this answer is mostly the prior's doing",
    "shifted": ": this answer is partly the prior's doing",
}
SORTED = "The rows look sorted, so their independence could not be tested."


def of_fit(found: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """checks.csv, from the findings about one fit."""
    groups = found["group"].nunique()
    tails = found.reindex(columns=["group", "statistic", "value"])
    splits = tails[(tails["statistic"] == "split") & (tails["value"] < SOME_SPLIT)]
    found = found.assign(is_split=found["group"].isin(splits["group"]))

    def message(row: Any) -> str:
        if row.status == "skipped":
            return _why_skipped(row)
        if row.check == "prior_sensitivity":
            return _sensitivity(row)
        if row.check == "modes":
            return (
                f"The posterior of {row.subject} has separate peaks, so its estimate and interval "
                "cover values that are improbable. Report each peak from its figure or its draws."
            )
        if row.check == "engine_agreement":
            return _agreement(row)
        if not isinstance(spec, RegressionSpec):
            text = _independence(row) if row.check == "independence" else _predictive(row, spec)
        elif row.finding == "sorted":
            text = f"{SORTED} That does no harm if they were sorted after they were measured."
        else:
            text = of_regression.message(row, spec)
        may_be_chance = row.status == "note" and row.finding not in ("sorted", "default prior")
        return text + f" Among {groups:,} groups this may be chance." * may_be_chance

    return stacked([found.assign(message=list(map(message, found.itertuples())))], COLUMNS)


def across_priors(found: pd.DataFrame) -> pd.DataFrame:
    messages = [
        f"P({row.subject}) is {percent(row.probability, row.mcse)} under this prior and "
        f"{percent(row.probability_weakest, row.mcse_weakest)} under '{row.prior_weakest}'"
        f"{ACROSS_PRIORS[row.finding]}."
        for row in found.itertuples()
    ]
    return stacked([found.assign(message=messages)], COLUMNS)


def of_calibration(found: pd.DataFrame) -> pd.DataFrame:
    def message(row: Any) -> str:
        if row.status == "skipped":
            return _why_skipped(row)
        if row.finding == "failures":
            return (
                f"{row.failed} of {row.replicates} simulated fits failed the gate, so calibration "
                "is not shown. A narrower prior gives tamer data."
            )
        if row.status == "ok":
            return "Calibrated."
        return (
            f"The fits of {row.parameter} are not calibrated on simulated data. Do not rely on it."
        )

    messages = list(map(message, found.itertuples()))
    return stacked([found.assign(message=messages)], calibration.COLUMNS)


def _why_skipped(row: Any) -> str:
    return WHY_SKIPPED[row.finding] if row.finding else remarks.describe(row.reason)


def _predictive(row: Any, spec: Spec) -> str:
    stage = row.check.removesuffix("_predictive")
    if row.status == "ok":
        return f"As the {stage} predicts."
    tail = row.value / 2
    if row.simulations:
        rarity = f"{int(tail * row.simulations + 1e-9)} of {row.simulations:,.0f} simulations"
    else:
        rarity = f"probability {measured(tail, tail, 1) if tail > 1e-99 else 'below 1e-99'}"
    finding = f"the {row.subject} is {row.finding} than it predicts ({rarity})"
    if row.statistic == "split":
        column = row.subject.removeprefix("split of ")
        finding = f"some values of {column} lie far apart from the rest ({rarity})"
    if stage == "prior":
        return f"The prior conflicts with the data: {finding}. {PRIOR_ADVICE[row.statistic]}"
    return f"The model does not fit the data: {finding}. {_advice(row, spec)}"


def _advice(row: Any, spec: Spec) -> str:
    terms, is_high = spec.parameters(), row.finding == "higher"
    if row.statistic == "dispersion":
        return DISPERSION_ADVICE[row.finding]
    if row.statistic == "spread" and issubclass(spec.Model, Conjugate):
        source = "what the prior says about the spread" if "sigma" in terms else "'sigma'"
        return f"The interval is too {'narrow' if is_high else 'wide'}: check {source}."
    is_inward = row.statistic == ("minimum" if is_high else "maximum")
    needs_logarithms = row.long_tail == "logarithmic"
    if row.is_split:
        remedy = f"{SKEW_ADVICE['logarithmic']}, or " * needs_logarithms + SPLIT_ADVICE
        return f"Look for typing errors or mixed units. If the values are right, {remedy}."
    if is_inward and not needs_logarithms:
        return "The model predicts values beyond any that were seen: look for a floor or a ceiling."
    if row.statistic == "spread" and not is_high and not needs_logarithms:
        return "The rows vary less than the model allows: check its prior, or its likelihood."
    if not terms:
        remedy = "give the program a likelihood that allows for this"
    elif row.long_tail:
        remedy = SKEW_ADVICE[row.long_tail]
    elif "nu" in terms:
        remedy = "they lie beyond even this model's heavy tails, and sway its estimate little"
    elif issubclass(spec.Model, Conjugate):
        remedy = "use `model: student_t`, which allows for outliers"
    else:
        remedy = "use a model with heavier tails, in your own Stan program"
    return f"Look for a typing error. If the values are right, {remedy}."


def _independence(row: Any) -> str:
    if row.finding == "independent":
        return "Neighbouring rows are no more alike than others."
    if row.finding == "slight":
        return "Neighbouring rows are a little alike, too little to matter to the interval."
    narrow = f"the interval is about {measured(row.widening, row.widening)} times too narrow"
    if row.finding == "sorted":
        return (
            f"{SORTED} That does no harm if they were sorted after they were measured. If their "
            f"order is that of time or of batches, {narrow}."
        )
    return (
        f"The rows are not independent: in the {row.subject}, neighbours are alike, so {narrow}. "
        "Average runs of neighbouring rows, or model the dependence: a formula can have a trend, "
        "or (1 | subject) for rows that share one. If the rows were only sorted afterwards, "
        "by another column, their order does no harm; if "
        "by a category, consider `by`."
    )


def _sensitivity(row: Any) -> str:
    if row.status == "ok":
        return "The data outweigh the prior."
    if row.finding == "nuisance":
        return f"The data say little about {row.subject}, which is usual and harmless."
    if row.finding == "other priors":
        return f"The estimate of {row.subject} moves with the priors stated for other parameters."
    if row.finding == "weak default" and row.value < MODEST_LEANING:
        return f"The default prior has a little weight in the estimate of {row.subject}."
    if row.finding in ("default prior", "weak default"):
        return (
            f"These rows say little about {row.subject}, so it leans on the default prior. "
            "Collect more data, or state a prior."
        )
    return f"The estimate of {row.subject} leans on the prior: {LEANING[row.finding]}."


def _agreement(row: Any) -> str:
    if row.status == "ok":
        return "Stan and the closed form agree."
    return (
        f"Stan's {row.subject} is {row.value:.0f} Monte Carlo errors from the closed form. Use the "
        "exact result."
    )
