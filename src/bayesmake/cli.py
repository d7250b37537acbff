"""The `bayesmake` command. It imports a subcommand's code only when that is the one to run."""

import argparse
import re
import sys
from contextlib import chdir
from pathlib import Path

from bayesmake import __version__
from bayesmake.errors import UserError, printable

READING_OPTIONS = ("sheet", "decimal", "encoding", "missing", "lines")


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
    init.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
    init.add_argument("--encoding", metavar="NAME", help="the text encoding, such as cp1251")
    init.add_argument(
        "--missing", nargs="*", metavar="VALUE", help="cells that mean 'no value', such as -999"
    )
    init.add_argument(
        "--lines", nargs=2, type=int, metavar=("FIRST", "LAST"), help="the lines that hold data"
    )
    commands.add_parser(
        "run",
        help="run the study here, or in -d DIR, on all cores; takes Snakemake's arguments",
        description="Runs the study in this folder, or in -d DIR, on all cores. Takes any of "
        "Snakemake's arguments (see `snakemake --help`), such as -n, --cores 2, "
        "--profile profiles/slurm, or a target: data, priors, fits, summaries, checks, figures, "
        "report, or a file under results/.",
    )
    clean = commands.add_parser(
        "clean", help="show the store's size, and free the fits that the config does not use"
    )
    clean.add_argument("-d", "--directory", type=Path, default=".", metavar="DIR", help="the study")
    clean.add_argument("-n", "--dry-run", action="store_true", help="only show what would be freed")
    clean.add_argument(
        "--configfile", nargs="+", type=Path, default=[], metavar="FILE", help="as for run"
    )
    return parser


def _with_options(message: str) -> str:
    """There is no config yet, so advice to set data.lines to [2, 9] becomes --lines 2 9."""

    def option(advice: re.Match[str]) -> str:
        if advice[2] is None:
            return f"--{advice[1]}"
        return f"--{advice[1]} {advice[2].replace(',', '') or 'with no value'}"

    keys = "|".join(READING_OPTIONS)
    return re.sub(rf"\bdata\.({keys})\b(?: to \[(.*?)\])?", option, message)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["run"] and not {"-h", "--help"} & set(arguments):
        from bayesmake.runtime.launch import launch

        launch(arguments[1:])
        return
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        _clean(options) if options.command == "clean" else _init(parser, options)
    except UserError as error:
        sys.exit(printable(f"Error: {error}"))
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}.")


def _clean(options: argparse.Namespace) -> None:
    from bayesmake.runtime.cleaning import clean

    config_files = [path.absolute() for path in options.configfile]
    with chdir(options.directory):
        for line in clean(config_files, options.dry_run):
            print(printable(line))


def _init(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if bool(options.data) != bool(options.column):
        parser.error("--data and --column go together")
    reading = {key: it for key in READING_OPTIONS if (it := getattr(options, key)) is not None}
    if reading and not options.data:
        parser.error(f"--{next(iter(reading))} needs --data and --column")
    if options.lines and not 0 < options.lines[0] <= options.lines[1]:
        parser.error("--lines takes the first and last line of data, counted from 1")
    from bayesmake.scaffold import init

    try:
        print(init(options.folder, options.data, options.column, reading))
    except UserError as error:
        raise UserError(_with_options(str(error))) from None
    except OSError as error:
        sys.exit(f"Error: cannot write {error.filename}: {error.strerror}.")
