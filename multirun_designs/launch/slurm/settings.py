"""The keys of `hydra.launcher` and of the site file, named as in submitit where it has them.

Hydra imports this for every app in the environment, so it imports nothing heavy.
"""

from dataclasses import dataclass, field, replace
from typing import Any

SITE = "slurm.yaml"


@dataclass(frozen=True, kw_only=True)
class SlurmSettings:
    site: str | None = SITE
    account: str | None = None
    partition: str | None = None
    qos: str | None = None
    constraint: str | None = None
    nodes: int | None = None
    gpus_per_node: int | None = None
    gpu_type: str | None = None
    tasks_per_node: int | None = None
    cpus_per_task: int = 1
    mem_gb: int | None = None
    timeout_min: int = 240
    signal_delay_s: int = 120
    max_num_timeout: int = 100
    array_parallelism: int = 16
    setup: list[str] = field(default_factory=list)
    scratch: str | None = None
    additional_parameters: dict[str, Any] = field(default_factory=dict)


def option_name(written: str) -> str:
    """An option of sbatch as submitit spells it, so that it replaces submitit's own."""
    return written.lstrip("-").replace("-", "_")


def is_memory(option: str) -> bool:
    return option_name(option) in ("mem", "mem_per_cpu", "mem_per_gpu")


PRESETS = {
    "slurm": SlurmSettings(),
    "slurm_4xa100": replace(SlurmSettings(), gpus_per_node=4, cpus_per_task=8, mem_gb=128),
}
