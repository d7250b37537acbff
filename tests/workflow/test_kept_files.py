"""An edit or a user's own file never feeds a later stage, and is never lost."""

import hashlib
import os
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from support.study import Study, normal, table

from bayesmake.runtime import checksums, ledger
from bayesmake.runtime.job import Job

FIT = "a/fits/default/n-all/exact"
FAR_FUTURE = (4e9, 4e9)


def build(study):
    study.write("y.csv", table(y=[1, 2, 3, 4, 5])).configure({"a": normal()}).run()


@pytest.fixture
def built(once, tmp_path):
    shutil.copytree(once("kept", build).folder, tmp_path / "copy")
    return Study(tmp_path / "copy")


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit_in_secret(path, old, new):
    """With the same size and date."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert new in path.read_text()
    return path.read_bytes()


def test_edits_are_kept_and_not_used_and_a_dry_run_moves_nothing(built):
    clean = built.contents()
    edits = {
        "a/data/source": edit_in_secret(built.results / "a/data/source", "5", "9"),
        f"{FIT}/summary.csv": edit_in_secret(built.results / FIT / "summary.csv", ",3.0,", ",7.5,"),
    }
    before = everything(built.results)
    assert {"fetch_data", "summarise_fit"} <= built.planned()
    assert everything(built.results) == before
    assert built.run().contents() == clean
    for name, content in edits.items():
        assert (built.results / ".kept" / name).read_bytes() == content
        assert f"It is now results/.kept/{name}." in built.output

    built.write("results/a/data/source", "again").run("data")
    assert (built.results / ".kept/a/data/source").read_bytes() == edits["a/data/source"]
    assert (built.results / ".kept/a/data/source.2").read_text() == "again"
    assert "summary.csv" not in built.output


def test_own_files_outlive_the_jobs_that_take_their_place_even_failed_ones(study):
    study.write("y.csv", table(y=[1, 2, 4])).write("bad.csv", table(y=[1, "two", 3]))
    names = ["a/summary.csv", "bad/data/rows.arrow", "a/checks.csv/in a folder.txt"]
    for name in [*names, "a/figures/posterior.png"]:
        study.write(f"results/{name}", name)
    study.configure({"a": normal(), "bad": normal("bad.csv")}).run("--no-hooks", succeeds=False)
    assert [(study.results / ".kept" / name).read_text() for name in names] == names
    assert study.estimate("a", "mu") == pytest.approx(7 / 3)
    assert (study.results / "a/figures/posterior.png").read_text() == "a/figures/posterior.png"


def test_outdated_results_replace_only_each_other(built):
    built.configure({"a": normal()}, interval=0.9).run("summaries")
    built.write("results/.outdated/a/summary.csv", "edited there")
    built.write("results/a/hypotheses.csv", "edited, then outdated")
    # Nothing has to run for this target, and the results in view are stale all the same.
    built.configure({"a": normal(hypotheses=["mu > 1"])}, interval=0.8).run("data")
    assert "Nothing to be done" in built.output
    assert not [name for name in built.contents() if name.endswith(("summary.csv", ".html"))]
    assert built.rows(f".outdated/{FIT}/summary")[0]["interval"] == "0.9"
    kept = {path.name: text for path, text in everything(built.results / ".kept").items()}
    assert kept == {"summary.csv": b"edited there", "hypotheses.csv": b"edited, then outdated"}


def test_a_copy_with_shuffled_dates_is_trusted_but_no_date_vouches_for_a_file(built):
    shutil.rmtree(built.folder / ".snakemake")
    for path in built.results.rglob("*"):
        os.utime(path, (1e9, 1e9) if path.suffix == ".csv" else None)
    assert built.planned() == set()
    figure = "results/a/figures/data.pdf"
    os.utime(built.write(figure, "mine").folder / figure, FAR_FUTURE)
    assert (built.run(figure).folder / figure).read_bytes().startswith(b"%PDF")
    assert list(everything(built.results / ".kept").values()) == [b"mine"]


def test_data_under_results_stay_where_the_config_reads_them(built):
    source = built.results / "a/data/source"
    built.configure({"b": normal("results/a/data/source")}).run("summaries")
    assert (built.estimate("b", "mu"), source.read_text()) == (3, table(y=[1, 2, 3, 4, 5]))
    built.write("results/a/data/source", table(y=[5, 6, 7]))
    built.configure({"a": normal("results/a/data/source")}).run(succeeds=False)
    assert "the config reads results/a/data/source, where fetch_data writes" in built.output
    assert source.read_text() == table(y=[5, 6, 7])


def test_results_linked_to_another_disk(built):
    if not Path("/dev/shm").is_dir():
        pytest.skip("there is no second disk")
    with TemporaryDirectory(dir="/dev/shm") as disk:
        for folder, name in ((built.results, "results"), (built.results / "a", "a")):
            # The second link leads back to the first disk.
            target = Path(disk, name) if name == "results" else built.folder / "elsewhere"
            shutil.move(folder, target)
            folder.symlink_to(target)
        built.write("y.csv", table(y=[5, 6, 7])).run("summaries")
        assert (built.estimate("a", "mu"), built.rows(".outdated/a/summary")[0]["n"]) == (6, "5")
    assert "which does not exist" in built.run(succeeds=False).output


def test_a_job_refuses_an_input_that_is_edited_while_it_runs(built, monkeypatch):
    monkeypatch.chdir(built.folder)
    summary, output = Path("results/a/summary.csv"), Path("results/a/new.csv")

    def main(job):
        summary.write_text("edited")
        job.output("table").write_text(summary.read_text())

    record = {"inputs": {str(summary): ledger.record_of(summary)["key"]}}
    with pytest.raises(Exception, match="changed during the run"):
        Job({}, {"table": output}, {}).complete(main, record)
    assert not output.exists()


def test_a_large_file_is_read_again_only_after_a_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checksums.CHECKSUMS.parent.mkdir(parents=True)
    monkeypatch.setattr(checksums, "COARSE_TICK", 0.02)
    monkeypatch.setattr(checksums, "FINE_TICK", 0.02)
    reads, file_digest, path = [], hashlib.file_digest, Path("large")
    monkeypatch.setattr(hashlib, "file_digest", lambda *a: reads.append(a) or file_digest(*a))
    path.write_text("a" * 10**6)
    time.sleep(0.05)
    assert checksums.sha256(path) == checksums.sha256(path)
    assert len(reads) == 1
    edited = edit_in_secret(path, "a", "b")
    time.sleep(0.05)
    assert checksums.sha256(path) == hashlib.sha256(edited).hexdigest()
