"""The words for what models and engines remark on."""

from collections.abc import Callable
from typing import Any

from bayesmake.models.regression import obstacle_words
from bayesmake.numerals import listing
from bayesmake.remarks import Remark

LINES_TO_ADD = {
    "prior_only": "`int<lower=0, upper=1> prior_only;` to the data, and wrap the likelihood in "
    "`if (!prior_only)`",
    "y_rep": "generated quantities such as `array[N] real y_rep = normal_rng(mu, sigma);`",
    "log_lik": "generated quantities such as `log_lik[i] = normal_lpdf(y[i] | mu, sigma);`",
    "lprior": "a transformed parameter such as `real lprior = normal_lpdf(mu | 0, 1);`, with "
    "`target += lprior;`",
}
SYMPTOMS = {
    "not finite": "{name} has draws that are not finite numbers",
    "divergences": "{count} of the transitions diverged",
    "stuck": "the chains never moved",
    "rhat": "R-hat of {name} is {value} (limit {limit:g})",
    "ess": "{name} has {value} effective draws (needs {limit:g})",
    "bfmi": "E-BFMI is {value} (needs {limit})",
}
UNIDENTIFIED = (
    "The chains disagree: check that the data can pin down every parameter, and give each a "
    "proper prior."
)
ADVICE = {
    "not finite": "Find where the program computes NaN or infinity.",
    "divergences": "Divergences often mean a funnel: try tighter priors or, in your own "
    "program, a non-centred form.",
    "stuck": UNIDENTIFIED,
    "rhat": UNIDENTIFIED,
    "ess": "The chains move too slowly: rescale or decorrelate the parameters, or raise "
    "sampler.iter_sampling.",
    "bfmi": "The sampler cannot reach the tails: try lighter-tailed priors or, in your own "
    "program, a non-centred form.",
}


def _state_spread(keys: list[str]) -> str:
    if len(keys) == 1:
        return f"give '{keys[0]}' as a number"
    return f"state a prior with {listing([repr(key) for key in keys])}"


def _absent_levels(column: str, indices: dict[str, int]) -> str:
    named = [f"{label} (index {index})" for label, index in indices.items()]
    named[5:] = [f"{len(named) - 5:,} more"] * (len(named) > 5)
    return f"No row has {column} {listing(named)}, so those estimates have no data of their own."


ROUNDED = "Readings of '{column}' count as rounded to a step of {step:.6g}."
WORDS: dict[str, str | Callable[..., str]] = {
    "needs two rows": "One row says nothing about the spread.",
    "one row": lambda column, keys, **_: (
        f"One row says nothing about the spread of '{column}'. Add rows"
        + (f", or {_state_spread(keys)}." if keys else ".")
    ),
    "no spread": lambda column, n, value, keys: (
        f"All {n} values of '{column}' are {value:g}, so their spread is unknown"
        + (f": {_state_spread(keys)}." if keys else ".")
    ),
    "open step": "Most readings of '{column}' are equal, so the answer depends on how they were "
    "rounded: to {step:g}, or to {rival:g} with a finer one among them? Give the step as "
    "'resolution'.",
    "rounded": ROUNDED,
    "seems rounded": f"{ROUNDED} If that is wrong, set 'resolution'.",
    "absent levels": _absent_levels,
    "absent outcomes": lambda column, labels: (
        f"No row has {column} {' or '.join(labels)}, so the prior keeps that chance above 0."
    ),
    "improper prior": "The reference prior is improper, so it cannot be sampled or predict data.",
    "prior not sampled": "Stan could not sample the prior, which may be improper:",
    "stan stopped": "Stan stopped: {cause}",
    "program lacks": lambda name: (
        f"The program has no {name}. To enable this, add {LINES_TO_ADD[name]}."
    ),
    "y_rep unmatched": "y_rep needs a data variable called y, of the same size.",
    "different groups": "The models were fitted to different groups of rows.",
    "different values": "{first} and {other} were fitted to different rows or values.",
    "different responses": lambda first, other, mine, theirs: (
        f"{first} models {listing(mine)}, and {other} {listing(theirs)}, so their scores are not "
        "on one scale. To try a logarithm, keep the response as it is and use `family: lognormal`."
    ),
    "different censoring": "{first} and {other} take different rows as censored.",
    "different trials": "{first} and {other} count successes out of different trials.",
    "different lengths": "The models' log-likelihoods have different numbers of rows.",
    "unknown response": lambda first, other, mine, theirs: (
        f"{first} scores {listing(mine)}, and {other} {listing(theirs)}. Write log_lik as the "
        "density of one data variable, such as lognormal_lpdf(y[i] | ...)."
    ),
    "different measures": lambda first, other, mine, theirs: (
        f"{first} scores each row by a {' and a '.join(mine)}, and {other} by a "
        f"{' and a '.join(theirs)}; these are not on one scale."
    ),
    "no rows": "{model} has no rows to score.",
    "log-likelihood not finite": "The log-likelihood of {model} is not always finite.",
    **obstacle_words.WORDS,
}


def symptoms(remarks: list[Remark]) -> str:
    return "; ".join(SYMPTOMS[kind].format(**facts) for kind, facts in remarks if kind in SYMPTOMS)


def describe(remarks: list[Remark]) -> str:
    """The gate's symptoms share a sentence, which the advice on the first one follows."""
    sentences = [_words(WORDS[kind], facts) for kind, facts in remarks if kind not in SYMPTOMS]
    if first := next((kind for kind, _ in remarks if kind in SYMPTOMS), None):
        sentences.append(f"{symptoms(remarks)}. {ADVICE[first]}")
    return " ".join(sentences)


def _words(wording: str | Callable[..., str], facts: dict[str, Any]) -> str:
    return wording.format(**facts) if isinstance(wording, str) else wording(**facts)
