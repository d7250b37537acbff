"""`bayesmake init`: a study folder that runs as it is."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from bayesmake.data.sources import is_url
from bayesmake.errors import UserError
from bayesmake.resources import PROFILES, SHARE

if TYPE_CHECKING:
    from bayesmake.data.sample import Sample
    from bayesmake.data.selection import DataFile
    from bayesmake.models.regression.design import Design
    from bayesmake.models.regression.spec import RegressionSpec

MOST_LISTED = 8
HEAD = """\
# yaml-language-server: $schema=config.schema.json
#
# Run with `bayesmake run`, then open results/report.html. After an edit, only what it affects
# is recomputed.

seed: 1
interval: 0.95

analyses:
  {name}:
    data: {data}
"""
ONE_COLUMN = """\
    model: normal               # student_t tolerates outliers; poisson is for counts
    column: {column}
    # title: What was measured
    # unit: mm
    # hypotheses: ["mu > 0"]    # mu is the mean, sigma the standard deviation

    # where: {{site: north}}      # keep some rows
    # by: [treatment]           # a fit for each group
    # contrasts: pairs          # the differences between groups
    # sample_sizes: [10, all]   # fit the first 10 rows, then all

    # Without priors, the data speak alone.
    # priors:
    #   reference: reference
    #   mine: {{mu0: 0, kappa0: 1, sigma0: 1, nu0: 1}}   # each guess is worth 1 row
"""
REGRESSION = """\
{keys}
    # Families: normal, student_t (outliers); lognormal, gamma, weibull (positive values);
    # binomial (yes or no); poisson, negative_binomial (counts); ordinal (ranked categories).

    # title: What was measured
    # unit: mm
{suggestions}

    # where: {{site: north}}      # keep some rows
    # by: [site]                # a separate fit for each group
    # sample_sizes: [50, all]   # fit the first 50 rows, then all

    # Without priors, weak ones that suit the data's units are used.
    # priors:
    #   default: default
    #   sceptical: {{{prior}: {{mean: 0, sd: 1}}}}   # in the data's own units
"""


def init(folder: Path, data: str | None, model: dict[str, Any], reading: dict[str, Any]) -> str:
    """Writes nothing unless it can write everything. Returns what to tell the user."""
    packaged = [SHARE / "config.schema.json", *sorted(PROFILES.glob("*/*"))]
    if not data:
        packaged += [SHARE / "config.yaml", *sorted((SHARE / "data").iterdir())]
    files = {folder / path.relative_to(SHARE): path.read_bytes() for path in packaged}
    files[folder / "Snakefile"] = _snakefile().encode()
    if data:
        files |= _own_study(folder, data, model, reading)
    for path, content in files.items():
        is_same = path.is_file() and path.read_bytes() == content
        if (path.exists() or path.is_symlink()) and not is_same:
            raise UserError(f"{path} already exists, so nothing was written. Choose a new folder.")
    for path, content in files.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return f"Made a study in {folder}. Next:\n  cd {shlex.quote(str(folder))}\n  bayesmake run"


def _snakefile() -> str:
    """The project's own, but including the installed workflow."""
    body = (SHARE / "Snakefile").read_text().partition('include: "workflow/Snakefile"')[2]
    return (
        "# Edit config.yaml, then run `bayesmake run` or `snakemake --cores N`.\n"
        "# Rules and handlers of your own go at the end.\n"
        f"from bayesmake.resources import SNAKEFILE\n\n\ninclude: str(SNAKEFILE){body}"
    )


def _own_study(
    folder: Path, data: str, model: dict[str, Any], reading: dict[str, Any]
) -> dict[Path, bytes]:
    from bayesmake.data.fetch import fetch
    from bayesmake.data.origin import Origin
    from bayesmake.data.selection import DataFile
    from bayesmake.data.sources import shown

    with TemporaryDirectory() as scratch:
        # A misspelt column is better found now than by the first run.
        copy = Path(scratch) / "data"
        fetch(data, copy, sha256=None, retries=1, timeout=30)
        file = DataFile(copy, Origin(shown(data)), reading, {}, [])
        response, body = (_regression if "formula" in model else _one_column)(file, model)
        files, source = {}, data
        if not is_url(data):
            path = Path(data).resolve()
            if path.is_relative_to(folder.resolve()):
                source = path.relative_to(folder.resolve()).as_posix()
            else:
                source = f"data/{Path(data).name}"
                files[folder / source] = copy.read_bytes()
    stated = {"source": source, **reading} if reading else source
    name = re.sub(r"\W+", "_", response).strip("_")[:40] or "study"
    text = HEAD.format(name=_yaml(name), data=_yaml(stated)) + body
    return files | {folder / "config.yaml": text.encode()}


def _yaml(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _one_column(file: "DataFile", model: dict[str, Any]) -> tuple[str, str]:
    """The response's name, and the analysis's lines after `data`."""
    from bayesmake.data.prepare import read_columns
    from bayesmake.data.selection import Columns

    read_columns(file, Columns([model["column"]]))
    return model["column"], ONE_COLUMN.format(column=_yaml(model["column"]))


def _regression(file: "DataFile", model: dict[str, Any]) -> tuple[str, str]:
    from bayesmake.config.parse import parse_analysis
    from bayesmake.models.regression.design import Design
    from bayesmake.models.regression.spec import RegressionSpec

    try:
        spec = parse_analysis("new", {"data": "data", "model": "regression", **model}).spec
    except UserError as error:
        raise UserError(re.sub(r"(?m)^analyses\.new(\.|: )", "", str(error))) from None
    assert isinstance(spec, RegressionSpec)
    rows = spec.read(file)
    design = Design(spec.parsed, rows)
    keys = {"formula": spec.formula, "family": spec.family} | model
    coefficients = design.names[design.has_intercept :]
    body = REGRESSION.format(
        keys="\n".join(f"    {key}: {_yaml(value)}" for key, value in keys.items()),
        suggestions="\n".join(f"    # {line}" for line in _suggestions(spec, design, rows)),
        prior=_yaml(f"b[{coefficients[0]}]") if coefficients else "b",
    )
    return spec.parsed.response_name, body


def _suggestions(spec: "RegressionSpec", design: "Design", rows: "Sample") -> Iterator[str]:
    """Keys that work once the # is removed, since they name the file's own columns and labels."""
    statements = [f"b[{name}] > 0" for name in design.names[design.has_intercept :][:1]]
    for name in design.predictors[:1]:
        if design.is_categorical(name):
            low, high = (_yaml(label) for label in (rows.levels[name][0], rows.levels[name][-1]))
        else:
            low, high = (f"{end:.12g}" for end in (rows[name].min(), rows[name].max()))
        yield "predict:                  # scenarios; the other columns are averaged over"
        yield f"  first: {{{_yaml(name)}: {low}}}"
        yield f"  last: {{{_yaml(name)}: {high}}}"
        statements.append("last - first > 0")
    if statements:
        yield f"hypotheses: {_yaml(statements)}"
    factors = [it for it in design.predictors if design.is_categorical(it)]
    orders = {it: rows.levels[it] for it in factors if len(rows.levels[it]) <= MOST_LISTED}
    if orders and not spec.categories:
        yield f"categories: {_yaml(orders)}   # the first of each is the reference"
