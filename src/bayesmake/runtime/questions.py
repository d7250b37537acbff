"""A regression's questions, checked against its rows: only those can tell a name or a label."""

import json
from pathlib import Path
from typing import Any

from bayesmake.config.parse import parse_analysis
from bayesmake.data.sample import Sample
from bayesmake.errors import UserError, not_among
from bayesmake.maths.hypothesis import Hypothesis, parameter_named
from bayesmake.models.regression.spec import RegressionSpec
from bayesmake.posterior.case import Case
from bayesmake.posterior.hypotheses import Quantities
from bayesmake.posterior.regression.quantities import RegressionQuantities
from bayesmake.posterior.regression.scenarios import Scenarios, read_scenarios
from bayesmake.runtime.checksums import sha256
from bayesmake.runtime.folders import FROZEN_CONFIG


def the_scenarios(asked: dict[str, Any], case: Case) -> list[Scenarios]:
    """`asked` is as `Options.scenario_keys` gives it, perhaps with the checksum of a table."""
    assert isinstance(case.spec, RegressionSpec)
    found = read_scenarios(asked["predict"], asked["reading"], case.spec, case.all_rows)
    if "sha256" in asked and sha256(Path(asked["predict"]).expanduser()) != asked["sha256"]:
        raise UserError(f"{found[0].table} changed during the run. Run again.")
    return found


def the_quantities(asked: dict[str, Any], case: Case) -> Quantities:
    """`asked` also holds `Options.named_parameters`, and any unknown one is refused."""
    if not isinstance(case.spec, RegressionSpec):
        return Quantities()
    known = _known_names(asked, case.spec, case.all_rows)
    scenarios = {it.names[0]: it for it in the_scenarios(asked, case) if not it.table}
    return RegressionQuantities(known, scenarios)


def _known_names(asked: dict[str, Any], spec: RegressionSpec, rows: Sample) -> list[str]:
    """Against all the analysis's rows, since one fit may lack a category or a group."""
    model = spec.bind(rows, None)
    departures = (f"r[{label}]" for each in model.labels().get("r", []) for label in each)
    known = [*model.parameters(), *asked["scenarios"], *departures]
    named = [(key, name) for key in ("truth", "published") for name in asked[key]]
    for text in asked["hypotheses"]:
        named += [(f"hypotheses: in '{text}'", it) for it in Hypothesis(text, known).parameters]
    for place, name in named:
        is_hypothesis = place.startswith("hypotheses")
        allowed = known if is_hypothesis else [it for it in known if it not in asked["scenarios"]]
        if parameter_named(name, allowed) not in allowed:
            problem = not_among(name, allowed, "parameter")
            raise UserError(f"{place}{',' if is_hypothesis else ':'} {problem}")
    return known


def refuse_before_sampling(case: Case) -> None:
    """The questions come from the run's config: in the job's param, an edit would rerun it."""
    if isinstance(case.spec, RegressionSpec):
        keys = json.loads(FROZEN_CONFIG.read_bytes())["analyses"][case.analysis]
        options = parse_analysis(case.analysis, keys).options
        the_quantities(options.scenario_keys() | options.named_parameters(), case)
