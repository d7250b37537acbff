"""What a study consists of: its fits, shards, tables and figures."""

from itertools import product
from pathlib import Path

from bayesmake.config.study import Analysis, Study
from bayesmake.data.sources import is_url
from bayesmake.models.abilities import HasProgram
from bayesmake.models.conjugate import Conjugate
from bayesmake.models.regression.spec import RegressionSpec

SHARDS = 8
"""Stan groups and calibration replicates are split into this many jobs, whatever the cores."""
Names = dict[str, str]


def cases(name: str, analysis: Analysis) -> list[Names]:
    pairs = product(analysis.priors, analysis.sample_sizes)
    return [{"analysis": name, "prior": prior, "n": n} for prior, n in pairs]


def fits(name: str, analysis: Analysis) -> list[Names]:
    each = cases(name, analysis)
    return [case | {"engine": e} for case in each for e in analysis.engines_for(case["prior"])]


def leading_fits(name: str, analysis: Analysis) -> list[Names]:
    """Those of the first engine: the others only confirm them."""
    each = cases(name, analysis)
    return [case | {"engine": analysis.engines_for(case["prior"])[0]} for case in each]


def compared_fits(study: Study, comparison: str) -> list[Names]:
    return [
        fit
        for n in study.shared_sample_sizes(comparison)
        for name in study.top.comparisons[comparison]
        for fit in leading_fits(name, study.analyses[name])
        if fit["n"] == n
    ]


def sampling_shards(analysis: Analysis) -> int:
    return SHARDS if analysis.options.by else 1


def calibration_shards(engine: str) -> int:
    return SHARDS if engine == "stan" else 1


def is_own_program(analysis: Analysis) -> bool:
    return analysis.model == "stan"


def is_regression(analysis: Analysis) -> bool:
    return isinstance(analysis.spec, RegressionSpec)


def stan_program(analysis: Analysis) -> Path:
    assert isinstance(analysis.spec, HasProgram)
    return analysis.spec.stan_program()


def sources(study: Study) -> set[Path]:
    """The files that the study reads. They stay where they are, even under results/."""
    analyses = study.analyses.values()
    stated = [analysis.options.data.source for analysis in analyses]
    stated += [it.options.predict for it in analyses if isinstance(it.options.predict, str)]
    paths = [Path(source).expanduser() for source in stated if not is_url(source)]
    paths += [stan_program(analysis) for analysis in analyses if "stan" in analysis.engines]
    return {path.resolve() for path in paths}


def has_closed_form(analysis: Analysis) -> bool:
    """Under every prior, and for the prior itself."""
    return issubclass(analysis.spec.Model, Conjugate)


def keeps_independent_draws(analysis: Analysis) -> bool:
    """Closed forms need no draws, and those of 10,000 groups would fill a gigabyte."""
    return not (analysis.options.by and has_closed_form(analysis))


def tables(analysis: Analysis) -> list[str]:
    options = analysis.options
    optional = {
        "effects": is_regression(analysis),
        "predictions": is_regression(analysis),
        "contrasts": options.contrasts,
        "forecast": options.forecast,
        "calibration": options.calibration,
    }
    always = ["summary", "hypotheses", "diagnostics", "checks"]
    return (
        always
        + analysis.spec.own_tables()
        + [name for name, is_wanted in optional.items() if is_wanted]
    )
