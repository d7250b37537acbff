"""No fit is sampled twice, and `bayesmake clean` frees only what the config does not use."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from support.server import serving
from support.study import MEANS, Study, normal, table

from bayesmake.resources import PACKAGE, SHARE
from bayesmake.runtime.fit_store import FitStore

ROWS = table(g="uuuuvvvv", site="ABABABAB", y=[1, 2, 3, 4, 2, 4, 6, 9])
OWN = {"model": "stan", "stan_file": "m.stan", "levels": {"S": "site"}}


def analyses(spread=5, data="y.csv", **more):
    own = OWN | {"data": data, "constants": {"spread": spread, "fault": 0}} | more
    return {"own": own, "groups": normal(data, by="g", engines="stan")}


def build(study):
    study.write("y.csv", ROWS).write("m.stan", MEANS.read_text())
    study.configure(analyses()).run("summaries")


@pytest.fixture
def built(once, tmp_path):
    """As after a `git clone`: new dates, and no .snakemake/."""
    source, without = once("store", build).folder, shutil.ignore_patterns(".snakemake")
    shutil.copytree(source, tmp_path / "copy", copy_function=shutil.copy, ignore=without)
    return Study(tmp_path / "copy")


def stored(study):
    return {path: path.stat().st_mtime_ns for path in study.results.glob(".store/fits/*/*.h5")}


def draws(study, analysis="own"):
    return (study.results / analysis / "fits/default/n-all/stan/draws.parquet").read_bytes()


def clean(study, *arguments):
    command = [sys.executable, "-m", "bayesmake", "clean", "-d", study.folder, *arguments]
    return study.call(command).output


def test_going_back_restores_the_same_bytes_and_clean_frees_the_detour(built):
    first, before = stored(built), built.contents()
    assert len(first) == 4  # the own program's prior and posterior, and two groups
    built.configure(analyses(spread=0.5)).run("summaries")
    assert draws(built) != before["own/fits/default/n-all/stan/draws.parquet"]
    both = stored(built)

    built.configure(analyses())
    assert "Nothing was freed" in clean(built)
    assert built.run("summaries").contents() == before
    assert "Would free 2 fits" in clean(built, "--dry-run")
    assert stored(built) == both

    edited = built.write("results/.outdated/own/summary.csv", "my notes").results / ".outdated"
    assert "The store holds 6 fits" in clean(built)
    assert stored(built) == first
    assert [path.name for path in edited.rglob("*") if path.is_file()] == ["summary.csv"]
    assert built.planned("summaries") == set()


def test_names_paths_comments_and_other_groups_do_not_matter(built):
    first, before = stored(built), draws(built)
    built.write("renamed.csv", ROWS).write("more.csv", ROWS + "w,A,1\nw,B,3\nw,A,4\nw,B,9\nw,A,2\n")
    built.write("means.stan", "// with a comment\n" + MEANS.read_text().replace("  ", "\t"))
    renamed = analyses(data="renamed.csv", stan_file="means.stan")["own"]
    built.configure({"new": renamed, "groups": analyses(data="more.csv")["groups"]}).run("fits")
    assert draws(built, "new") == before
    assert first.items() < stored(built).items()
    assert len(stored(built)) == len(first) + 1


def test_an_upgrade_samples_again_only_if_it_changes_the_draws(built, tmp_path):
    package = tmp_path / "code/src/bayesmake"
    shutil.copytree(PACKAGE, package)
    for name in ("workflow", "stan", "profiles"):
        shutil.copytree(SHARE / name, tmp_path / "code" / name)

    def upgraded(*edits):
        for name, old, new in edits:
            text = (package / name).read_text()
            assert old in text
            (package / name).write_text(text.replace(old, new))
        return built.run("fits", env=os.environ | {"PYTHONPATH": str(package.parent)})

    first = stored(built)
    upgraded(
        ("errors.py", "Did you mean", "Perhaps"),
        ("engines/stan/gate.py", "Judges a run", "Weighs a run"),
        ("engines/stan/sampler.py", "is cut short", "stops early"),
        ("models/normal.py", "variance of", "squared spread of"),
    )
    assert "sample_posterior" in str(list(built.folder.glob("logs/*/*/*/*/*")))
    assert stored(built) == first
    assert len(stored(upgraded(("engines/stan/sampler.py", "problem.digits", "6")))) > len(first)


def test_a_damaged_or_lost_fit_is_sampled_again(built):
    before, (damaged, lost, *_) = built.contents(), sorted(stored(built))
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:-5000] + bytes(5000))
    lost.unlink()
    assert built.run("summaries").contents() == before
    assert (damaged.read_bytes(), lost.exists()) == (whole, True)


def test_a_kill_in_the_middle_of_a_write_leaves_no_fit_and_no_lock(tmp_path):
    script = (
        "import os, pathlib, sys; from bayesmake.runtime.fit_store import FitStore\n"
        "def write(path): path.write_text('half'); os.kill(os.getpid(), 9)\n"
        "FitStore(pathlib.Path(sys.argv[1])).obtain('key', write)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -signal.SIGKILL
    found = FitStore(tmp_path).obtain("key", lambda path: path.write_text("whole"))
    assert found.read_text() == "whole"


def test_jobs_that_want_the_same_fit_at_once_sample_it_once(tmp_path):
    script = (
        "import pathlib, sys, time; from bayesmake.runtime.fit_store import FitStore\n"
        "def write(path): print('sampled'); time.sleep(1); path.write_text('fit')\n"
        "FitStore(pathlib.Path(sys.argv[1])).obtain('key', write)"
    )
    command = [sys.executable, "-c", script, tmp_path]
    jobs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert sorted(job.communicate()[0] for job in jobs) == ["", "", "sampled\n"]


def test_clean_never_removes_a_download(study):
    with serving({"/y.csv": ROWS}) as server:
        study.configure({"old": normal(f"{server.url}/y.csv")}).run("data")
    study.write("y.csv", table(y=[1, 2])).configure({"new": normal()}).run("data")
    clean(study)
    (download,) = study.results.glob(".store/downloads/*/" + "?" * 64)
    assert download.read_text() == ROWS
