"""What the checks of a regression found, and how to mend its formula or family."""

from typing import Any

from bayesmake.maths.tokens import as_typed
from bayesmake.models.regression.spec import RegressionSpec
from bayesmake.numerals import listing, measured, percent

WHY_SKIPPED = {
    "shares are fitted": "The fit reproduces each category's share, which leaves nothing to test.",
    "no zeros": "There are no zeros, and the fit predicts none.",
    "no bend to test": "No predictor takes enough values to show a bend that the formula lacks.",
    "no predictors": "There is no predictor along which it could change.",
}
SOUND = {
    "prior_predictive": "As the prior predicts.",
    "posterior_predictive": "As the posterior predicts.",
    "residuals": "The residuals show nothing amiss.",
    "independence": "The residuals of neighbouring rows are no more alike than others.",
    "separation": "No term predicts the outcome perfectly.",
}
SLIGHT = "It departs from the model a little, too little to matter to the answer."
MISFIT = "The model does not fit the data:"
FAMILIES = {
    "binomial": "Use `family: binomial`, which is for outcomes of two kinds.",
    "ordinal": (
        "Use `family: ordinal` if these are ratings or grades, or `family: poisson` if counts."
    ),
    "poisson": "If these are counts, use `family: poisson`.",
    "negative_binomial": (
        "If these are counts, use `family: negative_binomial`, which lets them vary this much."
    ),
    "lognormal": "Its logarithm fits far better: use `family: lognormal`, or `gamma`.",
    "student_t": "If the values are right, use `family: student_t`, which allows for outliers.",
}
ROW_EFFECT = "Add (1 | id), where id is a column that numbers the rows, or the group they share."
OVERDISPERSED = {
    "binomial": f"`family: binomial` alone allows for chance only. {ROW_EFFECT}",
    "normal": f"The rows differ by more than their known errors. {ROW_EFFECT}",
}
LOGARITHM = "model the logarithm, as log(y) ~ ... with `family: student_t`"
# By family: for a long lower tail of the residuals, and a long upper one.
SKEW = {
    "lognormal": ("try `family: weibull`, `gamma` or `normal`", LOGARITHM),
    "gamma": ("try `family: weibull` or `normal`", "try `family: lognormal`"),
    "weibull": ("try `family: normal`", "try `family: lognormal`"),
}
SKEW_OF_NUMBERS = (
    "look for a ceiling, which `censored` can state, or transform the response",
    "look for a floor, which `censored` can state, or transform the response, as in "
    "log(y + 1) ~ ...",
)
PRIOR_ADVICE = (
    "Check the priors' values and units, or widen them. A prior on the intercept is about the "
    "response where every predictor is 0, on the scale of the family's link."
)


def message(row: Any, spec: RegressionSpec) -> str:
    if row.status == "ok":
        return SLIGHT if row.finding == "slight" else SOUND[row.check]
    if row.check == "prior_predictive":
        return _of_prior(row)
    if row.check == "posterior_predictive":
        return _of_posterior(row, spec)
    if row.check == "residuals":
        return _of_residuals(row, spec)
    if row.check == "independence":
        return _of_order(row)
    return _of_inputs(row, spec)


def _better_family(row: Any) -> str:
    """Nothing in a column of whole numbers says whether they were counted or measured."""
    advice = FAMILIES.get(row.better_family, "")
    if row.response_kind == "whole numbers" and row.better_family == "lognormal":
        return f"{advice} For counts, use `family: negative_binomial`."
    return advice


def _of_prior(row: Any) -> str:
    found = f"the {row.subject} is {'higher' if row.facts['is_high'] else 'lower'} than it predicts"
    if row.finding == "default prior":
        return f"The default prior is weak, yet {found}. State a prior if the rows are few."
    return f"The prior conflicts with the data: {found}. {PRIOR_ADVICE}"


def _of_posterior(row: Any, spec: RegressionSpec) -> str:
    y, facts, family = spec.responses()[0], row.facts, spec.family
    better = _better_family(row)
    match row.finding:
        case "two values" | "ratings" | "counts":
            low, high = f"{facts['low']:g}", f"{facts['high']:g}"
            held = (
                f"{low} and {high}"
                if row.finding == "two values"
                else f"whole numbers from {low} to {high}"
            )
            if row.finding == "two values" and facts["low"]:
                better += f" Add `success: {high}`."
            return f"The family {family} does not suit {y}, which holds only {held}. {better}"
        case "calibration":
            found = f"the shares of {y} stray from the fitted probabilities"
            advice = (
                "Look for a bend or an interaction that the formula lacks, as in poly(x, "
                "2) or a * b."
            )
        case "overdispersed":
            found = (
                f"{y} is overdispersed (it varies more than the family allows), so the intervals "
                "are too narrow"
            )
            advice = OVERDISPERSED.get(
                family, "Look for a predictor or a group term that the formula lacks."
            )
        case "underdispersed":
            found = (
                f"{y} varies less than the family allows, so the intervals are wider than need be"
            )
            advice = (
                "Check for copied or averaged rows, and the column of trials, exposure or errors."
            )
        case "many zeros" | "few zeros":
            seen, expected = (percent(facts[it], 0.01) for it in ("seen", "expected"))
            found = f"{y} is 0 in {seen} of the rows, where the fit predicts {expected}"
            advice = (
                f"Ask first whether it is 0 at all, as I({y} > 0) ~ ... with `family: binomial`."
            )
            if family == "binomial" and row.finding == "many zeros":
                advice = OVERDISPERSED[family]
        case "skewed" if facts["is_in_bulk"]:
            found = (
                f"the residuals of {y} have a long {'upper' if facts['is_high'] else 'lower'} tail"
            )
            advice = (
                "If no predictor is missing, "
                f"{SKEW.get(family, SKEW_OF_NUMBERS)[facts['is_high']]}."
            )
            if row.better_family == "student_t":
                better = f"For a few outliers, use `family: student_t`. {advice}"
        case "light tails":
            found = f"the residuals of {y} fall into clusters, or stop short"
            advice, better = (
                "Look for a category that the formula lacks.",
                better * (row.better_family != "student_t"),
            )
        case _:
            found = f"some values of {y} lie too far from the fit"
            return f"{MISFIT} {found}. Look for typing errors. {better or _for_outliers(spec)}"
    return f"{MISFIT} {found}. {better or advice}"


def _for_outliers(spec: RegressionSpec) -> str:
    if spec.family == "student_t":
        return "They lie beyond even this family's heavy tails."
    if spec.family == "normal" and not spec.se:
        return FAMILIES["student_t"]
    if spec.likelihood.support == "positive":
        return f"If the values are right, {LOGARITHM}."
    if spec.family == "poisson":
        return FAMILIES["negative_binomial"]
    return "If the values are right, compare the answer with and without them."


def _of_residuals(row: Any, spec: RegressionSpec) -> str:
    y, facts = spec.responses()[0], row.facts
    # Heavy tails are no cure for a bend, or for a spread that changes.
    better = _better_family(row) * (row.better_family != "student_t")
    match row.finding:
        case "bend":
            x = as_typed(facts["along"])
            return (
                f"The residuals bend along {facts['along']}, so the formula has the wrong shape. "
                f"Try a curve, such as poly({x}, 2) or log({x}). {better}"
            ).strip()
        case "bend in fitted":
            advice = "Try an interaction, as in a * b, or a curve, as in poly(x, 2)."
            return f"The residuals bend along the fitted values. {better or advice}"
        case "lone row":
            ((line, value),) = facts["cells"]
            return (
                f"One row sways the fit: on {facts['noun']} {line:.0f}, {facts['column']} is "
                f"{value:.12g}, so far from the rest that its effect rests on that row. Check the "
                "value. If it is right, fit without it too, or try a logarithm."
            )
        case "outliers":
            return (
                f"{_swaying(facts, spec)} Look for typing errors. {better or _for_outliers(spec)}"
            )
    ratio = measured(facts["ratio"], facts["ratio"])
    if row.finding == "uneven":
        where = f"where {facts['along']} is {facts['widest']} as where it is {facts['narrowest']}"
        advice = f"Fit each on its own, with `by: {facts['along']}`."
    else:
        other = "low" if facts["side"] == "high" else "high"
        where = f"at the {facts['side']} end of {facts['along']} as at the {other} end"
        advice = "Look for a predictor, or a slope that varies by group, that the formula lacks."
        if spec.likelihood.support == "numbers":
            advice = (
                "Try a transformed response, as in log(y) ~ ..., or give each row's error as `se`."
            )
    if row.better_family == "student_t":
        advice += " Outliers alone can do this too: for those, use `family: student_t`."
    return (
        f"The spread of {y} changes: the residuals are {ratio} times as wide {where}, so some "
        f"intervals are too narrow and others too wide. {better or advice}"
    )


def _swaying(facts: dict[str, Any], spec: RegressionSpec) -> str:
    y, count = spec.responses()[0], facts["count"]
    cells = [
        f"{facts['noun']} {line:.0f}" + f" ({y} is {value:.12g})" * (not spec.is_ordinal)
        for line, value in facts["cells"]
    ]
    opening = (
        "One row lies far from the fit and sways it"
        if count == 1
        else "Some rows lie far from the fit and sway it"
    )
    return f"{opening}: {listing(cells + ['others'] * (count > len(cells)))}."


def _of_order(row: Any) -> str:
    if row.finding == "echo":
        found = (
            f"rows that lie {row.facts['distance']} apart have like residuals, so intervals may "
            "be too narrow"
        )
    else:
        widening = measured(row.facts["widening"], row.facts["widening"])
        found = f"neighbours have like residuals, so intervals may be {widening} times too narrow"
    return (
        f"The rows are not independent: {found}. If they share a subject, site or batch, add its "
        "column as (1 | subject), or as (x | subject) if slopes differ too. If they are a series "
        "in time, add a trend or a season, or average runs of rows."
    )


def _of_inputs(row: Any, spec: RegressionSpec) -> str:
    facts = row.facts
    if row.finding == "unmatched":
        return (
            f"{row.subject}: '{facts['condition']}' holds in no row, so it censors nothing. Check "
            "how the column is coded."
        )
    if row.finding == "derived":
        return (
            f"{row.subject} is computed from {facts['source']}, so the effect of one "
            "with the other "
            f"held still means nothing. Write {facts['term']} in its place: inside I() or a "
            "function, the two move together."
        )
    terms, outcome = facts["terms"], spec.responses()[0]
    who = (
        f"{listing(terms)} {'together predict' if len(terms) > 1 else 'predicts'}"
        if terms
        else "the intercept predicts"
    )
    what = {"counts": f"that {outcome} is 0", "numbers": "censoring", "positive": "censoring"}
    return (
        f"Separation: {who} {what.get(spec.likelihood.support, outcome)} perfectly in some or all "
        "rows. The data give such an effect's direction but set no limit to its size, which is the "
        "prior's doing. State a prior that you can defend, merge rare categories, or add rows."
    )
