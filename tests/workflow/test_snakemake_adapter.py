"""What runtime/snakemake_adapter.py assumes of Snakemake, tried on a study's own Snakefile.

Elsewhere: files' dates in test_kept_files.py, forced rules in test_downloads.py, and jobs on a
node and the Slurm plugin in tests/cluster.
"""

import re
import shutil

import pytest
from support.study import BIN, PROJECT, Study, normal, table

from bayesmake.resources import PACKAGE
from bayesmake.runtime.launch import _includes_workflow
from bayesmake.runtime.snakemake_adapter import folder_and_snakefiles

OWN_RULES = """
# Names that the workflow uses too.
study = session = plan = paths = each = settings = inputs = FIT = CASE = ROWS = "mine"

onstart:
    print("handler: start")


onsuccess:
    print("handler: success")


onerror:
    print("handler: error")


rule copied:
    input: "results/a/summary.csv"
    output: "copied.csv"
    shell: "cp {input} {output}"


rule in_python:
    input: "copied.csv"
    output: "in_python.csv"
    run:
        Path(output[0]).write_bytes(Path(input[0]).read_bytes())


rule scripted:
    input: "in_python.csv"
    output: "mine.csv"
    script: "scripted.py"


rule broken:
    shell: "exit 3"


rule takes_the_place:
    output: "results/a/figures/data.pdf"
    shell: "echo mine > {output}"


rule interpreter:
    output: "interpreter.txt"
    params: python=lambda wildcards: sys.executable
    shell: "echo {params.python} > {output}"


ruleorder: takes_the_place > draw_figure
"""
SCRIPT = "import shutil\nshutil.copy(snakemake.input[0], snakemake.output[0])\n"


def build(study):
    study.call([BIN / "bayesmake", "init", study.folder])
    study.write("Snakefile", (study.folder / "Snakefile").read_text() + OWN_RULES)
    study.write("scripted.py", SCRIPT).write("y.csv", table(y=[1, 2, 3]))
    study.configure({"a": normal()}).run("all", "mine.csv", "interpreter.txt")


@pytest.fixture
def own(once, tmp_path):
    first = once("own snakefile", build)
    shutil.copytree(first.folder, tmp_path / "copy")
    study = Study(tmp_path / "copy")
    study.output = first.output
    return study


def handlers(study):
    return re.findall(r"^handler: (\w+)", study.output, re.MULTILINE)


def snakemake(study, *arguments, **options):
    return study.call([BIN / "snakemake", "--cores", "2", *arguments], cwd=study.folder, **options)


def test_own_rules_and_handlers_run_and_the_answers_come_last(own):
    assert (own.folder / "mine.csv").read_bytes() == own.contents()["a/summary.csv"]
    assert handlers(own) == ["start", "success"]
    assert own.output.splitlines()[-1].startswith("Report: ")
    assert "rule summarise_fit" not in own.output


def test_scripts_start_with_the_warm_workers_launcher(own):
    assert re.search(r"/bayesmake\w+/python$", (own.folder / "interpreter.txt").read_text())


def test_plain_snakemake_guards_the_folder_too(own):
    own.write("y.csv", table(y=[5, 6, 7])).write("results/a/summary.csv", "edited")
    snakemake(own, "mine.csv")
    assert handlers(own) == ["start", "success"]
    assert own.estimate("a", "mu") == 6
    assert (own.folder / "mine.csv").read_bytes() == own.contents()["a/summary.csv"]
    assert "It is now results/.kept/a/summary.csv" in own.output
    assert "report.html" not in own.contents()


def test_a_failure_shows_the_own_rules_error_and_ends_with_ours(own):
    own.write("y.csv", table(y=[1, "two", 3])).run("broken", "data", succeeds=False)
    assert handlers(own) == ["start", "error"]
    assert set(re.findall(r"Error in rule (\w+)", own.output)) == {"broken"}
    assert "line 3" in own.output.splitlines()[-1]


def test_a_fit_that_fails_its_gate_is_an_error_for_the_handlers_and_the_status(own):
    hopeless = normal(engines=["stan"], sampler={"iter_sampling": 10}, gate={"min_ess": 10**7})
    snakemake(own.configure({"a": hopeless}), "fits", succeeds=False)
    assert handlers(own) == ["start", "error"]
    assert "Error: a fit of 'a'" in own.output.splitlines()[-1]


def test_the_outputs_of_own_rules_are_left_to_snakemake(own):
    figure = "results/a/figures/data.pdf"
    own.write(figure, "from an earlier run").run(figure, "--force")
    assert (own.folder / figure).read_text() == "mine\n"
    assert not (own.results / ".kept").exists()


def test_a_snakefile_about_something_else_is_passed_over(own):
    own.write("Snakefile", 'rule other:\n    shell: "bayesmake run; exit 1"\n')
    assert own.planned("--forcerun", "write_report") == {"write_report"}


@pytest.mark.parametrize(
    "line",
    [
        "import os, bayesmake.resources",
        "from bayesmake import errors, resources",
        "from bayesmake import (\n    resources,\n)",
        "import os; from bayesmake.resources import SNAKEFILE",
    ],
)
def test_a_snakefile_is_the_studys_however_it_imports_the_workflow(tmp_path, line):
    (tmp_path / "Snakefile").write_text(line)
    assert _includes_workflow(tmp_path / "Snakefile")
    (tmp_path / "Snakefile").write_text("# " + line)
    assert not _includes_workflow(tmp_path / "Snakefile")


@pytest.mark.parametrize("arguments", [["-d", "s"], ["-nds"], ["data", "--directory=s"]])
def test_the_folder_is_the_one_that_snakemake_will_use(arguments):
    folder, snakefiles = folder_and_snakefiles(arguments)
    assert (str(folder), str(snakefiles[0])) == ("s", "s/Snakefile")


def test_only_the_adapter_goes_beyond_snakemakes_documented_modules():
    for module in [*PACKAGE.rglob("*.py"), *PROJECT.glob("workflow/scripts/*.py")]:
        imported = re.findall(
            r"^ *(?:from|import) (snakemake\S*)", module.read_text(), re.MULTILINE
        )
        if module.name != "snakemake_adapter.py":
            assert set(imported) <= {"snakemake.io", "snakemake.utils"}, module


def test_a_run_does_not_wait_for_the_schedulers_timers(study):
    study.write("y.csv", table(y=[1, 2, 4])).configure({"a": normal()})
    study.run("data", "--max-jobs-per-timespan", "100/1h", timeout=600)
    assert (study.results / "a/data/rows.arrow").exists()
