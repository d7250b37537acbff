"""`bayesmake run`: Snakemake with the defaults that suit a study."""

import gc
import os
import re
import sys
from pathlib import Path

from bayesmake.resources import PROFILES, SNAKEFILE
from bayesmake.runtime import warm
from bayesmake.runtime.progress import ProgressFilter
from bayesmake.runtime.snakemake_adapter import folder_and_snakefiles, run_snakemake

CHOOSES_CORES = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
EVERYDAY = ("-c", "--cores", "-d", "--directory", "--config", "-F", "-R", "--force")
"""With any other option, such as -n or --verbose, Snakemake's own output is shown in full."""
_IMPORTS_WORKFLOW = re.compile(
    r"^[^#\n]*\b((from|import) +([\w., ]+, *)?bayesmake\.|from +bayesmake +import +"
    r"(\([\w,\s]*|[\w, ]*))\b(resources|runtime)\b",
    re.MULTILINE,
)
_INCLUDE = re.compile(r"""^\s*include:\s*["']([^"']+)["']""", re.MULTILINE)


def launch(given: list[str]) -> None:
    try:
        _launch(given)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        warm.stop()


def _launch(given: list[str]) -> None:
    flags = [argument for argument in given if argument.startswith("-")]
    is_everyday = all(flag.startswith(EVERYDAY) for flag in flags)
    if is_everyday and (os.cpu_count() or 1) > 1:
        warm.start()  # Its imports overlap with Snakemake's.
    gc.set_threshold(100_000)  # Collecting garbage during the imports finds none, slowly.

    folder, snakefiles = folder_and_snakefiles(given)
    if folder.exists() and not os.access(folder, os.W_OK):
        sys.exit(f"Error: {folder.absolute()} is read-only. Run a copy of the study elsewhere.")
    snakefile = next(filter(_includes_workflow, snakefiles), SNAKEFILE)
    profiles = (folder / "profiles/default", Path("profiles/default"))
    profile = next(filter(Path.is_dir, profiles), PROFILES / "default")
    cores = [] if any(flag.startswith(CHOOSES_CORES) for flag in flags) else ["--cores", "all"]
    # Later arguments win, and the files come after --cores so that nothing swallows a target.
    files = [f"--workflow-profile={profile.absolute()}", f"--snakefile={snakefile.absolute()}"]
    run_snakemake([*cores, *files, *given], ProgressFilter() if is_everyday else None)


def _includes_workflow(snakefile: Path, includers: tuple[Path, ...] = ()) -> bool:
    """A study may share its folder with a Snakefile that is about something else."""
    if not snakefile.is_file() or snakefile.resolve() in includers:
        return False
    text, includers = snakefile.read_text("utf-8", "replace"), (*includers, snakefile.resolve())
    included = (snakefile.parent / name for name in _INCLUDE.findall(text))
    return bool(_IMPORTS_WORKFLOW.search(text)) or any(
        _includes_workflow(path, includers) for path in included
    )
