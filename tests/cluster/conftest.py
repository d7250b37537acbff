"""A real Slurm cluster: munge, a controller and three nodes, on a private loopback."""

import os
import secrets
import shutil
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

NODES = ("node1", "node2", "node3")
PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "ip", "unshare", "nsenter", "setpriv")
OWN_PROCESSES = ("unshare", "--pid", "--kill-child", "--mount-proc")
DIES_WITH_PYTEST = ("setpriv", "--pdeathsig=KILL")
# The first process in a PID namespace must reap its orphans, which a shell does.
REAPER = ("bash", "-c", '"$@"; exit', "reaper")
# Slurm resolves no name unless there is an address besides 127.0.0.1.
LOOPBACK = "ip link set lo up && ip address add 127.0.0.2/8 dev lo"

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
# A job from a lost node may not restart until its credential has expired.
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
# Finished jobs stay on the list for the tests to read.
MinJobAge=3600
# The nodes may claim more than this machine has.
SlurmdParameters=config_overrides
NodeName=DEFAULT CPUs=1 RealMemory=16000
{nodes}
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE
"""
JOB_FIELDS = {
    "id": "JobID",
    "state": "State",
    "node": "NodeList",
    "restarts": "RestartCnt",
    "cores": "NumCPUs",
    "memory": "MinMemory",
    "time": "TimeLimit",
    "comment": "Comment",
}


class Cluster:
    def __init__(self, folder):
        self._folder = Path(folder)
        self._running = {}
        self._enter_network = []
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLURM_", "SBATCH_", "SQUEUE_"))
        }
        self._environment = inherited | {
            "SLURM_CONF": str(self._folder / "slurm.conf"),
            "PATH": PATH,
            # Killed jobs cannot clear their scratch folders.
            "TMPDIR": str(self._folder),
        }

    def start(self):
        self._write_files()
        folder = self._folder
        self._start_daemon("network", "sh", "-c", f"{LOOPBACK} && touch connected && sleep inf")
        self.wait_for("the network", (folder / "connected").exists)
        self._enter_network = ["nsenter", f"--net=/proc/{self._running['network'].pid}/ns/net"]
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        socket = folder / "munge.socket"
        self._start_daemon("munge", "munged", "-F", "--force", f"--socket={socket}", *files)
        self.wait_for("munge", socket.exists)
        self._start_daemon("controller", "slurmctld", "-D")
        for node in NODES:
            self._start_daemon(node, "slurmd", "-D", "-N", node)
        self.wait_for(
            "idle nodes", lambda: self.call("sinfo", "-hN", "-o%T").split() == ["idle"] * len(NODES)
        )

    def _write_files(self):
        for name in ("state", *NODES):
            (self._folder / name).mkdir()
        nodes = "\n".join(
            f"NodeName={node} NodeHostname=localhost NodeAddr=127.0.0.1 Port={port}"
            for port, node in enumerate(NODES, start=7001)
        )
        conf = self._folder / "slurm.conf"
        conf.write_text(SLURM_CONF.format(folder=self._folder, nodes=nodes))
        (self._folder / "munge.key").touch(0o600)
        (self._folder / "munge.key").write_bytes(secrets.token_bytes(128))

    def _start_daemon(self, name, *command):
        self.spawn(name, command, self._folder, self._folder / f"{name}.log")

    def spawn(self, name, command, folder, log):
        """In a PID namespace, so that all it starts ends with it, however detached."""
        network = self._enter_network or ["unshare", "--net"]
        with log.open("w") as output:
            self._running[name] = subprocess.Popen(
                [*DIES_WITH_PYTEST, *network, *OWN_PROCESSES, *REAPER, *command],
                cwd=folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        return self._running[name]

    def _kill(self, name):
        process = self._running.pop(name)
        if process.poll() is None:
            # Killing the reaper lets us wait until its namespace is empty.
            with suppress(psutil.NoSuchProcess):
                (psutil.Process(process.pid).children() or [process])[0].kill()
            process.wait()

    def stop(self):
        with ExitStack() as in_reverse:
            for name in self._running:
                in_reverse.callback(self._kill, name)

    def lose(self, node):
        """Its daemon and jobs die unannounced. Marking it down saves the controller's timeout."""
        self._kill(node)
        self.call("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=lost")

    def reconfigure(self, old, new):
        conf = self._folder / "slurm.conf"
        conf.write_text(conf.read_text().replace(old, new))
        self.call("scontrol", "reconfigure")

    def call(self, *command):
        done = subprocess.run(
            [*self._enter_network, *command], env=self._environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{done.stderr}\n{self._logs()}"
        return done.stdout

    def jobs(self, state="all"):
        columns = ",".join(f"{field}:|" for field in JOB_FIELDS.values())
        lines = self.call("squeue", "--noheader", f"--states={state}", f"--Format={columns}")
        rows = (line.split("|")[:-1] for line in lines.splitlines())
        return [dict(zip(JOB_FIELDS, row, strict=True)) for row in rows]

    def wait_for(self, what, find, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := find()):
            assert time.monotonic() < deadline, f"Gave up waiting for {what}.\n{self._logs()}"
            time.sleep(0.2)
        return found

    def _logs(self):
        logs = sorted(self._folder.glob("*.log"))
        return "\n".join(f"{log.name}:\n{log.read_text()[-1500:]}" for log in logs)


def obstacle():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        return f"Slurm cannot be started without {', '.join(missing)}"
    trial = subprocess.run([*OWN_PROCESSES, "--net", "true"], capture_output=True, text=True)
    if trial.returncode:
        return f"Slurm needs namespaces of its own, which root can make ({trial.stderr.strip()})"
    return None


@pytest.fixture(scope="module")
def cluster():
    if reason := obstacle():
        (pytest.fail if "CI" in os.environ else pytest.skip)(reason)
    # pytest's own folders can be too deep for a socket's path.
    with TemporaryDirectory(prefix="slurm") as folder:
        cluster = Cluster(folder)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()
