"""The `bayesmake` command. It imports a subcommand's code only when that is the one to run."""

import argparse
import sys
from pathlib import Path

from bayesmake import __version__
from bayesmake.errors import UserError, printable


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


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["run"] and not {"-h", "--help"} & set(arguments):
        from bayesmake.runtime.launch import launch

        launch(arguments[1:])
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
