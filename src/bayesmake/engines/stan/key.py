"""The key of a stored fit: a checksum of all that shapes its draws, and of nothing else."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from bayesmake.config.sampling import Gate, Sampler
from bayesmake.engines.stan.program import Program
from bayesmake.models.stan_problem import StanProblem, StanRecipe
from bayesmake.posterior.archive import FORMAT_VERSION
from bayesmake.resources import PACKAGE
from bayesmake.streams import Stream

SHAPING_CODE = (
    "engines/stan/gate.py",
    "engines/stan/sampler.py",
    "maths/convergence.py",
    "models/stan_problem.py",
)
"""A model's own code is not among these: it reaches Stan only through the problem."""


def program_key(program: Program, cmdstan: str) -> str:
    """The part of the key that all of a program's fits share."""
    return _checksum([FORMAT_VERSION, _code(SHAPING_CODE), program.code(), cmdstan])


def fit_key(
    program: str, problem: StanProblem | StanRecipe, sampler: Sampler, gate: Gate, seed: Stream
) -> str:
    settings = [sampler.model_dump(), gate.model_dump(), seed.stan_seed()]
    if isinstance(problem, StanRecipe):
        return _checksum([program, problem.inputs, _code(problem.code), settings])
    return _checksum([program, vars(problem), settings])


def _checksum(parts: list[Any]) -> str:
    return hashlib.sha256(json.dumps(parts, default=_numbers).encode()).hexdigest()[:32]


def _numbers(value: Any) -> Any:
    array = np.asarray(value)
    return [array.shape, hashlib.sha256(array.astype("<f8").tobytes()).hexdigest()]


def _statements(node: Any) -> Iterator[Any]:
    yield node
    for part in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, part, ()):
            yield from _statements(inner)


@cache
def _code(modules: tuple[str, ...]) -> list[str]:
    """Without comments, docstrings, imports or the wording of errors."""
    trees = [ast.parse((PACKAGE / name).read_text("utf-8")) for name in modules]
    for node in (node for tree in trees for node in _statements(tree)):
        match node:
            case ast.Expr(ast.Constant()):
                node.value = ast.Constant("")
            case ast.Raise():
                node.exc = node.cause = None
            case ast.Module(body):
                node.body = [it for it in body if not isinstance(it, ast.Import | ast.ImportFrom)]
    return [ast.unparse(tree) for tree in trees]
