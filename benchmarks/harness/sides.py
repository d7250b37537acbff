"""Starts bayesmake and its peers in a scratch study."""

import functools
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from processes import CORES, Usage, measure

from bayesmake.engines.stan.compiler import executable
from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.toolchain import provide

BENCHMARKS = Path(__file__).resolve().parents[1]
PROGRAMS = BENCHMARKS / "stan"
PEERS_PYTHON = str(BENCHMARKS / ".venv" / "bin" / "python")

say = functools.partial(print, file=sys.stderr, flush=True)


def write_study(folder: Path, table: pd.DataFrame, **analysis: Any) -> Path:
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "data.csv", index=False)
    configure(folder, {"main": analysis})
    return folder


def configure(folder: Path, analyses: dict[str, dict[str, Any]], **top: Any) -> None:
    analyses = {name: {"data": "data.csv"} | keys for name, keys in analyses.items()}
    (folder / "config.yaml").write_text(json.dumps({"analyses": analyses, **top}))


def bayesmake(folder: Path, *arguments: str, **how: Any) -> Usage:
    return measure([sys.executable, "-m", "bayesmake", *arguments], folder, **how)


def rebuild(folder: Path, *targets: str, **how: Any) -> Usage:
    for made in ("results", "logs", ".snakemake"):
        shutil.rmtree(folder / made, ignore_errors=True)
    return bayesmake(folder, "run", *targets, "--cores", str(len(CORES)), **how)


def posterior(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "results/main/summary.csv").query("stage == 'posterior'")


def contender(script: str, folder: Path, request: dict[str, Any], **how: Any) -> Usage:
    path, asked = BENCHMARKS / "contenders" / f"{script}.py", request | {"cores": len(CORES)}
    python = sys.executable if script.endswith("bayesmake") else PEERS_PYTHON
    return measure([python, str(path), json.dumps(asked)], folder, **how)


def r_contender(script: str, folder: Path, *arguments: object, **how: Any) -> Usage:
    path = BENCHMARKS / "contenders" / f"{script}.R"
    return measure(["Rscript", str(path), *map(str, arguments)], folder, **how)


@functools.cache
def warm_up() -> None:
    """Compiles the built-in programs, and fills the caches of byte code and fonts."""
    with TemporaryDirectory() as scratch:
        bayesmake(Path(scratch), "init", ".")
        rebuild(Path(scratch))


def own_program(name: str) -> dict[str, Any]:
    """The keys of an analysis with this program, which is compiled here so as not to be timed."""
    source = PROGRAMS / f"{name}.stan"
    executable(Program.read(source), provide(say), say)
    return {"model": "stan", "stan_file": str(source), "levels": {"J": "site"}}


def peer_executable(name: str) -> str:
    """Built by the same CmdStan and compiler as bayesmake's programs."""
    toolchain = provide(say)
    build = BENCHMARKS / ".build" / toolchain.version
    build.mkdir(parents=True, exist_ok=True)
    source = shutil.copy2(PROGRAMS / f"{name}.stan", build)
    variables = toolchain.environment() | {"CMDSTAN": str(toolchain.cmdstan)}
    contender("compile_stan", build, {"source": source}, variables=variables)
    return str(build / name)
