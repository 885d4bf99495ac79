"""What a launcher tells each process of a run. It imports nothing, so training code may use it."""

from dataclasses import dataclass
from pathlib import Path

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Ranks:
    """A process's rank among the `size` processes of its run. The default is one process alone."""

    rank: int = 0
    local_rank: int = 0
    size: int = 1
    rendezvous: Path | None = None
    """Where rank 0 may leave its address: a file that all ranks reach, new for each attempt."""
    host: str = LOOPBACK
    """The name under which the other ranks reach this one."""
    threads: int | None = None


_current: Ranks | None = None


def current_ranks() -> Ranks | None:
    """None if the launcher starts one process a run and knows nothing of ranks."""
    return _current


def set_current(ranks: Ranks) -> None:
    global _current
    _current = ranks
