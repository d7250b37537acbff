"""Finds CmdStan, or installs conda-forge's build of it into the user's cache."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from bayesmake.errors import UserError

PINNED = "2.39.0"
OLDEST = (2, 37)
PLAIN_PATH = r"[\w/.@+-]+"


def cache_folder() -> Path:
    return Path(os.environ.get("BAYESMAKE_CACHE") or user_cache_path("bayesmake")).absolute()


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    is_managed: bool

    @property
    def prefix(self) -> Path:
        """The conda environment that CmdStan is in, if it is in one."""
        return self.cmdstan.parent.parent

    @property
    def version(self) -> str:
        if self.is_managed:
            return PINNED
        makefile = self.cmdstan / "makefile"
        text = makefile.read_text() if makefile.is_file() else ""
        found = re.search(r"CMDSTAN_VERSION := (\d+)\.(\d+)\S*", text)
        if not found or (int(found[1]), int(found[2])) < OLDEST:
            raise UserError(
                f"{self.cmdstan} is not CmdStan {OLDEST[0]}.{OLDEST[1]} or newer. Correct the "
                "CMDSTAN variable, or unset it and bayesmake will install CmdStan itself."
            )
        return found[0].split()[-1]

    def environment(self) -> dict[str, str]:
        """The variables for `make`; the same whether or not a conda environment is active."""
        variables = dict(os.environ)
        if (self.prefix / "conda-meta").is_dir():
            # Activation's flags end in -O2, and a user's -march=native would not run on all nodes.
            for name in ("CXXFLAGS", "CPPFLAGS", "CFLAGS", "LDFLAGS"):
                variables.pop(name, None)
            variables["PATH"] = f"{self.prefix / 'bin'}{os.pathsep}{variables.get('PATH', '')}"
            for pattern in ("*-conda-*-c++", "*-clang++"):
                for compiler in (self.prefix / "bin").glob(pattern):
                    variables["CXX"] = compiler.name
        return variables

    def identity(self) -> list[str]:
        """Whatever, besides the source, decides what a compiled model is."""
        local = self.cmdstan / "make" / "local"
        variables = self.environment()
        flags = [variables.get(name, "") for name in ("CXX", "CXXFLAGS", "CPPFLAGS", "LDFLAGS")]
        settings = local.read_text() if local.is_file() else ""
        return [str(self.cmdstan), self.version, platform.machine(), settings, *flags]

    def make(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                ["make", *arguments],
                cwd=self.cmdstan,
                env=self.environment(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
        except FileNotFoundError:
            raise UserError(f"The CmdStan in {self.cmdstan} needs 'make', not found.") from None


def locate() -> Toolchain:
    """The CmdStan to use. The managed one may not be installed yet."""
    if stated := os.environ.get("CMDSTAN"):
        return Toolchain(Path(stated).absolute(), is_managed=False)
    for prefix in (sys.prefix, os.environ.get("CONDA_PREFIX")):
        if prefix and (Path(prefix) / "bin" / "cmdstan").is_dir():
            return Toolchain(Path(prefix) / "bin" / "cmdstan", is_managed=False)
    prefix = f"cmdstan-{PINNED}-{sys.platform}-{platform.machine()}"
    return Toolchain(cache_folder() / prefix / "bin" / "cmdstan", is_managed=True)


def provide(say: Callable[[str], None]) -> Toolchain:
    from filelock import FileLock

    toolchain = locate()
    complete = toolchain.prefix / "complete"
    if not toolchain.is_managed or complete.exists():
        return toolchain
    if not re.fullmatch(PLAIN_PATH, str(toolchain.prefix)):
        raise UserError(
            f"CmdStan cannot be built in {cache_folder()}. Set BAYESMAKE_CACHE to a folder "
            "whose path has no spaces or punctuation."
        )
    with FileLock(f"{toolchain.prefix}.lock"):
        if not complete.exists():
            say(
                f"Installing CmdStan {PINNED} and its compiler from conda-forge into "
                f"{cache_folder()} (once; 210 MB to download, 2 GB on disk, about a minute)."
            )
            _install(toolchain)
            complete.touch()
    return toolchain


def _install(toolchain: Toolchain) -> None:
    import asyncio

    import rattler

    downloads = toolchain.prefix / "downloads"

    async def download() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"cmdstan =={PINNED}"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, toolchain.prefix, downloads, show_progress=False, execute_link_scripts=False
        )

    # Paths are written into the files, so the folder cannot be built aside and renamed.
    shutil.rmtree(toolchain.prefix, ignore_errors=True)
    try:
        asyncio.run(download())
    except Exception as error:
        raise UserError(
            f"Could not install CmdStan from conda-forge: {error}\nCheck the network and the "
            "free disk space, or set CMDSTAN to an existing installation."
        ) from None
    shutil.rmtree(downloads)
    # conda-forge turns the precompiled header off; with it, every later compile takes half as long.
    with (toolchain.cmdstan / "make" / "local").open("a") as settings:
        settings.write("\nPRECOMPILED_HEADERS=true\n")
    if (done := toolchain.make("examples/bernoulli/bernoulli")).returncode:
        raise UserError(f"The new CmdStan cannot compile its example:\n{done.stdout[-2000:]}")
