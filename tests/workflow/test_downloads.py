"""A download outlives its server, whatever happens to the study."""

import hashlib
import json
import os
import shutil
import subprocess

import pyarrow.parquet as pq
import pytest
from support.server import serving
from support.study import PROJECT, Study, normal, table

import bayesmake

RELEASE = "da0b043"
OLD, NEW, OTHER = table(y=[1, 2, 3]), table(y=[11, 12, 13]), table(y=[21, 22, 23])


def at(url, **keys):
    return normal({"source": url, "retries": 0, **keys})


def copy_of(study, analysis):
    return (study.results / analysis / "data/source").read_text()


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_download_is_made_once_unless_forced_and_every_content_is_kept(study):
    with serving({"/y.csv?token=hunter2": OLD, "/y.csv?token=other": OTHER}) as server:
        url = f"{server.url}/y.csv?token=hunter2".replace("//", "//ann:hunter2@")
        study.configure({"a": at(url), "twin": at(url)}).run("data")
        study.configure({"a": at(f"{server.url}/y.csv?token=other"), "renamed": at(url)}).run(
            "data"
        )
        assert (copy_of(study, "a"), copy_of(study, "renamed")) == (OTHER, OLD)
        assert len(server.requests) == 2

        server.files["/y.csv?token=hunter2"] = NEW
        study.configure({"a": at(url)}).run("data", "--forcerun", "fetch_data")
        assert (copy_of(study, "a"), len(server.requests)) == (NEW, 3)

    assert "Cannot download" in study.run("data", "--forceall", succeeds=False).output
    pinned = at(url, sha256=hashlib.sha256(OLD.encode()).hexdigest())
    study.configure({"a": at(url), "pinned": pinned}).run()
    assert (study.estimate("a", "mu"), study.estimate("pinned", "mu")) == (12, 2)
    for path in files_under(study.results):
        assert b"hunter2" not in bytes(path) + path.read_bytes()


def test_an_edit_inside_the_store_is_kept_and_not_used(study):
    with serving({"/y.csv": OLD}) as server:
        study.configure({"a": at(f"{server.url}/y.csv")}).run("data")
        (stored,) = study.results.glob(f".store/downloads/*/{'?' * 64}")
        stored.write_text(NEW)
        study.configure({"b": at(f"{server.url}/y.csv")}).run("data")
    assert copy_of(study, "b") == OLD
    assert [path.read_text() for path in files_under(study.results / ".kept")] == [NEW]


def run_the_release(study):
    code = study.folder / "release"
    archive = subprocess.run(["git", "archive", RELEASE], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        pytest.skip("the released code is in the git history, which this copy lacks")
    code.mkdir()
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    released = os.environ | {"PYTHONPATH": str(code / "src")}
    study.call([*study.command()[:3], "init", study.folder], env=released)
    with serving({"/y.csv?v=1": OLD, "/z.csv": NEW}) as server:
        study.configure({"a": at(f"{server.url}/y.csv?v=1"), "z": at(f"{server.url}/z.csv")})
        study.run(env=released)
    shutil.rmtree(code)


@pytest.fixture
def released(once, tmp_path):
    """A study as version 0.1.0 left it, with the Snakefile of its `init`. Its server is gone."""
    shutil.copytree(once("released", run_the_release).folder, tmp_path / "copy")
    return Study(tmp_path / "copy")


def analyses_of(study):
    return json.loads((study.folder / "config.yaml").read_text())["analyses"]


def test_an_upgrade_loses_nothing_even_without_snakemakes_records(released):
    shutil.rmtree(released.folder / ".snakemake")
    before = released.write("results/a/summary.csv", "edited").contents()
    released.configure({"renamed": analyses_of(released)["a"]}).run()
    assert released.estimate("renamed", "mu") == 2
    assert {name: (released.results / ".kept" / name).read_bytes() for name in before} == before
    assert "results of an earlier version" in released.output


def test_an_upgrade_files_a_download_only_under_its_own_url_and_only_unedited(released):
    analyses = analyses_of(released)
    released.write("results/z/data/source", OTHER)
    changed = at(analyses["a"]["data"]["source"].replace("v=1", "v=2"))
    released.configure({"a": changed, "z": analyses["z"]}).run("data", succeeds=False)
    assert released.output.count("Cannot download") == 2
    assert (released.results / ".kept/z/data/source").read_text() == OTHER
    assert copy_of(released.configure({"a": analyses["a"]}).run("data"), "a") == OLD


def test_the_releases_tables_and_draws_load_without_a_run(released):
    analysis = bayesmake.load(released.folder)["a"]
    assert analysis.table().query("parameter == 'mu'")["mean"].item() == 2
    exported = pq.read_table(released.results / "a/fits/default/n-all/exact/draws.parquet")
    assert analysis.fit()["posterior/mu"].values.tolist() == [exported["mu"].to_pylist()]
