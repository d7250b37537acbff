"""The `bayesmake` command. It imports a subcommand's code only when that is the one to run."""

import argparse
import gc
import os
import sys
from pathlib import Path

from bayesmake import __version__
from bayesmake.errors import UserError, printable
from bayesmake.resources import PROFILES, SNAKEFILE

CHOOSES_CORES = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
EVERYDAY = ("-c", "--cores", "-d", "--directory", "--config", "-F", "-R", "--force")
"""With any other option, such as -n or --verbose, Snakemake's own output is shown in full."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bayesmake", description="Checked Bayesian estimates, figures and a report."
    )
    parser.add_argument("--version", action="version", version=f"bayesmake {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="make a study folder; overwrites nothing")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--data", metavar="FILE", help="your table; without it, the worked examples")
    init.add_argument("--column", metavar="NAME", help="the column of measurements")
    init.add_argument("--sheet", metavar="NAME", help="the sheet, if several have that column")
    commands.add_parser(
        "run",
        help="run the study here, or in -d DIR, on all cores; takes Snakemake's arguments",
        description="Runs the study in this folder, or in -d DIR, on all cores. Takes any of "
        "Snakemake's arguments (see `snakemake --help`), such as -n, --cores 2, "
        "--profile profiles/slurm, or a target: data, priors, fits, summaries, checks, figures, "
        "report, or a file under results/.",
    )
    return parser


def _run(given: list[str]) -> None:
    from bayesmake.pipeline import warm

    flags = [argument for argument in given if argument.startswith("-")]
    is_everyday = all(flag.startswith(EVERYDAY) for flag in flags)
    if is_everyday and (os.cpu_count() or 1) > 1:
        warm.start()  # Its imports overlap with Snakemake's.
    gc.set_threshold(100_000)  # Collecting garbage during the imports finds none, slowly.

    from snakemake.cli import main as snakemake
    from snakemake.logging import logger

    from bayesmake.pipeline.brief import Brief

    if is_everyday:
        logger.addFilter(Brief())
    cores = [] if any(flag.startswith(CHOOSES_CORES) for flag in flags) else ["--cores", "all"]
    has_own_profile = Path("profiles/default").is_dir()
    profile = [] if has_own_profile else ["--workflow-profile", str(PROFILES / "default")]
    # Later arguments win, and --snakefile goes last so that nothing swallows a target.
    snakemake([*cores, *profile, "--snakefile", str(SNAKEFILE), *given])


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["run"] and not {"-h", "--help"} & set(arguments):
        _run(arguments[1:])
        return
    parser = _parser()
    options = parser.parse_args(arguments)
    if bool(options.data) != bool(options.column):
        parser.error("--data and --column go together")
    from bayesmake.scaffold import init

    try:
        print(init(options.folder, options.data, options.column, options.sheet))
    except UserError as error:
        sys.exit(printable(f"Error: {error}"))
    except OSError as error:
        sys.exit(f"Error: cannot write {error.filename}: {error.strerror}.")
