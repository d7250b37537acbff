import ast

import pytest

from bayesmake.resources import PACKAGE

LAYERS = [
    "data",
    "maths",
    "models",
    "config",
    "posterior",
    "engines",
    "checks",
    "report",
    "runtime",
]
ENTRY_POINTS = ["cli", "scaffold", "loading"]


def imported(module):
    for node in ast.walk(ast.parse(module.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def parts_imported(modules):
    names = {name for module in modules for name in imported(module)}
    return {name.removeprefix("bayesmake.").split(".")[0] for name in names}


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way_and_only_the_runtime_knows_snakemake(layer):
    above = [*LAYERS[LAYERS.index(layer) + 1 :], *ENTRY_POINTS, "snakemake" * (layer != "runtime")]
    assert parts_imported((PACKAGE / layer).rglob("*.py")).isdisjoint(above)


def test_the_shared_modules_import_no_layer():
    shared = [it for it in PACKAGE.glob("[!_]*.py") if it.stem not in ENTRY_POINTS]
    assert parts_imported(shared).isdisjoint(LAYERS)
