"""`bayesmake run`: Snakemake with the defaults that suit a study."""

import gc
import os
from pathlib import Path

from bayesmake.resources import PROFILES, SNAKEFILE
from bayesmake.runtime import warm

CHOOSES_CORES = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
EVERYDAY = ("-c", "--cores", "-d", "--directory", "--config", "-F", "-R", "--force")
"""With any other option, such as -n or --verbose, Snakemake's own output is shown in full."""


def launch(given: list[str]) -> None:
    flags = [argument for argument in given if argument.startswith("-")]
    is_everyday = all(flag.startswith(EVERYDAY) for flag in flags)
    if is_everyday and (os.cpu_count() or 1) > 1:
        warm.start()  # Its imports overlap with Snakemake's.
    gc.set_threshold(100_000)  # Collecting garbage during the imports finds none, slowly.

    from snakemake.cli import main as snakemake
    from snakemake.logging import logger

    from bayesmake.runtime.brief import Brief

    if is_everyday:
        logger.addFilter(Brief())
    cores = [] if any(flag.startswith(CHOOSES_CORES) for flag in flags) else ["--cores", "all"]
    has_own_profile = Path("profiles/default").is_dir()
    profile = [] if has_own_profile else ["--workflow-profile", str(PROFILES / "default")]
    # Later arguments win, and --snakefile goes last so that nothing swallows a target.
    snakemake([*cores, *profile, "--snakefile", str(SNAKEFILE), *given])
