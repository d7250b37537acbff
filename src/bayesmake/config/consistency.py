"""Mistakes that show only when keys are read together."""

from collections.abc import Iterable

from bayesmake.config import regression_keys
from bayesmake.config.study import Analysis, Study
from bayesmake.errors import UserError, not_among
from bayesmake.maths.hypothesis import Hypothesis
from bayesmake.models.abilities import FitsFutures, Simulates
from bayesmake.models.base import Spec
from bayesmake.models.conjugate import Conjugate
from bayesmake.models.regression.spec import RegressionSpec

MAX_FITS = 2_000


def check_analysis(name: str, analysis: Analysis) -> None:
    options, spec = analysis.options, analysis.spec
    path, is_regression = f"analyses.{name}", isinstance(spec, RegressionSpec)

    def require(key: str, typed: object, allowed: Iterable[str], noun: str) -> None:
        if typed is not None and str(typed) not in allowed:
            raise UserError(f"{path}.{key}: {not_among(str(typed), allowed, noun)}")

    def require_parameter(key: str, typed: str | None) -> None:
        # A user's own program names its parameters only once it has run.
        if parameters := spec.parameters():
            require(key, typed, parameters, "parameter")

    for engine in options.engines:
        require("engines", engine, spec.engines, f"{analysis.model} engine")
    for text in options.hypotheses:
        try:
            hypothesis = Hypothesis(text)
        except UserError as error:
            raise UserError(f"{path}.hypotheses: {error}") from None
        for parameter in hypothesis.parameters:
            require_parameter("hypotheses", parameter)
        known = [it for name, it in spec.parameters().items() if name in hypothesis.parameters]
        is_continuous = is_regression or not all(parameter.is_discrete for parameter in known)
        if hypothesis.equated and is_continuous:
            raise UserError(f"{path}.hypotheses: {hypothesis.never_equal()}")
    if isinstance(spec, RegressionSpec):
        for mistake in regression_keys.mistakes(options, spec):
            raise UserError(f"{path}.{mistake}")
    elif options.predict:
        raise UserError(f"{path}.predict: needs a regression, whose 'formula' has columns to set.")
    for parameter in options.truth:
        require_parameter("truth", parameter)
    for row in options.published:
        require_parameter("published", row.parameter)
        require("published", row.prior, analysis.priors, "prior")
        require("published", row.hypothesis, options.hypotheses, "hypothesis")
        if "all" not in analysis.sample_sizes:
            require("published", row.n, analysis.sample_sizes, "sample size")
    if options.forecast:
        require_parameter("forecast.parameter", options.forecast.parameter)
        _check_forecast(f"{path}.forecast", spec)
    if options.calibration and not issubclass(spec.Model, Simulates):
        raise UserError(f"{path}.calibration: needs a built-in model, which can simulate new rows.")
    if options.calibration and getattr(spec, "censored", None):
        raise UserError(f"{path}.calibration: new rows cannot be simulated when some are censored.")
    if options.contrasts and not options.by:
        raise UserError(f"{path}.contrasts: needs 'by', to say what the groups are.")
    if options.contrasts != "pairs" and any(a == b for a, b in options.contrasts):
        raise UserError(f"{path}.contrasts: a group cannot be contrasted with itself.")
    for prior, values in analysis.priors.items():
        try:
            spec.check_prior(values)
            if not analysis.engines_for(prior):
                raise UserError("under this prior the model has no closed form. Remove 'engines'.")
        except UserError as error:
            raise UserError(f"{path}.priors.{prior}: {error}") from None
    _refuse_case_twins(f"{path}.priors", analysis.priors)


def _check_forecast(path: str, spec: Spec) -> None:
    if not isinstance(spec, RegressionSpec):
        if not issubclass(spec.Model, Conjugate | FitsFutures):
            raise UserError(f"{path}: needs a model with a closed form, or a Student-t model.")
    elif spec.parsed.group_terms:
        raise UserError(
            f"{path}: is not available with group terms, where more rows could mean more groups "
            "or more rows of each."
        )
    elif spec.censored:
        raise UserError(
            f"{path}: is not available with 'censored', since nothing says which future rows "
            "would be censored."
        )


def check_study(study: Study) -> None:
    _refuse_case_twins("analyses", study.analyses)
    fits = sum(
        len(analysis.sample_sizes) * len(analysis.engines_for(prior))
        for analysis in study.analyses.values()
        for prior in analysis.priors
    )
    if fits > MAX_FITS:
        raise UserError(
            f"analyses: the priors, sample sizes and engines make {fits:,} fits, and the limit "
            f"is {MAX_FITS:,}. Groups do not count, so use 'by' where you can."
        )
    for name, members in study.top.comparisons.items():
        for member in members:
            if member not in study.analyses:
                problem = not_among(member, study.analyses, "analysis")
                raise UserError(f"comparisons.{name}: {problem}")
        if sum(len(study.analyses[member].priors) for member in members) < 2:
            raise UserError(f"comparisons.{name}: needs two analyses, or one with two priors.")
        if not study.shared_sample_sizes(name):
            raise UserError(f"comparisons.{name}: its analyses have no sample size in common.")


def _refuse_case_twins(path: str, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise UserError(f"{path}: '{twin}' and '{name}' would share a folder on some disks.")
