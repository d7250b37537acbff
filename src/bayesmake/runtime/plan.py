"""What a study consists of: its fits, shards, tables and figures."""

from itertools import product

from bayesmake.config.study import Analysis, Study

SHARDS = 8
"""Stan groups and calibration replicates are split into this many jobs, whatever the cores."""
Names = dict[str, str]


def cases(name: str, analysis: Analysis) -> list[Names]:
    pairs = product(analysis.priors, analysis.sample_sizes)
    return [{"analysis": name, "prior": prior, "n": n} for prior, n in pairs]


def fits(name: str, analysis: Analysis) -> list[Names]:
    return [case | {"engine": e} for case, e in product(cases(name, analysis), analysis.engines)]


def leading_fits(name: str, analysis: Analysis) -> list[Names]:
    """Those of the first engine: the others only confirm them."""
    return [case | {"engine": analysis.engines[0]} for case in cases(name, analysis)]


def compared_fits(study: Study, comparison: str) -> list[Names]:
    return [
        fit
        for n in study.shared_sample_sizes(comparison)
        for name in study.top.comparisons[comparison]
        for fit in leading_fits(name, study.analyses[name])
        if fit["n"] == n
    ]


def sampling_shards(analysis: Analysis) -> int:
    return SHARDS if analysis.question.by else 1


def calibration_shards(engine: str) -> int:
    return SHARDS if engine == "stan" else 1


def has_closed_form(analysis: Analysis) -> bool:
    return "exact" in analysis.family.engines


def keeps_independent_draws(analysis: Analysis) -> bool:
    """Closed forms need no draws, and those of 10,000 groups would fill a gigabyte."""
    return not (analysis.question.by and has_closed_form(analysis))


def tables(analysis: Analysis) -> list[str]:
    question = analysis.question
    optional = {
        "contrasts": question.contrasts,
        "integer_posterior": analysis.family.whole_parameters(),
        "forecast": question.forecast,
        "calibration": question.calibration,
    }
    always = ["summary", "hypotheses", "diagnostics", "checks"]
    return always + [name for name, is_wanted in optional.items() if is_wanted]
