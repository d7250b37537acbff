"""Reads a config file as YAML 1.2, keeping every scalar as the text that was typed."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from bayesmake.errors import UserError

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 500_000


class _AsTyped(SafeConstructor):
    """The label 01 must not become the number 1: the schema decides what is a number."""


for _kind in ("int", "float", "bool", "timestamp", "value"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_kind}", SafeConstructor.construct_scalar)


def read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"There is no {path} in {Path.cwd()}. `bayesmake init` writes one.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than 1 MB, the limit for a config.")
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _AsTyped
    yaml.max_depth = MAX_DEPTH
    try:
        content = yaml.load(path.read_bytes())
    except MarkedYAMLError as error:
        line = error.problem_mark.line
        explanation = _explain(error, path.read_bytes().split(b"\n")[max(line - 1, 0) : line + 1])
        raise UserError(f"{path}, line {line + 1}: {explanation}") from None
    except YAMLError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(content, dict):
        raise UserError(f"{path} should hold keys and values, starting with 'analyses:'.")
    _refuse_endless_aliases(content, path)
    return content


def _explain(error: MarkedYAMLError, nearby: list[bytes]) -> str:
    problem = str(error.problem)
    if isinstance(error, DuplicateKeyError):
        return f"{problem.split(' with value')[0]}. Keep one of the two."
    if "'\\t'" in problem:
        return "YAML does not allow tabs here. Indent with spaces."
    if any(space.encode() in line for space in "\u00a0\u3000" for line in nearby):
        return "a no-break or full-width space here, or just above, should be an ordinary space."
    if "depth" in problem:
        return f"nested more than {MAX_DEPTH} levels deep, the limit for a config."
    return f"{problem}. Check the indentation, and put quotes around text with ':' or '['."


def _refuse_endless_aliases(content: Any, path: Path) -> None:
    level, seen = [content], 0
    for _ in range(MAX_DEPTH):
        nested = [value for value in level if isinstance(value, dict | list)]
        seen += sum(map(len, nested))
        if seen > MAX_VALUES:
            break
        level = [x for value in nested for x in (value.values() if type(value) is dict else value)]
        if not level:
            return
    raise UserError(
        f"{path} expands to more than {MAX_VALUES:,} values or {MAX_DEPTH} levels, the limit."
    )
