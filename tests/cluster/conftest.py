"""A real SLURM of one node, on the loopback interface, with its files in a temporary folder."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cluster.waiting import until

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.socket,cred_expire=5
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
SlurmdParameters=config_overrides
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
PartitionName=main Nodes={host} Default=YES PriorityTier=1
PartitionName=urgent Nodes={host} PriorityTier=2
"""


class Slurm:
    def __call__(self, *command):
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def jobs(self):
        """The state of each job in the queue."""
        return dict(line.split() for line in self("squeue", "-hro", "%i %T").splitlines())

    def restart(self, job):
        """Wait for a job's requeue, and cut short the pause that SLURM then makes."""
        until(lambda: self.jobs().get(job) == "PENDING", f"the requeue of {job}")
        self("scontrol", "update", f"JobId={job}", "StartTime=now+1")

    def empty(self):
        if jobs := self.jobs():
            self("scancel", *jobs)
        until(lambda: not self.jobs(), "an empty queue")


@pytest.fixture(scope="module")
def daemons():
    programs = ("munged", "slurmctld", "slurmd", "sbatch")
    if not all(map(shutil.which, programs)) or os.geteuid() != 0:
        pytest.skip("needs root, and the packages slurmctld, slurmd, slurm-client and munge")
    with ExitStack() as stack:
        # Not under pytest's own folder, whose path can be too long for a socket.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        home.chmod(0o755)
        (home / "munge.key").write_bytes(secrets.token_bytes(128))
        (home / "munge.key").chmod(0o400)
        (home / "state").mkdir()
        with socket.socket() as first, socket.socket() as second:
            first.bind(("127.0.0.1", 0))
            second.bind(("127.0.0.1", 0))
            ports = first.getsockname()[1], second.getsockname()[1]
        host = socket.gethostname().partition(".")[0]
        (home / "slurm.conf").write_text(CONFIG.format(host=host, home=home, ports=ports))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_"))]:
            patch.delenv(name)
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))

        def start(*command):
            log = stack.enter_context((home / f"{command[0]}.out").open("w"))
            daemon = subprocess.Popen(command, stdout=log, stderr=log, cwd=home)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files)
        until((home / "munge.socket").exists, "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        slurm = Slurm()
        until(lambda: slurm("sinfo", "-hp", "main", "-o", "%t") == "idle", "an idle node")
        yield slurm


@pytest.fixture
def slurm(daemons, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    yield daemons
    daemons.empty()
