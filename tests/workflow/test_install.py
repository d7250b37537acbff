"""From a wheel and from git, into a clean environment outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support.study import BIN, PROJECT, Study, table

OWN_FILES = ("bayesmake", "_bayesmake", "_editable", "__pycache__")


def environment_with(requirement, folder):
    """pip installs bayesmake for real; its dependencies are linked in, to save a download."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(OWN_FILES):
            (packages / entry.name).symlink_to(entry)
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", requirement]
    subprocess.run([folder / "bin/python", *install], check=True, cwd=folder)
    return packages / "bayesmake"


def test_a_wheel_runs_the_examples_in_an_awkward_folder(tmp_path, shipped):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=PROJECT,
        check=True,
    )
    venv = tmp_path / "my venv"
    package = environment_with(next(tmp_path.glob("*.whl")), venv)
    before = {path: path.stat().st_mtime_ns for path in package.rglob("*") if path.is_file()}
    study = Study(tmp_path / "My Project (1), R&D")
    study.call([venv / "bin/bayesmake", "init", study.folder])
    unactivated = os.environ | {"PATH": os.defpath}
    study.call(
        [venv / "bin/python", "-m", "snakemake", "--cores", "2"], cwd=study.folder, env=unactivated
    )
    assert study.contents() == shipped.contents()
    assert (study.folder / "profiles/slurm/config.yaml").exists()
    assert {
        path: path.stat().st_mtime_ns for path in package.rglob("*") if path.is_file()
    } == before


def test_a_git_install_runs_a_study_of_ones_own(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(PROJECT, clone, ignore=shutil.ignore_patterns(".*", "results", "benchmarks"))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "copy"]):
        subprocess.run([*git, *command], cwd=clone, check=True)
    environment_with(f"git+file://{clone}", tmp_path / "venv")
    (tmp_path / "my data.csv").write_text(table(**{"mass: g": [1, 2, 6]}))
    study, command = Study(tmp_path / "s"), tmp_path / "venv/bin/bayesmake"
    study.call([command, "init", "s", "--data", "my data.csv", "--column", "mass: g"], cwd=tmp_path)
    study.call([command, "run"], cwd=study.folder)
    assert study.estimate("mass_g", "mu") == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "config.yaml already exists"),
        (["--data", "y.csv", "--column", "mas"], "Did you mean 'mass'"),
    ],
)
def test_init_writes_nothing_unless_it_can_write_everything(study, arguments, words):
    study.write("config.yaml", "mine").write("y.csv", table(mass=[1, 2]))
    study.call([BIN / "bayesmake", "init", ".", *arguments], cwd=study.folder, succeeds=False)
    assert words in study.output
    assert sorted(path.name for path in study.folder.iterdir()) == ["config.yaml", "y.csv"]
    assert (study.folder / "config.yaml").read_text() == "mine"


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["run", "--help"]])
def test_help_imports_nothing_heavy(study, arguments):
    study.call([sys.executable, "-X", "importtime", "-m", "bayesmake", *arguments])
    assert not {"numpy", "snakemake", "pydantic"} & {
        line.split("|")[-1].strip() for line in study.output.splitlines()
    }
