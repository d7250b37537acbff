"""The one adapter around CmdStanPy: a problem in, arrays of draws out."""

import errno
import itertools
import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cmdstanpy
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.csv

from bayesmake.arrays import Array
from bayesmake.draws import Draws
from bayesmake.engines.stan.compiler import executable
from bayesmake.engines.stan.console import cause_of, read_console
from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.progress import progress
from bayesmake.engines.stan.toolchain import provide
from bayesmake.models.stan_problem import StanProblem
from bayesmake.posterior.archive import Chains

CELLS_AT_ONCE = 2**20


cmdstanpy.utils.get_logger().disabled = True
# CmdStanPy would hold each chain's whole file in memory to count its lines; _read does that too.
cmdstanpy.CmdStanMCMC._validate_csv_files = lambda self: None  # type: ignore[method-assign]


class Stan:
    def __init__(self, snapshot: Path, threads: int, say: Callable[[str], None]) -> None:
        program, toolchain = Program.load(snapshot), provide(say)
        # Given the source as well, CmdStanPy would compile it again, with no lock.
        self._model = cmdstanpy.CmdStanModel(exe_file=executable(program, toolchain, say))
        self._threads, self._say = threads, say

    def sample(self, problem: StanProblem, settings: dict[str, Any], seed: int) -> Chains:
        # A folder of its own: CmdStan's file names clash within a second, and commas break them.
        with (
            tempfile.TemporaryDirectory(prefix="bayesmake") as scratch,
            progress(Path(scratch), settings, self._say),
        ):
            # CmdStanPy's own writer visits each number in Python, and takes ten times as long.
            data = Path(scratch) / "data.json"
            data.write_text(
                json.dumps(problem.data, default=lambda numbers: (numbers * 1).tolist())
            )
            try:
                fit = self._model.sample(
                    str(data),
                    seed=seed,
                    output_dir=scratch,
                    parallel_chains=self._threads,
                    force_one_process_per_chain=self._threads > 1 or not problem.is_light,
                    sig_figs=problem.digits,
                    show_progress=False,
                    **settings,
                )
            except (RuntimeError, ValueError) as error:
                raise cause_of(read_console(Path(scratch)), error) from None
            read_console(Path(scratch))
            found = _read(fit.csv_files, fit.column_names, settings["iter_sampling"], problem)
        return Chains(problem.named(found.draws, seed), found.statistics)


def _read(files: list[str], names: Sequence[str], size: int, problem: StanProblem) -> Chains:
    """Reads a block of lines at a time: pointwise output can be larger than memory."""
    variables = np.array([name.split("[")[0] for name in names])
    pointwise = {name: variables == name for name in problem.pointwise if name in variables}
    extras = {name: _on_disk(len(files) * size, int(at.sum())) for name, at in pointwise.items()}
    kept = np.flatnonzero(~np.isin(variables, [*pointwise, *problem.unused])).tolist()
    table = np.empty((len(kept), len(files) * size))
    filled = 0
    for file in files:
        with Path(file).open("rb") as text:
            lines = (line for line in text if not line.startswith((b"#", b"lp__")))
            while block := list(itertools.islice(lines, 1 + CELLS_AT_ONCE // len(names))):
                values = _numbers(block).reshape(len(block), len(names))
                rows, filled = slice(filled, filled + len(values)), filled + len(values)
                table[:, rows] = values[:, kept].T
                for name, at in pointwise.items():
                    extras[name][rows] = values[:, at]
    if filled < len(files) * size:
        raise OSError(errno.ENOSPC, "Stan's output is cut short; the disk for TMPDIR may be full")
    columns = {names[i]: row.reshape(len(files), size) for i, row in zip(kept, table, strict=True)}
    statistics = {name: columns.pop(name) for name in names if name.endswith("__")}
    return Chains(Draws.of_elements(columns, extras), statistics)


def _numbers(lines: list[bytes]) -> Array:
    """As one column, which Arrow parses equally fast however wide the lines are."""
    text = pa.BufferReader(b"".join(lines).replace(b",", b"\n"))
    reading = pa.csv.ReadOptions(column_names=["x"], use_threads=False)
    converting = pa.csv.ConvertOptions(column_types={"x": pa.float64()}, null_values=[])
    return pa.csv.read_csv(text, reading, convert_options=converting)["x"].to_numpy()


def _on_disk(rows: int, columns: int) -> Array:
    with tempfile.NamedTemporaryFile() as backing:
        file = h5py.File(backing.name, "w", locking=False)
    return file.create_dataset("values", (rows, columns), float)
