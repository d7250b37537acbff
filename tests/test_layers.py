import re

from bayesmake.resources import PACKAGE

LAYERS = [
    "data",
    "maths",
    "families",
    "config",
    "stan",
    "fitting",
    "summaries",
    "checks",
    "figures",
    "report",
    "runtime",
]


def test_imports_point_one_way_and_only_the_runtime_knows_snakemake():
    for level, layer in enumerate(LAYERS[:-1]):
        for module in (PACKAGE / layer).rglob("*.py"):
            imported = re.findall(r"(?:from|import) (?:bayesmake\.)?(\w+)", module.read_text())
            upward = re.findall(r"from bayesmake\.(\w+)", module.read_text())
            assert set(upward).isdisjoint(LAYERS[level + 1 :]), module
            assert "snakemake" not in imported, module
