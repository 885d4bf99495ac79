"""A lock on a folder that holds across the nodes of a shared file system.

`flock` is local to a node on GPFS and on some Lustre mounts, so this uses plain files. A
contender announces itself with an empty file, then looks for others, and withdraws if it sees
one. The holder touches its file as a heartbeat. Nobody ever breaks a shared lock file, so
there is no race over a stale one.

filelock's `SoftFileLease` times expiry on the contender's own clock. So it cannot tell `status`
whether another node's holder lives, and a requeued job would wait out a lease that is long dead.
"""

import os
import random
import socket
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from multirun_designs.errors import UserError

BEAT_SECONDS = 2.0
EXPIRY_SECONDS = 60.0
CLAIMS = ".lock"


def holder(folder: Path) -> str | None:
    """Who holds `folder`, in words. Writes nothing."""
    claims = _live_claims(folder, now=time.time())
    return _describe(next(iter(claims))) if claims else None


@contextmanager
def holding(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold `folder`. If a living process has it, wait for it or raise UserError."""
    claim = _acquire(folder, wait)
    released = threading.Event()
    heart = threading.Thread(target=_beat, args=(claim, released), daemon=True)
    heart.start()
    try:
        yield
    finally:
        released.set()
        heart.join()
        claim.unlink(missing_ok=True)


def _acquire(folder: Path, wait: bool) -> Path:
    (folder / CLAIMS).mkdir(parents=True, exist_ok=True)
    name = f"{socket.gethostname()}@{_process_table()}@{os.getpid()}"
    first_seen: dict[Path, float] = {}
    began, told = time.monotonic(), False
    while True:
        claim = folder / CLAIMS / f"{name}@{uuid.uuid4().hex[:8]}"
        claim.touch()
        now = _touched(claim)  # the file server's clock, as the nodes' clocks may differ
        before = set(claim.parent.iterdir())
        rivals = _live_claims(folder, now)
        rivals.pop(claim, None)
        if not rivals:
            for stale in before - {claim}:
                stale.unlink(missing_ok=True)
            return claim
        claim.unlink(missing_ok=True)
        for rival, touched in rivals.items():
            if first_seen.setdefault(rival, touched) != touched and not wait:
                raise UserError(
                    f"{folder} is in use by {_describe(rival)}. Wait for it or stop it, "
                    "or choose another folder with study.dir=DIR."
                )
        if not told and time.monotonic() - began > 2 * BEAT_SECONDS:
            told = True
            print(
                f"Waiting for {_describe(next(iter(rivals)))} to release {folder}. "
                f"If it has died, that takes at most {EXPIRY_SECONDS:.0f} s.",
                file=sys.stderr,
            )
        time.sleep(random.SystemRandom().uniform(0.05, 0.3))


def _beat(claim: Path, released: threading.Event) -> None:
    while not released.wait(BEAT_SECONDS):
        try:
            os.utime(claim)
        except FileNotFoundError:
            print(f"Stopping: {claim.parent.parent} was removed or taken over.", file=sys.stderr)
            psutil.Process().kill()
        except OSError:
            continue


def _live_claims(folder: Path, now: float) -> dict[Path, float]:
    claims = {}
    for claim in (folder / CLAIMS).glob("*@*@*@*"):
        with suppress(FileNotFoundError):
            touched = _touched(claim)
            if now - touched < EXPIRY_SECONDS and not _died_here(claim):
                claims[claim] = touched
    return claims


def _touched(claim: Path) -> float:
    with claim.open("rb") as opened:  # opening makes NFS fetch fresh attributes
        return os.fstat(opened.fileno()).st_mtime


def _died_here(claim: Path) -> bool:
    host, table, pid, _ = claim.name.rsplit("@", 3)
    if (host, table) != (socket.gethostname(), _process_table()) or not pid.isdecimal():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _process_table() -> str:
    """Containers may share a host name without sharing process ids."""
    namespace = Path("/proc/self/ns/pid")
    return str(namespace.stat().st_ino) if namespace.exists() else ""


def _describe(claim: Path) -> str:
    host, _, pid, _ = claim.name.rsplit("@", 3)
    return f"process {pid} on {host}"
