"""However a run dies, the same command finishes with the bytes of a clean run."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support.study import Study, normal, table

from bayesmake.engines.stan import toolchain


def small(study):
    analysis = normal(engines=["exact", "stan"])
    return study.write("y.csv", table(y=[1, 2, 3, 4, 8, 5])).configure({"a": analysis})


@pytest.fixture
def clean(once):
    return once("crashes", lambda study: small(study).run()).contents()


def start(study, **options):
    with (study.folder / "run.log").open("w") as log:
        return subprocess.Popen(
            study.command(), start_new_session=True, stdout=log, stderr=log, **options
        )


def printed(study):
    return (study.folder / "run.log").read_text()


def wait_for(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stop(process, how):
    """Signals the run as a terminal would, and checks that nothing of it lives on."""
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, how)
    outlive(process, family)


def outlive(process, family):
    process.wait(60)
    deadline = time.monotonic() + 30
    for member in family:
        with suppress(psutil.NoSuchProcess):
            while member.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.05)


def test_interrupts_kills_and_a_lost_snakemake_folder(study, clean):
    small(study)
    moments = [
        ("a/data/rows.arrow", signal.SIGINT),
        (".store/fits", signal.SIGKILL),
        ("a/figures/data.svg", signal.SIGKILL),
    ]
    for path, how in moments:
        process = start(study)
        wait_for((study.results / path).exists, process)
        stop(process, how)
        assert "Traceback" not in printed(study)
    shutil.rmtree(study.folder / ".snakemake")
    assert study.run().contents() == clean


def test_an_interrupt_during_the_imports(study):
    process = start(small(study))
    wait_for(lambda: "sqlalchemy" in Path(f"/proc/{process.pid}/maps").read_text(), process)
    stop(process, signal.SIGINT)
    assert process.returncode
    assert "Traceback" not in printed(study)


def test_a_killed_worker_is_named_and_takes_its_sampler_along(study):
    def samplers():
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(process.pid).children(recursive=True)
            return [member for member in family if "method=sample" in member.cmdline()]

    endless = normal(engines=["stan"], sampler={"iter_warmup": 10**6, "iter_sampling": 10**6})
    process = start(small(study).configure({"a": endless}))
    wait_for(samplers, process)
    (sampler, *_) = samplers()
    sampler.suspend()
    sampler.parent().kill()
    outlive(process, [sampler])
    assert process.returncode == 1
    assert "sample_posterior was stopped" in printed(study).splitlines()[-1]
    assert "Error" not in printed(study).rpartition("Error")[0]


@pytest.mark.parametrize("name", [".", "results", "logs"])
def test_a_read_only_folder(study, name):
    folder = small(study).folder / name
    folder.mkdir(exist_ok=True)
    if subprocess.run(["mount", "--bind", "-o", "ro", folder, folder]).returncode:
        pytest.skip("a folder that is read-only even for root needs the right to mount")
    try:
        last_line = study.run(succeeds=False).output.splitlines()[-1]
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
    assert "read-only" in last_line.lower()


def test_a_live_run_is_respected(study, clean):
    process = start(small(study))
    wait_for((study.results / "a").exists, process)
    process.send_signal(signal.SIGSTOP)
    try:
        assert "another run is working" in study.run(succeeds=False).output
    finally:
        process.send_signal(signal.SIGCONT)
    assert process.wait(120) == 0
    assert study.contents() == clean


def test_a_killed_compile_is_redone_once_for_two_studies_at_once(tmp_path, clean):
    cache, installed = tmp_path / "cache", toolchain.provide(print)
    cache.mkdir()
    if installed.is_managed:
        (cache / installed.prefix.name).symlink_to(installed.prefix)
    environment = os.environ | {"BAYESMAKE_CACHE": str(cache)}
    studies = [small(Study(tmp_path / name)) for name in "ab"]
    process = start(studies[0], env=environment)
    wait_for(lambda: any(cache.glob("models/*/lock")), process)
    time.sleep(1)
    stop(process, signal.SIGKILL)
    assert not any(cache.glob("models/*/normal"))
    assert [run.wait(600) for run in [start(study, env=environment) for study in studies]] == [0, 0]
    logs = [(study.folder / "logs/a/compile_model.log").read_text() for study in studies]
    assert "".join(logs).count("Compiling") == 1
    assert [study.contents() for study in studies] == [clean, clean]


def test_a_full_disk(tmp_path, clean):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=700k", "tmpfs", disk]).returncode:
        pytest.skip("making a small disk needs the right to mount")
    try:
        study = small(Study(disk / "study"))
        assert subprocess.run(study.command(), capture_output=True).returncode
        subprocess.run(["mount", "-o", "remount,size=100m", disk], check=True)
        assert study.run().contents() == clean
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_an_exact_study_never_touches_cmdstan(study, tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESMAKE_CACHE", str(tmp_path / "cache"))
    study.write("y.csv", table(y=[1, 2, 4])).configure({"a": normal()}).run()
    assert not (tmp_path / "cache").exists()
