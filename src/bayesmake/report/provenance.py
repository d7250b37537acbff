"""provenance.json: what the results were really made from. It holds no date and no machine path."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bayesmake import __version__
from bayesmake.posterior.fit import Fit
from bayesmake.report.remarks import describe

FORMAT_VERSION = 1
PACKAGES = ("snakemake", "numpy", "scipy", "pandas", "pyarrow", "arviz-stats", "cmdstanpy")


def provenance(config: dict[str, Any], fits: list[Fit], programs: list[Path]) -> dict[str, Any]:
    versions = {"bayesmake": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in (*PACKAGES, "matplotlib")}
    analyses: dict[str, Any] = {}
    for fit in fits:
        origin = fit.case.all_rows.origin
        data: dict[str, Any] = {"source": origin.source, "sha256": origin.sha256}
        for key in ("rows_read", "rows_excluded", "rows_missing") if origin.reading else ():
            data[key] = getattr(origin.reading, key)
        entry = analyses.setdefault(fit.case.analysis, {"data": data, "fits": []})
        entry["fits"].append(_of_fit(fit))
        for outcome in fit.outcomes.values():
            if outcome.cmdstan:
                versions["cmdstan"] = outcome.cmdstan
    for path in programs:
        program = json.loads(path.read_bytes())
        used = {"files": list(program["files"]), "sha256": program["sha256"]}
        analyses[path.parts[-3]]["stan_program"] = used
    return {
        "format_version": FORMAT_VERSION,
        "versions": versions,
        "platform": f"{platform.system()} {platform.machine()}",
        "seed": config["seed"],
        "config": config,
        "analyses": analyses,
    }


def _of_fit(fit: Fit) -> dict[str, Any]:
    """From the fit's own record, not from the config."""
    used = {key: fit.case.settings[key] for key in ("prior_name", "prior", "sample_size", "seed")}
    used |= {"engine": fit.engine, "rows": fit.case.sample.size, "groups": len(fit.outcomes)}
    # Each group's seeds and attempts are in fit.json.
    if outcome := fit.outcomes.get(""):
        kept = {key: it for key, it in outcome.record().items() if key not in ("chains", "remarks")}
        used |= kept | {"reason": describe(outcome.remarks)}
    return used
