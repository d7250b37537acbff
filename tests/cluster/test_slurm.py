"""One troubled run with the shipped profile, which every test looks at, and a short second run."""

import json
import shutil
from contextlib import contextmanager

import psutil
import pytest
from support.study import BIN, Study, normal, table

from bayesmake.config.yaml_file import read_config

ON_CLUSTER = ("--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", "5")
ON_CLUSTER += ("--set-threads", "sample_posterior=1")  # These nodes have one core.
PATIENCE_SECONDS = 900
CALIBRATED = {
    "data": "data/crabs.csv",
    "model": "normal",
    "column": "CL",
    "engines": ["stan"],
    "priors": {"mild": {"mu0": 30, "kappa0": 1, "sigma0": 7, "nu0": 5}},
    "calibration": {"replicates": 24},
}
POOLED = {
    "data": "data/crabs.csv",
    "formula": "CL ~ FL + (1 | sp:sex)",
    "predict": {"big": {"FL": 20}},
}
# The analysis that meets every mishap. It has no Stan fit, so its jobs come early.
UNLUCKY = "crabs_known_variance"
EDITED_FIT = f"{UNLUCKY}/fits/kappa10/n-all/exact/fit.json"


class Run:
    """A command at work in the background, where it can reach the cluster."""

    def __init__(self, cluster, study, program, *arguments):
        self._cluster, self._log = cluster, study.folder / "run.log"
        command = [BIN / program, *arguments]
        self._process = cluster.spawn(self._log, command, study.folder, self._log)

    def wait_for(self, what, find, seconds=PATIENCE_SECONDS):
        def find_while_running():
            has_ended, found = self._process.poll() is not None, find()
            assert found or not has_ended, f"Ended before {what}:\n{self._log.read_text()[-4000:]}"
            return found

        return self._cluster.wait_for(what, find_while_running, seconds)

    def finish(self, seconds=PATIENCE_SECONDS):
        self.wait_for("success", lambda: self._process.poll() == 0, seconds)

    @contextmanager
    def paused(self):
        (reaper,) = psutil.Process(self._process.pid).children()
        (command,) = reaper.children()
        command.suspend()
        try:
            yield
        finally:
            command.resume()


def jobs_of(cluster, rule_or_group, state="all"):
    prefix = f"rule_{rule_or_group}_"
    return [job for job in cluster.jobs(state) if job["comment"].startswith(prefix)]


def megabytes(job):
    return int(job["memory"][:-1]) * {"M": 1, "G": 1024}[job["memory"][-1]]


def seconds(job):
    return sum(int(part) * 60**place for place, part in enumerate(job["time"].split(":")[::-1]))


def new_study(folder):
    study = Study(folder)
    study.call([BIN / "bayesmake", "init", folder])
    config = read_config(folder / "config.yaml")
    config["analyses"] |= {"calibrated": CALIBRATED, "pooled": POOLED}
    return study.configure(**config)


def move_prior_mean(study, mu0):
    config = read_config(study.folder / "config.yaml")
    config["analyses"][UNLUCKY]["priors"]["kappa10"]["mu0"] = mu0
    study.configure(**config)


@pytest.fixture(scope="module")
def local(cluster, tmp_path_factory):
    return new_study(tmp_path_factory.mktemp("local"))


@pytest.fixture(scope="module")
def troubled(cluster, local, tmp_path_factory):
    """The study after a run that met an edit of its config, a scancel and the loss of a node."""
    study = new_study(tmp_path_factory.mktemp("troubled"))
    preparing, presenting = f"prepare-{UNLUCKY}", f"present-{UNLUCKY}"

    cluster.call("scontrol", "update", "PartitionName=main", "State=DOWN")
    run = Run(cluster, study, "snakemake", *ON_CLUSTER)
    # The cluster's run is mostly waiting, which leaves room for this one.
    local_run = Run(cluster, local, "snakemake", "--cores", "1")
    run.wait_for("a queued fit", lambda: jobs_of(cluster, preparing, "pending"))
    move_prior_mean(study, 40)
    cluster.call("scontrol", "update", "PartitionName=main", "State=UP")

    (job,) = run.wait_for("a job to cancel", lambda: jobs_of(cluster, preparing, "running"))
    cluster.call("scancel", job["id"])

    figures = study.results / UNLUCKY / "figures"
    run.wait_for("a half-done job", lambda: any(figures.glob("*.svg")))
    (job,) = jobs_of(cluster, presenting, "running")
    cluster.lose(job["node"])

    run.finish()
    local_run.finish()
    return study


def test_results_are_the_bytes_of_a_local_run_of_the_unedited_config(troubled, local):
    found, expected = troubled.contents(), local.contents()
    assert {"report.html", "calibrated/calibration.csv", EDITED_FIT} <= found.keys()
    assert [
        name for name in sorted(found | expected) if found.get(name) != expected.get(name)
    ] == []


@pytest.mark.usefixtures("troubled")
class TestJobs:
    def test_shards_are_jobs_of_their_own_and_run_on_several_nodes(self, cluster):
        shards = jobs_of(cluster, "rank_replicates", "completed")
        assert len(shards) == 8
        assert len({job["node"] for job in shards}) > 1
        assert len(jobs_of(cluster, "sample_posterior_wildcards_garden", "completed")) == 2

    def test_short_steps_share_jobs(self, cluster, troubled):
        assert len(list(troubled.results.glob("garden/figures/*.svg"))) > 5
        assert len(jobs_of(cluster, "present-garden", "completed")) <= 2

    def test_a_group_asks_for_what_its_largest_step_needs(self, cluster):
        # count_whole_numbers, whose input does not exist yet when the group is sized.
        (job,) = jobs_of(cluster, "assess-garden")
        assert (job["cores"], megabytes(job)) == ("1", 1500)

    def test_a_cancelled_job_is_retried_with_more_memory_and_time(self, cluster):
        jobs = sorted(jobs_of(cluster, f"prepare-{UNLUCKY}"), key=lambda job: int(job["id"]))
        first, second = jobs[:2]
        assert (first["state"], second["state"]) == ("CANCELLED", "COMPLETED")
        assert megabytes(second) == 2 * megabytes(first)
        assert seconds(second) == 3 * seconds(first)

    def test_the_job_of_a_lost_node_starts_again(self, cluster):
        (job,) = jobs_of(cluster, f"present-{UNLUCKY}")
        assert (job["state"], job["restarts"]) == ("COMPLETED", "1")


def test_the_next_run_picks_up_the_edit(cluster, troubled, study):
    shutil.copytree(troubled.folder, study.folder, dirs_exist_ok=True)
    Run(cluster, study, "bayesmake", "run", "fits", *ON_CLUSTER).finish()

    before, after = (json.loads(each.contents()[EDITED_FIT]) for each in (troubled, study))
    assert [fit["settings"]["prior"]["mu0"] for fit in (before, after)] == [28, 40]
    # The prior is worth 10 rows beside the data's 200.
    shift = after["closed_form"]["mu"][0] - before["closed_form"]["mu"][0]
    assert shift == pytest.approx((40 - 28) * 10 / 210)
    gone = troubled.contents().keys() - study.contents().keys()
    assert {f"{UNLUCKY}/summary.csv", "report.html"} <= gone
    assert "garden/summary.csv" not in gone


def test_a_job_that_squeue_forgets_between_two_polls_is_not_awaited_for_ever(cluster, study):
    """This comes last, since the cluster then forgets the jobs that other tests read."""
    cluster.reconfigure("MinJobAge=3600", "MinJobAge=2")
    study.call([BIN / "bayesmake", "init", study.folder])
    study.write("y.csv", table(y=[1, 2, 3])).configure({"a": normal()})
    cluster.call("scontrol", "update", "PartitionName=main", "State=DOWN")
    run = Run(cluster, study, "snakemake", "data", *ON_CLUSTER)
    run.wait_for("a queued job", lambda: jobs_of(cluster, "prepare-a", "pending"))
    with run.paused():
        cluster.call("scontrol", "update", "PartitionName=main", "State=UP")
        run.wait_for("the job to be forgotten", lambda: not jobs_of(cluster, "prepare-a"))
    run.finish(seconds=90)
    assert "a/data/rows.arrow" in study.contents()
