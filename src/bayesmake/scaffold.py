"""`bayesmake init`: a study folder that runs as it is."""

import json
import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bayesmake.data.sources import is_url
from bayesmake.errors import UserError
from bayesmake.resources import PROFILES, SHARE

CONFIG = """\
# yaml-language-server: $schema=config.schema.json
#
# Run with `bayesmake run`, then open results/report.html. After an edit, only what it affects
# is recomputed.

seed: 1
interval: 0.95

analyses:
  {name}:
    data: {data}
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


def init(folder: Path, data: str | None, column: str | None, reading: dict[str, Any]) -> str:
    """Writes nothing unless it can write everything. Returns what to tell the user."""
    packaged = [SHARE / "config.schema.json", *sorted(PROFILES.glob("*/*"))]
    if not (data and column):
        packaged += [SHARE / "config.yaml", *sorted((SHARE / "data").iterdir())]
    files = {folder / path.relative_to(SHARE): path.read_bytes() for path in packaged}
    files[folder / "Snakefile"] = _snakefile().encode()
    if data and column:
        files |= _own_study(folder, data, column, reading)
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


def _own_study(folder: Path, data: str, column: str, reading: dict[str, Any]) -> dict[Path, bytes]:
    from bayesmake.data.fetch import fetch
    from bayesmake.data.reading import Request, read_table
    from bayesmake.data.sources import shown

    with TemporaryDirectory() as scratch:
        # A misspelt column is better found now than by the first run.
        copy = Path(scratch) / "data"
        fetch(data, copy, sha256=None, retries=1, timeout=30)
        read_table(copy, shown(data), Request([column], **reading))
        files, source = {}, data
        if not is_url(data):
            path = Path(data).resolve()
            if path.is_relative_to(folder.resolve()):
                source = path.relative_to(folder.resolve()).as_posix()
            else:
                source = f"data/{Path(data).name}"
                files[folder / source] = copy.read_bytes()
    stated = {"source": source, **reading} if reading else source
    text = CONFIG.format(
        name=json.dumps(re.sub(r"\W+", "_", column).strip("_")[:40] or "study", ensure_ascii=False),
        data=json.dumps(stated, ensure_ascii=False),
        column=json.dumps(column, ensure_ascii=False),
    )
    return files | {folder / "config.yaml": text.encode()}
