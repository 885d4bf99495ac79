"""What this machine has to give, and which of it each run gets."""

import math
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import psutil

from multirun_designs.errors import UserError
from multirun_designs.launch.settings import PoolSettings

QUOTA = Path("/sys/fs/cgroup/cpu.max")
MOST_THREADS = 16


@dataclass(frozen=True)
class Needs:
    ranks: int = 1
    gpu: bool = False
    """Whether each rank takes a GPU."""
    nodes: int = 1
    """Each with that many ranks."""
    prefers_gpu: bool = False
    """For a run that takes what it finds: whether a cluster should be asked for GPUs."""
    alone: bool = False
    """Whether its time is the response, which a run beside it would change."""


def usable_cores() -> int:
    """The cores that CPU affinity and a container's quota leave to this process."""
    if not hasattr(os, "sched_getaffinity"):
        return psutil.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    quota, period = QUOTA.read_text().split() if QUOTA.exists() else ("max", "")
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))


def thread_limit() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() else MOST_THREADS


def gpu_ids(count: int) -> list[str]:
    """What CUDA_VISIBLE_DEVICES must say to select each of the first `count` visible GPUs."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return [str(index) for index in range(count)]
    return [name.strip() for name in visible.split(",") if name.strip()][:count]


class Slots:
    """Hands out cores and GPUs.

    The thread count can change a result's last digits. So it follows from the size of the
    whole plan and never from how many runs are left.
    """

    def __init__(
        self,
        settings: PoolSettings,
        *,
        cores: int,
        gpus: list[str],
        planned: list[Needs],
        most_threads: int = MOST_THREADS,
    ) -> None:
        self._settings, self._cores, self._gpus = settings, cores, gpus
        self._load: Counter[str] = Counter()
        self._held: list[Needs] = []
        widest = max(planned, key=lambda needs: needs.ranks)
        if widest.gpu and widest.ranks > len(gpus):
            raise UserError(f"A run needs {widest.ranks} GPUs, and {len(gpus)} can be used here.")
        most = min(len(planned), settings.workers or len(planned))
        if widest.gpu:
            most = min(most, len(gpus) * settings.runs_per_gpu // widest.ranks)
        share = min(cores // (most * widest.ranks), most_threads)
        self.threads = settings.threads or max(1, share)
        if not widest.gpu and not settings.workers:
            most = min(most, max(1, cores // (self.threads * widest.ranks)))
        self._workers = settings.workers or (1 if any(needs.alone for needs in planned) else None)
        self.at_once = min(most, self._workers or most)

    @classmethod
    def here(cls, settings: PoolSettings, planned: list[Needs], gpus_found: int | None) -> "Slots":
        """Those of this machine, where the app may have found GPUs."""
        counts = [count for count in (settings.gpus, gpus_found) if count is not None]
        gpus, cores = gpu_ids(min(counts, default=0)), usable_cores()
        return cls(settings, cores=cores, gpus=gpus, planned=planned, most_threads=thread_limit())

    def take(self, needs: Needs) -> list[str] | None:
        """The GPUs for a run (none for a CPU run), or None if it must wait."""
        if self._workers and len(self._held) >= self._workers:
            return None
        chosen: list[str] = []
        if needs.gpu:
            free = [gpu for gpu in self._gpus if self._load[gpu] < self._settings.runs_per_gpu]
            chosen = sorted(free, key=self._load.__getitem__)[: needs.ranks]
            if len(chosen) < needs.ranks:
                return None
        elif self._held and not self._settings.workers:
            ranks = needs.ranks + sum(held.ranks for held in self._held)
            if ranks * self.threads > self._cores:
                return None
        self._load.update(chosen)
        self._held.append(needs)
        return chosen

    def give_back(self, needs: Needs, gpus: list[str]) -> None:
        self._load.subtract(gpus)
        self._held.remove(needs)
