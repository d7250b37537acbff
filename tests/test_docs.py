import re
import shutil

import pytest
from ruamel.yaml import YAML
from support.study import PROJECT

PAGES = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *sorted(PROJECT.glob("docs/*.md"))]


def test_the_reference_names_every_key_and_model():
    definitions = YAML(typ="safe").load(PROJECT / "config.schema.json")
    keys = set(definitions["properties"])
    for name, definition in definitions["$defs"].items():
        keys |= set(definition["properties"]) | set(re.findall(r"(\w+)_analysis", name))
    text = "".join(
        (PROJECT / f"docs/{page}.md").read_text()
        for page in ("config", "models", "own-stan", "regression", "formulas")
    )
    assert keys - set(re.findall(r"`(\w+)[`:]", text)) == set()
    rows = re.findall(r"^\| `(\w+)` \|", (PROJECT / "docs/config.md").read_text(), re.MULTILINE)
    assert set(rows) <= keys


def test_every_config_in_the_docs_runs(study):
    """All at once, under names that keep them apart."""
    study.as_shipped()
    shutil.copy(PROJECT / "examples/instruments/weighings.xlsx", study.folder / "data")
    for name in ("sites.stan", "trays.csv"):
        shutil.copy(PROJECT / "examples/germination" / name, study.folder)
    text = "".join(page.read_text() for page in PAGES)
    analyses, comparisons = {}, {}
    for index, snippet in enumerate(re.findall(r"```yaml\n(analyses:.*?)```", text, re.DOTALL)):
        config = YAML(typ="safe").load(snippet)
        analyses |= {f"{name}{index}": keys for name, keys in config["analyses"].items()}
        for name, members in config.get("comparisons", {}).items():
            comparisons[f"{name}{index}"] = [f"{member}{index}" for member in members]
    assert len(analyses) >= 7
    study.configure(analyses, comparisons=comparisons).run("summaries", "checks")
    assert all(study.rows(f"{name}/summary") for name in analyses)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
