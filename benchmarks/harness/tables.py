"""Prints the rows as Markdown, with the machine that they were measured on."""

import os
import platform
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

import psutil
from outcomes import Row
from processes import CORES
from sides import BENCHMARKS

from bayesmake import __version__
from bayesmake.engines.stan.toolchain import locate

PEERS = ("arviz", "bambi", "cmdstanpy", "jax", "numpyro", "nutpie", "pandas", "pymc")


def machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    folders = [str(path) for path in BENCHMARKS.glob(".venv/lib/*/site-packages")]
    installed = {
        found.name.lower(): found.version for found in metadata.distributions(path=folders)
    }
    return (
        f"{named[1] if named else platform.machine()}, {len(CORES)} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"load {os.getloadavg()[0]:.1f} at the start. "
        f"Python {platform.python_version()}, bayesmake {__version__}, CmdStan {locate().version}. "
        f"Peers: {', '.join(f'{name} {installed.get(name)}' for name in PEERS)}{_of_r()}. "
        "Memory is the peak PSS of the process tree."
    )


def _of_r() -> str:
    if not shutil.which("Rscript"):
        return ""
    code = 'for (p in c("lme4", "rstanarm")) cat(",", p, format(packageVersion(p)))'
    return subprocess.run(["Rscript", "-e", code], capture_output=True, text=True).stdout


def print_table(title: str, rows: list[Row]) -> None:
    if not rows:
        return
    headings = [heading for heading in max(rows, key=len) if heading != "note"]
    lines = [
        headings,
        ["---"] * len(headings),
        *([row.get(h, "") for h in headings] for row in rows),
    ]
    print(f"\n## {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n")
    if notes := [f"- {row['work']}. {row['note']}" for row in rows if row.get("note")]:
        print("", *notes, sep="\n")
