"""Starting and ending the processes of one run, a process a rank.

They are forked from `multiprocessing`'s fork server, which pays for heavy imports once; on
macOS they are spawned. The launching process imports none of that, and survives whatever kills
a run.
"""

import multiprocessing
import multiprocessing.forkserver
import multiprocessing.resource_tracker
import os
import signal
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

import cloudpickle
import psutil

from multirun_designs.console import printable_line
from multirun_designs.errors import UserError
from multirun_designs.launch import system
from multirun_designs.launch.ranks import Ranks
from multirun_designs.launch.worker import work

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
GRACE_SECONDS = 30.0
LONGEST_CAUSE = 400


class WorkerLost(Exception):
    """A worker ended without a reply."""


def start_server(preload: Sequence[str], threads: int) -> None:
    """Begin importing `preload` in the background. It must not touch CUDA or start threads."""
    if system.start_method() != "forkserver":
        return
    multiprocessing.set_forkserver_preload([f"{__package__}.gc", work.__module__, *preload])
    multiprocessing.resource_tracker.ensure_running()
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server inherits this
    try:
        with system.environment(thread_limits(threads)):
            multiprocessing.forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, interrupt)


def thread_limits(threads: int | None) -> dict[str, str]:
    return dict.fromkeys(THREAD_VARIABLES, str(threads)) if threads else {}


def stop_server() -> None:
    """End the server now: left alone, it would finish its imports first."""
    with suppress(psutil.NoSuchProcess):
        if server := _server():
            server.kill()
            while server.status() != psutil.STATUS_ZOMBIE:  # multiprocessing reaps it
                time.sleep(0.002)


def server_is_importing() -> bool:
    server = _server()
    return bool(server and server.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP))


def _server() -> psutil.Process | None:
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "multiprocessing.forkserver" in " ".join(child.cmdline()):
                return child
    return None


@dataclass
class _Worker:
    process: multiprocessing.process.BaseProcess
    pipe: Connection
    reply: tuple[bool, Any] | None = None

    def listen(self) -> None:
        ended = not self.process.is_alive()
        if not self.pipe.closed and self.pipe.poll():
            with suppress(EOFError, OSError):
                self.reply = cloudpickle.loads(self.pipe.recv_bytes())
            self.pipe.close()
        if ended and self.reply is None:
            self.reply = (False, WorkerLost(how_it_ended(self.process.exitcode or 0)))

    def send(self, number: int) -> None:
        assert self.process.pid is not None
        if number == signal.SIGKILL:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, number)
        if self.process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, number)


class Workers:
    """The ranks of one run. They all run `call`, and its value is that of rank 0."""

    def __init__(
        self,
        call: Callable[[], Any],
        *,
        ranks: int = 1,
        threads: int | None = None,
        environment: dict[str, str] | None = None,
        log: Path | None = None,
    ) -> None:
        context: Any = multiprocessing.get_context(system.start_method())
        self._rendezvous = Path(tempfile.gettempdir()) / f"rendezvous-{uuid.uuid4().hex}"
        self._workers: list[_Worker] = []
        self._deadline = float("inf")
        variables = {**os.environ, **thread_limits(threads), **(environment or {})}
        packed = cloudpickle.dumps(call)
        for rank in range(ranks):
            place = Ranks(rank, rank, ranks, self._rendezvous, threads=threads)
            ours, theirs = context.Pipe(duplex=False)
            process = context.Process(target=work, args=(packed, place, variables, log, theirs))
            with system.environment(thread_limits(threads)):  # a spawned one imports at once
                process.start()
            theirs.close()
            self._workers.append(_Worker(process, ours))

    def outcome(self) -> tuple[bool, Any] | None:
        """(Whether it returned, its value or its error), or None while it runs."""
        for worker in self._workers:
            worker.listen()
        replies = [worker.reply for worker in self._workers if worker.reply]
        if not replies:
            return None
        errors = [value for returned, value in replies if not returned]
        lost = [error for error in errors if isinstance(error, WorkerLost)]
        alive = [worker.process.is_alive() for worker in self._workers]
        # A rank that has replied may still be tidying up, and rank 0 may still be writing.
        leader = self._workers[0].reply
        if leader or errors:
            self._deadline = min(self._deadline, time.monotonic() + GRACE_SECONDS)
        broken = any(
            worker.reply and isinstance(worker.reply[1], Exception) and not lives
            for worker, lives in zip(self._workers, alive, strict=True)
        )
        if any(alive) and not broken and time.monotonic() < self._deadline:
            return None
        self.kill()
        if leader and leader[0]:
            return leader
        return (False, (lost or errors)[0]) if errors else self.outcome()

    def result(self) -> Any:
        """Wait for the value, or raise the error."""
        try:
            while (outcome := self.outcome()) is None:
                wait_for([self], seconds=1)
        except KeyboardInterrupt:
            stop([self])
            raise
        returned, value = outcome
        if not returned:
            raise value
        return value

    def send(self, number: int) -> None:
        for worker in self._workers:
            worker.send(number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        for worker in self._workers:
            worker.process.join()
        self._rendezvous.unlink(missing_ok=True)

    def events(self) -> list[Any]:
        pipes = [worker.pipe for worker in self._workers if not worker.pipe.closed]
        return pipes + [each.process.sentinel for each in self._workers if each.process.is_alive()]


def wait_for(runs: Iterable[Workers], seconds: float) -> None:
    """Return when there is news of any of them, or after `seconds`."""
    events = [run.events() for run in runs]
    if all(events):
        wait([event for of_run in events for event in of_run], timeout=seconds)


def stop(runs: Iterable[Workers]) -> None:
    """Ask them to save their state and end. Kill them after a while, or at the next Ctrl-C."""
    left = everyone = list(runs)
    try:
        for run in left:
            run.send(signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        while left and time.monotonic() < deadline:
            wait_for(left, seconds=0.2)
            left = [run for run in left if run.outcome() is None]
    finally:
        for run in everyone:
            run.kill()


def how_it_ended(code: int) -> str:
    if code >= 0:
        return f"The worker exited with status {code} and no result."
    hint = ", as happens when memory runs out" if -code == signal.SIGKILL else ""
    name = {each.value: each.name for each in signal.Signals}.get(-code, f"signal {-code}")
    return f"The worker was killed by {name}{hint}."


def cause_of(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "A signal from outside the sweep stopped the worker."
    text = " ".join(printable_line(str(error)).split())[:LONGEST_CAUSE]
    if isinstance(error, UserError | WorkerLost):
        return text
    kind = "Out of memory" if isinstance(error, MemoryError) else type(error).__name__
    return f"{kind}: {text}" if text else kind
