"""What a job asks SLURM for. submitit writes the batch script from that."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from submitit.slurm.slurm import SlurmExecutor

from multirun_designs.console import count
from multirun_designs.launch.slots import Needs
from multirun_designs.launch.slurm.settings import SlurmSettings, is_memory, option_name

REPORT_MINUTES = 30
REPORT_GB = 4


@dataclass(frozen=True, kw_only=True)
class Shape:
    nodes: int
    tasks: int
    """On each node, as are the GPUs."""
    gpus: int

    @classmethod
    def of(cls, needs: Needs, settings: SlurmSettings) -> "Shape":
        for_cpus = settings.gpus_per_node == 0 or settings.tasks_per_node
        gpu = needs.gpu or (needs.prefers_gpu and not for_cpus)
        return cls(nodes=needs.nodes, tasks=needs.ranks, gpus=needs.ranks if gpu else 0)

    @classmethod
    def asked(cls, settings: SlurmSettings, ranks: int = 1) -> "Shape":
        """For an app that does not size its own jobs."""
        tasks, gpus = settings.tasks_per_node or ranks, settings.gpus_per_node or 0
        return cls(nodes=settings.nodes or 1, tasks=tasks, gpus=gpus)

    def __str__(self) -> str:
        gpus = count(self.gpus, "GPU") if self.gpus else "no GPU"
        return f"{count(self.nodes, 'node')} with {count(self.tasks, 'rank')} and {gpus}"


class Executor(SlurmExecutor):
    """Can be made where SLURM is not installed, so that a dry run works anywhere."""

    def __init__(self, folder: Path, parameters: dict[str, Any]) -> None:
        super().__init__(folder)
        self.update_parameters(**parameters)

    @classmethod
    def affinity(cls) -> int:
        return 1

    def script(self, jobs: int) -> str:
        """submitit shows a script only to its subclasses. The tests of a dry run hold this."""
        self.parameters["map_count"] = jobs if jobs > 1 else None
        try:
            return self._make_submission_file_text(self._submitit_command_str, "")
        finally:
            del self.parameters["map_count"]


def installed() -> bool:
    return all(map(shutil.which, ("sbatch", "squeue", "srun")))


def warning_seconds(settings: SlurmSettings) -> int:
    """How long before the time limit a job is told to stop. A short job keeps time to work."""
    return min(settings.signal_delay_s, settings.timeout_min * 60 // 4)


def for_runs(settings: SlurmSettings, shape: Shape, name: str) -> dict[str, Any]:
    # --gres works on every cluster, while --gpus-per-node needs the cons_tres plugin.
    gres = ":".join(filter(None, ["gpu", settings.gpu_type, str(shape.gpus)]))
    own_gpus = _extra(settings).keys() & {"gpus", "gpus_per_node", "gpus_per_task"}
    return _common(settings, name) | {
        "constraint": settings.constraint,
        "nodes": shape.nodes,
        "ntasks_per_node": shape.tasks,
        "gres": gres if shape.gpus and not own_gpus else None,
        "cpus_per_task": settings.cpus_per_task,
        "mem": _memory(settings, settings.mem_gb),
        "time": settings.timeout_min,
        "signal_delay_s": warning_seconds(settings),
        "array_parallelism": settings.array_parallelism,
        "additional_parameters": {"requeue": True} | _extra(settings),
        # srun does not inherit the cores in SLURM 22.05, and must not outlast a failed rank.
        "srun_args": [f"--cpus-per-task={settings.cpus_per_task}", "--kill-on-bad-exit=1", "-W0"],
    }


def for_report(
    settings: SlurmSettings, shapes: list[Shape], name: str, after: list[str]
) -> list[dict[str, Any]]:
    """Requests to try in turn: one core, and for queues that refuse so little, a run's own."""
    minutes = min(REPORT_MINUTES, settings.timeout_min)
    lean = _common(settings, name) | {"additional_parameters": _extra(settings)}
    requests = [lean | {"mem": _memory(settings, min(REPORT_GB, settings.mem_gb or 0) or None)}]
    requests += [for_runs(settings, shape, name) for shape in shapes[:1]]
    waiting = {"dependency": "afterany:" + ":".join(after), "time": minutes, "use_srun": False}
    return [request | waiting | {"signal_delay_s": 0} for request in requests]


def _common(settings: SlurmSettings, name: str) -> dict[str, Any]:
    return {
        "job_name": name,
        "account": settings.account,
        "partition": settings.partition,
        "qos": settings.qos,
        "setup": settings.setup or None,
        "stderr_to_stdout": True,
        "wckey": None,
    }


def _memory(settings: SlurmSettings, gigabytes: int | None) -> str | None:
    return None if gigabytes is None or any(map(is_memory, _extra(settings))) else f"{gigabytes}G"


def _extra(settings: SlurmSettings) -> dict[str, Any]:
    return {
        option_name(key): value
        for key, value in settings.additional_parameters.items()
        if value is not False and value is not None
    }
