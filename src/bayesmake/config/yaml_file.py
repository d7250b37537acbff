"""Reads a config file as YAML 1.2, keeping every scalar as the text that was typed."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import ConstructorError, DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode

from bayesmake.config.quoting import is_cut_short, requoted
from bayesmake.errors import UserError

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 500_000
LONGEST_MENDED_LINE = 2_000


class _AsTyped(SafeConstructor):
    """The label 01 must not become the number 1: the schema decides what is a number."""

    lines: list[str]

    def construct_scalar(self, node: Any) -> Any:
        value, end = super().construct_scalar(node), node.end_mark
        line = self.lines[end.line] if end.line < len(self.lines) else ""
        rest = line[end.column : end.column + LONGEST_MENDED_LINE]
        if isinstance(node, ScalarNode) and not node.style and is_cut_short(value, rest):
            raise ConstructorError(problem=f"'{value}' is cut short", problem_mark=end)
        return value


for _kind in ("int", "float", "bool", "timestamp", "value"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_kind}", SafeConstructor.construct_scalar)


def read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"There is no {path} in {Path.cwd()}. `bayesmake init` writes one.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than 1 MB, the limit for a config.")
    source = path.read_bytes()
    try:
        content = _load(source)
    except MarkedYAMLError as error:
        line = error.problem_mark.line
        lines = source.decode("utf-8-sig", "replace").split("\n")
        line, explanation = _rightly_quoted(error, lines) or (line, "")
        explanation = explanation or _explain(error, lines[max(line - 1, 0) : line + 1])
        raise UserError(f"{path}, line {line + 1}: {explanation}") from None
    except YAMLError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(content, dict):
        raise UserError(f"{path} should hold keys and values, starting with 'analyses:'.")
    _refuse_endless_aliases(content, path)
    return content


def _load(source: bytes | str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _AsTyped
    yaml.max_depth = MAX_DEPTH
    text = source if isinstance(source, str) else source.decode("utf-8-sig", "replace")
    yaml.constructor.lines = text.split("\n")
    return yaml.load(source)


def _rightly_quoted(error: MarkedYAMLError, lines: list[str]) -> tuple[int, str] | None:
    """The line that quotes are found to mend, and advice that shows it so."""
    at = error.problem_mark.line
    marks = [at, error.context_mark.line if error.context_mark else at, at - 1]
    for index in (it for it in dict.fromkeys(marks) if 0 <= it < len(lines)):
        if len(typed := lines[index].rstrip()) > LONGEST_MENDED_LINE:
            continue
        for mended in (it for it in dict.fromkeys(requoted(typed)) if it != typed):
            try:
                _load("\n".join([*lines[:index], mended, *lines[index + 1 :]]))
            except MarkedYAMLError as later:
                if later.problem_mark.line <= at:
                    continue
            except YAMLError:
                continue
            return index, (
                "YAML takes some of this line's signs for its own. If they belong to a name, a "
                f"label or an expression, write it as:\n  {mended.strip()}"
            )
    return None


def _explain(error: MarkedYAMLError, nearby: list[str]) -> str:
    problem = str(error.problem)
    if isinstance(error, DuplicateKeyError):
        return f"{problem.split(' with value')[0]}. Keep one of the two."
    if "'\\t'" in problem:
        return "YAML does not allow tabs here. Indent with spaces."
    if any(space in line for space in "\u00a0\u3000" for line in nearby):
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
