"""The `bayesmake` command. It imports a subcommand's code only when that is the one to run."""

import argparse
import re
import shlex
import sys
from contextlib import chdir
from pathlib import Path

from bayesmake import __version__
from bayesmake.errors import UserError, printable

READING_OPTIONS = ("sheet", "decimal", "encoding", "missing", "lines")
MODEL_OPTIONS = ("column", "formula", "family", "success", "trials", "exposure", "se")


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
    init.add_argument(
        "--formula", metavar="TEXT", help='a regression, such as "y ~ x + (1 | group)"'
    )
    init.add_argument(
        "--family",
        metavar="NAME",
        help="how the formula's response varies: normal (the default), student_t, lognormal, "
        "gamma, weibull, binomial, poisson, negative_binomial or ordinal",
    )
    init.add_argument(
        "--success", metavar="LABEL", help="of a binomial's two labels, the one that counts"
    )
    init.add_argument("--trials", metavar="NAME", help="the column of a binomial's trials")
    init.add_argument("--exposure", metavar="NAME", help="the column of a count's time or area")
    init.add_argument("--se", metavar="NAME", help="a column of known standard errors")
    for side in ("above", "below"):
        init.add_argument(
            f"--censored-{side}", metavar="CONDITION", help=f"rows whose true value lies {side}"
        )
    init.add_argument(
        "--categories",
        nargs="+",
        action="append",
        metavar=("COLUMN", "LABEL"),
        help="a column's labels in order, the reference first; once for each column",
    )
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

    def categories(advice: re.Match[str]) -> str:
        return f"--categories {shlex.quote(advice[1])} {advice[2].replace(',', '')}"

    keys = "|".join(READING_OPTIONS)
    message = re.sub(r"data\.missing to \{.*?: \[\]\}", "data.missing to []", message)
    message = re.sub(rf"\bdata\.({keys})\b(?: to \[(.*?)\])?", option, message)
    message = re.sub(r"\bcategories: \{(.*?): \[(.*?)\]\}", categories, message)
    message = re.sub(r"'censored: \{(\w+): (.*?)\}'", r'--censored-\1 "\2"', message)
    message = re.sub(r"'formula: (.*?)'", r'--formula "\1"', message)
    message = re.sub(r"'(family|success): (.*?)'", r"--\1 \2", message)
    return re.sub(r"'(success|trials|exposure|se|categories)'", r"--\1", message)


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


def _model_keys(options: argparse.Namespace) -> dict[str, object]:
    """The options as an analysis's keys."""
    censored = {"above": options.censored_above, "below": options.censored_below}
    keys = {key: getattr(options, key) for key in MODEL_OPTIONS}
    keys["censored"] = {side: text for side, text in censored.items() if text}
    keys["categories"] = {column: labels for column, *labels in options.categories or ()}
    return {key: value for key, value in keys.items() if value}


def _init(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    model = _model_keys(options)
    if options.column and options.formula:
        parser.error("give --column or --formula, not both")
    if bool(options.data) != bool(options.column or options.formula):
        parser.error("--data goes together with --column or --formula")
    if not options.formula and (others := [key for key in model if key != "column"]):
        parser.error(f"--{others[0]} needs --data and --formula")
    if any(len(listing) < 2 for listing in options.categories or ()):
        parser.error("--categories takes a column and its labels, as in --categories arm low high")
    reading = {key: it for key in READING_OPTIONS if (it := getattr(options, key)) is not None}
    if reading and not options.data:
        parser.error(f"--{next(iter(reading))} needs --data")
    if options.lines and not 0 < options.lines[0] <= options.lines[1]:
        parser.error("--lines takes the first and last line of data, counted from 1")
    from bayesmake.scaffold import init

    try:
        print(init(options.folder, options.data, model, reading))
    except UserError as error:
        raise UserError(_with_options(str(error))) from None
    except OSError as error:
        sys.exit(f"Error: cannot write {error.filename}: {error.strerror}.")
