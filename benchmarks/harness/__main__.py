"""Measures bayesmake against its speed targets, and each feature at two sizes."""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import formulas
import overheads
import regression
import stan_studies
import wide
from outcomes import Row, Trial
from sampling import ess_per_second
from sides import say, warm_up
from tables import machine, print_table

TARGETS: dict[str, Callable[[Trial], list[Row]]] = {
    "rebuild-warm": overheads.warm_rebuild,
    "rebuild-cold": overheads.cold_rebuild,
    "ess-40": partial(ess_per_second, 40, 3),
    "ess-2000": partial(ess_per_second, 2000, 15),
    "ess-100000": partial(ess_per_second, 100_000, 200),
    "ess-untied": partial(ess_per_second, 2000, 2, whole=False),
    "stan-groups": stan_studies.groups,
    "calibration": stan_studies.calibration,
    "own-stan": stan_studies.own_stan,
    "exact-groups": overheads.exact_groups,
    "many-rows": overheads.many_rows,
    "nothing-to-do": overheads.nothing_to_do,
}
FIVE = {
    f"regression-{name}": partial(regression.against_samplers, name) for name in formulas.SIMULATED
}
REGRESSION = FIVE | {
    "regression-crossed-normal": regression.crossed_normal,
    "regression-million": regression.million_rows,
}
WIDE = {f"wide-{name}": partial(wide.growth, name) for name in wide.FEATURES}
BENCHMARKS = TARGETS | REGRESSION | WIDE
SETS = {"targets": list(TARGETS), "regression-five": list(FIVE)} | {
    prefix: [name for name in BENCHMARKS if name.startswith(prefix)]
    for prefix in ("rebuild", "ess", "regression", "wide")
}


def parse() -> argparse.Namespace:
    known = f"Sets: {', '.join(SETS)}. Benchmarks: {', '.join(BENCHMARKS)}."
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__, epilog=known)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="a set or a benchmark; by default all"
    )
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that all works")
    parser.add_argument(
        "--repeats", type=int, metavar="N", help="runs of each side; by default 1 to 5"
    )
    parser.add_argument(
        "--problems",
        type=Path,
        metavar="FILE",
        help="JSON that gives other tables for the five regressions, and runs those by default: "
        '{"slopes": {"data": "a CSV, from the folder of FILE", "formula": "y ~ x + (x | g)", '
        '"family": "normal, binomial or poisson"}, ...}',
    )
    options = parser.parse_intermixed_args()
    try:
        options.problems = formulas.listed_in(options.problems) if options.problems else {}
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"--problems: {type(error).__name__}: {error}")
    if strays := options.problems.keys() - formulas.SIMULATED.keys():
        parser.error(f"--problems: '{min(strays)}' is none of {', '.join(formulas.SIMULATED)}")
    options.names = options.names or [f"regression-{name}" for name in options.problems]
    options.names = [
        name for given in options.names or BENCHMARKS for name in SETS.get(given, [given])
    ]
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark '{unknown[0]}'. {known}")
    if options.repeats is not None and options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    return options


def main() -> None:
    options, targets, features, failures = parse(), [], [], []
    print(machine(), flush=True)
    if options.quick:
        print("\nThese are tiny sizes, so the figures and verdicts mean nothing.")
    try:
        for name in dict.fromkeys(options.names):
            say(f"{name} ...", end=" ")
            start = time.perf_counter()
            try:
                warm_up()
                with TemporaryDirectory(prefix="benchmark") as scratch:
                    trial = Trial(Path(scratch), options.quick, options.repeats, options.problems)
                    rows = BENCHMARKS[name](trial)
            except Exception as error:
                failures.append(f"\n## {name} failed\n\n```\n{type(error).__name__}: {error}\n```")
                say("failed")
            else:
                (features if name in WIDE else targets).extend(rows)
                say(f"{time.perf_counter() - start:.0f} s")
    finally:
        print_table("Targets", [*targets, *regression.overall()])
        print_table("Features", features)
        print(*failures, sep="\n")
    sys.exit(bool(failures) or any(row.get("met?", "").startswith("VOID") for row in targets))


if __name__ == "__main__":
    main()
