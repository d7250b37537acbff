"""A Stan program's source with everything that it includes."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bayesmake.errors import UserError

MOST_FILES = 200
_INCLUDE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"[^"\n]*"|#include\s+(?:"([^"\n]+)"|<([^>\n]+)>|([^\s]+))""", re.DOTALL
)
_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|#include (\S+)|("[^"\n]*"|\w+|\S)""", re.DOTALL)


@dataclass(frozen=True)
class Program:
    files: dict[str, str]
    """The main file first. Names are flat and plain, since `make` trips over most punctuation."""

    @classmethod
    def read(cls, main: Path) -> Self:
        names: dict[Path, str] = {}
        files: dict[str, str] = {}

        def add(path: Path, included_by: Path | None) -> str:
            if not path.is_file():
                origin = f", which {included_by} includes" if included_by else ""
                raise UserError(f"There is no Stan file {path}{origin}.")
            if path.resolve() in names:
                return names[path.resolve()]
            if len(names) == MOST_FILES:
                raise UserError(f"{main} includes more than {MOST_FILES} files, the limit.")
            name = re.sub(r"^(?=[^A-Za-z])", "m", re.sub(r"[^A-Za-z0-9_]", "_", path.stem))
            name += f"_{len(names)}.stan" if f"{name}.stan" in files else ".stan"
            names[path.resolve()], files[name] = name, ""

            def flatten(found: re.Match[str]) -> str:
                target = found[1] or found[2] or found[3]
                if not target:
                    return found[0]
                folder = main.parent if (main.parent / target).exists() else path.parent
                return f"#include {add(folder / target, path)}"

            # Stan code is ASCII, so a byte that is not UTF-8 can only be in a comment or message.
            files[name] = _INCLUDE.sub(flatten, path.read_text("utf-8-sig", errors="replace"))
            return name

        add(main, None)
        return cls(files)

    @classmethod
    def load(cls, snapshot: Path) -> Self:
        """From the copy that a run takes, which an edit during the run does not reach."""
        return cls(json.loads(snapshot.read_bytes())["files"])

    @property
    def main(self) -> str:
        return next(iter(self.files))

    @property
    def checksum(self) -> str:
        return hashlib.sha256(json.dumps(self.files).encode()).hexdigest()

    def code(self) -> list[str]:
        """Its tokens, with the includes in place: no comment, spacing or file name counts."""

        def of(name: str, includers: tuple[str, ...]) -> Iterator[str]:
            for included, token in _TOKEN.findall(self.files[name]):
                if included in self.files and included not in includers:
                    yield from of(included, (*includers, included))
                elif token:
                    yield token

        return list(of(self.main, (self.main,)))

    def write(self, folder: Path) -> Path:
        for name, text in self.files.items():
            (folder / name).write_text(text, "utf-8")
        return folder / self.main
