"""Each rule's one param: sorted JSON of exactly the settings, files and code that it uses."""

import inspect
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from bayesmake.config.study import Analysis, Study
from bayesmake.config.yaml_file import read_config
from bayesmake.data.sources import is_url, shown
from bayesmake.engines.stan import toolchain
from bayesmake.engines.stan.program import Program
from bayesmake.errors import UserError, not_among
from bayesmake.models.base import Spec
from bayesmake.report.figures.catalogue import figure_names
from bayesmake.resources import SCRIPTS, STAN
from bayesmake.runtime import fingerprints, plan
from bayesmake.runtime.checksums import digest
from bayesmake.runtime.plan import Names

Values = dict[str, Any]
FETCHING = {"source", "sha256", "retries", "timeout"}


def read_configs(paths: Sequence[Path]) -> dict[str, Any]:
    """Later files are laid over earlier ones, as Snakemake does; without any, config.yaml."""
    config: dict[str, Any] = {}
    for path in paths or [Path("config.yaml")]:
        update_config(config, read_config(path))
    return config


class Planned:
    """The settings of a study's jobs, each worked out once."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._known: dict[str, str] = {}

    def settings(self, step: str, wildcards: Names) -> str:
        job = digest([step, wildcards])
        if job not in self._known:
            self._known[job] = step_settings(self._study, step, wildcards)
        return self._known[job]

    def or_none(self, step: str, wildcards: Names) -> str | None:
        try:
            return self.settings(step, wildcards)
        except (UserError, KeyError):
            return None


def step_settings(study: Study, step: str, wildcards: Names) -> str:
    """Raises UserError if the study has no such job."""
    code = [SCRIPTS / f"{step}.py"]
    if name := wildcards.get("analysis"):
        _require(name, study.analyses, "analysis")
        analysis = study.analyses[name]
        values = _of_analysis(study, step, analysis, wildcards)
        if "model" in values:
            # Models are imported by name, so no script's imports lead to them.
            parts = analysis.spec, getattr(analysis.spec, "likelihood", analysis.spec)
            code += [Path(inspect.getfile(type(part))) for part in parts]
    else:
        values = _of_study(study, step)
    return json.dumps(values | {"code": fingerprints.of_code(*code)}, sort_keys=True)


def _require(value: str | None, allowed: Any, noun: str) -> None:
    if value is not None and value not in allowed:
        raise UserError(not_among(value, allowed, noun))


def _of_analysis(study: Study, step: str, analysis: Analysis, wildcards: Names) -> Values:
    name, options, spec = wildcards["analysis"], analysis.options, analysis.spec
    _require(wildcards.get("prior"), analysis.priors, "prior")
    _require(wildcards.get("engine"), spec.engines, "engine")
    model = {"model": {"name": analysis.model, "keys": _public_keys(spec)}}
    interval, draws = {"interval": study.top.interval}, {"draws": analysis.draws}
    fits = {"fits": plan.fits(name, analysis)}
    stan = options.model_dump(include={"sampler", "gate"})

    def case(engine: str | None = None) -> Values:
        prior = analysis.priors[wildcards["prior"]]
        _require(engine, spec.engines_for(prior), "engine")
        names = {"analysis": name, "prior_name": wildcards["prior"], "sample_size": wildcards["n"]}
        values = {"prior": prior and prior.model_dump(), "seed": study.top.seed}
        return model | {"case": model | names | values}

    def asked(key: str) -> Values:
        if not getattr(options, key):
            raise UserError(f"analyses.{name} has no '{key}'.")
        return options.model_dump(include={key})

    match step:
        case "fetch_data":
            return _source(name, analysis)
        case "inspect_program":
            _require("stan", spec.engines, "engine")
            return _program(analysis)
        case "prepare_data":
            supplied = {key for prior in analysis.priors.values() for key in dict(prior or {})}
            return model | {
                "source": shown(options.data.source),
                "reading": options.data.model_dump(exclude=FETCHING),
                "where": {column: sorted(labels) for column, labels in options.where.items()},
                "by": options.by,
                "supplied": sorted(supplied) if plan.is_own_program(analysis) else [],
            }
        case "sample_prior":
            return case() | (stan | {"draws": 0} if plan.is_own_program(analysis) else draws)
        case "fit_exact" if not plan.has_closed_form(analysis):
            may_sample = "exact" not in options.engines
            return case("exact") | stan | {"program": _program(analysis) if may_sample else None}
        case "fit_exact":
            return case("exact")
        case "draw_exact":
            _require("exact", spec.engines, "engine")
            return draws
        case "sample_posterior":
            shards = plan.sampling_shards(analysis)
            _require(wildcards["shard"], list(map(str, range(shards))), "shard")
            return case("stan") | stan | {"shards": shards}
        case "fit_stan":
            return case("stan")
        case "export_netcdf":
            return draws if wildcards["engine"] == "exact" else {}
        case "summarise_fit":
            return interval
        case "count_whole_numbers":
            _require("integer_posterior", plan.tables(analysis), "table")
            return interval
        case "compile_model" | "check_fit":
            return {}
        case "forecast_width":
            return asked("forecast") | interval
        case "rank_replicates":
            shards = plan.calibration_shards(wildcards["engine"])
            return asked("calibration") | interval | stan | {"shards": shards}
        case "weigh_hypotheses":
            if not plan.is_regression(analysis):
                return fits | draws | {"hypotheses": options.hypotheses}
            named = {"predict": list(options.scenarios.items()), "reading": {}}
            return fits | draws | options.named_parameters() | named
        case "estimate_effects":
            _require("effects", plan.tables(analysis), "table")
            return interval
        case "predict_scenarios":
            _require("predictions", plan.tables(analysis), "table")
            return interval | draws | options.scenario_keys() | new_rows_checksum(name, analysis)
        case "contrast_groups":
            return fits | draws | interval | asked("contrasts")
        case "collect_table":
            _require(wildcards["table"], plan.tables(analysis), "table")
            return fits
        case "collect_checks" | "collect_diagnostics":
            return fits
        case "judge_calibration":
            return fits | asked("calibration")
        case "draw_figure":
            _require(wildcards["figure"], figure_names(analysis), "figure")
            return fits | options.model_dump(include={"unit", "truth"})
    raise UserError(f"There is no rule {step}.")


def _program(analysis: Analysis) -> Values:
    path, is_built_in = plan.stan_program(analysis), not plan.is_own_program(analysis)
    # A built-in program goes by its name, since the installation may move.
    found = {"path": str(path.relative_to(STAN) if is_built_in else path)}
    found |= {"sha256": Program.read(path).checksum}
    return found | {"is_built_in": is_built_in, "cmdstan": toolchain.locate().version}


def _source(name: str, analysis: Analysis) -> Values:
    data = analysis.options.data
    stated = data.sha256 and data.sha256.lower()
    if is_url(data.source):
        # Params end up in logs and reports, so a URL's token stays out of them.
        return {"url": shown(data.source), "address": digest(data.source), "sha256": stated}
    try:
        found = fingerprints.of_data(Path(data.source).expanduser())
    except UserError as error:
        raise UserError(f"analyses.{name}.data: {error}") from None
    if stated not in (None, found):
        raise UserError(
            f"analyses.{name}.data.sha256: {data.source} has the checksum {found}, not {stated}. "
            "If the file was meant to change, update sha256."
        )
    return {"path": data.source, "sha256": found}


def new_rows_checksum(name: str, analysis: Analysis) -> Values:
    if not isinstance(table := analysis.options.predict, str):
        return {}
    try:
        return {"sha256": fingerprints.of_data(Path(table).expanduser())}
    except UserError as error:
        raise UserError(f"analyses.{name}.predict: {error}") from None


def _of_study(study: Study, step: str) -> Values:
    fits = [fit for name, a in study.analyses.items() for fit in plan.fits(name, a)]
    match step:
        case "compare_models":
            if not study.top.comparisons:
                raise UserError("The config has no 'comparisons'.")
            return {
                "comparisons": [[n, plan.compared_fits(study, n)] for n in study.top.comparisons]
            }
        case "record_provenance":
            return {
                "fits": fits,
                "config": _public_config(study),
                "snakemake": fingerprints.installed_version("snakemake"),
            }
        case "write_report":
            figures = {name: figure_names(a) for name, a in study.analyses.items()}
            return {"fits": fits, "figures": figures}
    raise UserError(f"There is no rule {step}.")


def _public_keys(spec: Spec) -> Values:
    """Jobs read a program from its copy under results/, so they need only its name."""
    keys = spec.model_dump()
    return keys | {"stan_file": shown(keys["stan_file"])} if "stan_file" in keys else keys


def _public_config(study: Study) -> Values:
    """Every setting, with defaults filled in."""

    def of(name: str, analysis: Analysis) -> Values:
        options = analysis.options.model_dump(exclude={"data": {"retries", "timeout"}})
        options["data"]["source"] = shown(options["data"]["source"])
        if isinstance(options["predict"], str):
            options["predict_sha256"] = new_rows_checksum(name, analysis)["sha256"]
            options["predict"] = shown(options["predict"])
        priors = {prior: p and p.model_dump() for prior, p in analysis.priors.items()}
        filled = {"priors": priors, "engines": analysis.engines, "draws": analysis.draws}
        return {"model": analysis.model, **_public_keys(analysis.spec), **options, **filled}

    top = study.top.model_dump(exclude={"analyses"})
    return top | {"analyses": {name: of(name, it) for name, it in study.analyses.items()}}
