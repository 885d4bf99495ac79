"""What srun starts for each rank: a light process that forks the worker and outlives it.

It is the one owner of the requeue. submitit's own handler requeues at once, before a checkpoint
is written, and an app that takes the signal over would lose the requeue with it. Being another
process, it can also name the cause when the worker is killed, and end a worker that hangs.
"""

import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from multirun_designs.errors import UserError
from multirun_designs.launch.ranks import LOOPBACK, Ranks, set_current
from multirun_designs.launch.slurm import queue
from multirun_designs.launch.worker import redirect_output
from multirun_designs.launch.workers import cause_of, how_it_ended, thread_limits
from multirun_designs.study.results import write_results
from multirun_designs.study.run import Result, Run
from multirun_designs.study.study import Study

SIGNALS = (signal.SIGTERM, signal.SIGUSR2)
STOPPED = 128 + signal.SIGTERM
GOING = ("RUNNING", "SIGNALING", "RESIZING", "SUSPENDED", "STOPPED")
"""A job is SIGNALING for a moment when it is warned of its time limit."""
TERM_SECONDS = 25.0
"""SLURM's default is to kill 30 s after SIGTERM."""
LINGER_SECONDS = 30.0
"""For a worker to tidy up once its run has a result."""


@dataclass(frozen=True, kw_only=True)
class Attempt:
    work: Callable[[], Any]
    """Returns Hydra's account of the job."""
    run: Run
    lost: Callable[[str], Callable[[], Any] | None]
    """What to do, given the cause, for a worker that could not report its own end."""
    shared: Path
    """A folder that all nodes reach."""
    warning_seconds: int
    most_requeues: int

    def __call__(self) -> None:
        ranks, stop = _ranks(self.shared), _Stop(self.run, self.warning_seconds)
        if ranks.rank == 0:
            self.run.reopen()
        code = self._supervise(ranks, stop)
        if ranks.rank == 0 and stop.asked and self.run.status() != "done":
            self._requeue()
        elif code and not stop.asked:
            self._record_failure(
                cause_of(KeyboardInterrupt()) if code == STOPPED else how_it_ended(code), ranks
            )
        if ranks.rank == 0 and ranks.rendezvous:
            ranks.rendezvous.unlink(missing_ok=True)
            with suppress(OSError, UserError):
                if self.run.study:
                    write_results(Study.open(self.run.study))
        if not stop.asked and self.run.status() == "failed":
            sys.exit(f"The run failed. Its log is {self.run.log}")

    def _supervise(self, ranks: Ranks, stop: "_Stop") -> int:
        worker = multiprocessing.get_context("fork").Process(target=self._work, args=(ranks,))
        worker.start()
        assert worker.pid is not None
        deadline, told = float("inf"), False
        while worker.is_alive() and time.monotonic() < min(deadline, stop.deadline):
            if stop.asked and not told:
                os.kill(worker.pid, signal.SIGTERM)
                told = True
            if self.run.status() == "done":
                deadline = min(deadline, time.monotonic() + LINGER_SECONDS)
            worker.join(timeout=1)
        worker.kill()
        worker.join()
        if worker.exitcode == STOPPED and not stop.asked:
            time.sleep(1)  # SLURM signals one process after the other
        return worker.exitcode or 0

    def _work(self, ranks: Ranks) -> None:
        def interrupt(number: int, frame: Any) -> None:
            for each in SIGNALS:  # it comes from SLURM and from the parent
                signal.signal(each, signal.SIG_IGN)
            raise KeyboardInterrupt

        for number in SIGNALS:
            signal.signal(number, interrupt)
        os.environ.update(thread_limits(ranks.threads))
        set_current(ranks)
        try:
            redirect_output(self.run.log)
            _ = self.work().return_value  # raises the job's error
        except KeyboardInterrupt:
            sys.exit(STOPPED)
        except Exception as error:
            with suppress(OSError):
                if self.run.result() is None:
                    self.run.finish(Result(status="failed", cause=cause_of(error)))
            raise

    def _record_failure(self, cause: str, ranks: Ranks) -> None:
        result = self.run.result()
        # When another rank fails first, rank 0's worker knows only that it has gone.
        tell = result is None or (ranks.rank == 0 and ranks.size > 1 and result.status == "failed")
        if result is None:
            self.run.finish(result := Result(status="failed", cause=cause))
        with suppress(Exception):
            if tell and (call := self.lost(result.cause)):
                call()

    def _requeue(self) -> None:
        self.run.reopen()  # a rank may have failed because another had already left
        job = os.environ["SLURM_JOB_ID"]
        if "SLURM_ARRAY_JOB_ID" in os.environ:  # or the last task's id would mean the whole array
            job = "{SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID}".format_map(os.environ)
        if not should_requeue(details := queue.details(job)):
            print(f"Stopped, and not requeueing: job {job} is {details['JobState']}.", flush=True)
            return
        if _restarts() >= self.most_requeues:
            cause = f"Stopped after {_restarts()} requeues: see hydra.launcher.max_num_timeout."
            self.run.finish(Result(status="failed", cause=cause))
            return
        print(f"Requeueing job {job}.", flush=True)
        queue.ask("scontrol", "requeue", job)


class _Stop:
    """Whether SLURM has asked the job to stop, and by when the worker must be gone."""

    def __init__(self, run: Run, warning_seconds: int) -> None:
        self.asked, self.deadline = False, float("inf")
        self._run = run
        self._seconds = {signal.SIGTERM: TERM_SECONDS, signal.SIGUSR2: warning_seconds * 0.8}
        signal.signal(signal.SIGCONT, signal.SIG_DFL)  # submitit logs a warning for it
        for number in SIGNALS:
            signal.signal(number, self._receive)

    def _receive(self, number: int, frame: Any) -> None:
        now = time.monotonic()
        if self.asked or self._run.status() != "failed":
            self.asked = True
            self.deadline = min(self.deadline, now + self._seconds[signal.Signals(number)])
        else:  # srun is ending the job, because a rank has failed
            self.deadline = min(self.deadline, now + TERM_SECONDS)


def should_requeue(job: dict[str, str]) -> bool:
    """Not if someone cancelled it, or if SLURM is requeueing it already."""
    if int(job.get("Restarts", 0)) > _restarts():
        return False
    preempted = job.get("PreemptTime", "None") != "None"
    return job["JobState"] in GOING or job.get("Reason") == "TimeLimit" or preempted


def _restarts() -> int:
    return int(os.environ.get("SLURM_RESTART_COUNT", 0))


def _ranks(shared: Path) -> Ranks:
    variables = os.environ
    one_node = variables["SLURM_JOB_NUM_NODES"] == "1"
    attempt = "-".join(
        [variables["SLURM_JOB_ID"], str(_restarts()), variables["SLURM_SRUN_COMM_PORT"]]
    )
    return Ranks(
        rank=int(variables["SLURM_PROCID"]),
        local_rank=int(variables["SLURM_LOCALID"]),
        size=int(variables["SLURM_NTASKS"]),
        rendezvous=shared / f"rendezvous-{attempt}",
        host=LOOPBACK if one_node else variables.get("MASTER_ADDR", socket.gethostname()),
        threads=int(variables.get("SLURM_CPUS_PER_TASK", 1)),
    )
