"""The one adapter around CmdStanPy: a problem in, arrays of draws out."""

import itertools
import logging
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np

from bayesmake.arrays import Array, Draws
from bayesmake.families.base import StanProblem

CELLS_AT_ONCE = 2**20
_CAUSE = re.compile(r"(?:Exception: |Unrecoverable error|Log probability |Gradient evalua).*")


class Refused(Exception):
    """The program rejected its data or every starting point; the message is Stan's reason."""


@dataclass(frozen=True)
class Run:
    draws: Draws
    """The parameters, each (chain, draw)."""
    statistics: Draws
    """The sampler's own columns, such as divergent__."""
    extras: Draws
    """Each (chain * draw, element)."""


class Stan:
    def __init__(self, executable: Path, threads: int = 1) -> None:
        cmdstanpy.utils.get_logger().setLevel(logging.ERROR)
        self._model = cmdstanpy.CmdStanModel(exe_file=executable)
        self._threads = threads

    def sample(self, problem: StanProblem, settings: dict[str, Any], seed: int) -> Run:
        # A folder of its own: CmdStan's file names clash within a second, and commas break them.
        with tempfile.TemporaryDirectory(prefix="bayesmake") as scratch:
            try:
                fit = self._model.sample(
                    problem.data,
                    seed=seed,
                    output_dir=scratch,
                    parallel_chains=self._threads,
                    force_one_process_per_chain=not problem.is_light,
                    sig_figs=9 if problem.is_light else 17,
                    show_progress=False,
                    **settings,
                )
            except RuntimeError as error:
                raise _cause(Path(scratch), error) from None
            names = list(fit.column_names)
            table = _read(fit.csv_files, settings["iter_sampling"], len(names), problem)
        return _split(table, names, problem)


def _cause(scratch: Path, error: RuntimeError) -> Exception:
    consoles = [path.read_text(errors="replace") for path in sorted(scratch.glob("*stdout*"))]
    # A sampler that was killed has not refused anything, whatever it printed on its way.
    for console in consoles:
        if "Iteration:" not in console and (causes := _CAUSE.findall(console)):
            cause = re.sub(r"Exception: |/\S*/(?=\w+\.stan)|\./(?=\w+\.stan)", "", causes[-1])
            return Refused(cause.strip())
    return error


def _read(files: list[str], draws: int, width: int, problem: StanProblem) -> Array:
    """(chain, draw, column). Pointwise output can be huge, so it is held on disk."""
    shape = (len(files), draws, width)
    with tempfile.TemporaryFile() as backing:
        table = np.memmap(backing, float, shape=shape) if problem.extras else np.empty(shape)
    block = max(1, CELLS_AT_ONCE // width)
    for chain, file in enumerate(files):
        with Path(file).open() as text:
            lines = (line for line in text if not line.startswith(("#", "lp__")))
            for start in range(0, draws, block):
                values = np.loadtxt(itertools.islice(lines, block), delimiter=",", ndmin=2)
                if len(values) != min(block, draws - start):
                    raise OSError("Stan's output is cut short; is the disk for TMPDIR full?")
                table[chain, start : start + block] = values
    return table


def _split(table: Array, names: list[str], problem: StanProblem) -> Run:
    draws, statistics, extras = {}, {}, {}
    variables = itertools.groupby(range(len(names)), lambda index: names[index].split("[")[0])
    for variable, group in variables:
        columns = list(group)
        if variable in problem.extras:
            extras[variable] = table.reshape(-1, len(names))[:, columns[0] : columns[-1] + 1]
        else:
            target = statistics if variable.endswith("__") else draws
            target.update({names[index]: np.array(table[:, :, index]) for index in columns})
    return Run(problem.to_parameters(draws), statistics, extras)
