"""Reads a program's declarations, and compiles it once into the user's cache."""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock

from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.toolchain import Toolchain, cache_folder
from bayesmake.errors import UserError


def declarations(program: Program, toolchain: Toolchain) -> dict[str, Any]:
    """The variables of each block, with their types, from stanc."""
    with TemporaryDirectory(prefix="bayesmake") as scratch:
        program.write(Path(scratch))
        command = [
            str(toolchain.cmdstan / "bin/stanc"),
            "--info",
            "--include-paths=.",
            program.main,
        ]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"Stan cannot read the program.\n{done.stderr.strip()}")
    blocks: dict[str, Any] = json.loads(done.stdout)
    if not blocks["parameters"]:
        raise UserError(f"{program.main} declares no parameters, so there is nothing to fit.")
    outputs = [*blocks["transformed parameters"], *blocks["generated quantities"]]
    return {"inputs": blocks["inputs"], "outputs": outputs}


def executable(program: Program, toolchain: Toolchain, say: Callable[[str], None]) -> Path:
    recipe = json.dumps([program.checksum, toolchain.identity()])
    folder = cache_folder() / "models" / hashlib.sha256(recipe.encode()).hexdigest()[:24]
    binary = folder / Path(program.main).stem
    if binary.exists():
        return binary
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"), TemporaryDirectory(prefix="bayesmake") as scratch:
        if not binary.exists():
            say(f"Compiling {program.main} (once; up to a minute).")
            built = program.write(Path(scratch)).with_suffix("")
            flags = f"STANCFLAGS+=--include-paths={scratch} --filename-in-msg={program.main}"
            done = toolchain.make(flags, str(built))
            if done.returncode:
                raise UserError(f"Could not compile {program.main}:\n{done.stdout[-3000:]}")
            Path(shutil.copy(built, folder / "unfinished.tmp")).replace(binary)
    return binary
