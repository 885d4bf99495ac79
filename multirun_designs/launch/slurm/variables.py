"""sbatch's `SBATCH_*` variables, with which sites and users set their defaults.

They are read into the launcher's settings, and hidden from sbatch itself, which would rank them
above the batch script. So the site file and the command line win, and a dry run shows the result.
"""

import math
import os
import re
from typing import Any

from multirun_designs.errors import UserError

PREFIX = "SBATCH_"
KEYS = ("ACCOUNT", "PARTITION", "QOS", "CONSTRAINT")
"""Each has a key of that name."""
OPTIONS = {"MEM_PER_NODE": "mem", "CPU_FREQ_REQ": "cpu_freq", "REQ_SWITCH": "switches"} | {
    name: name.lower()
    for name in (
        *("ACCTG_FREQ", "CLUSTER_CONSTRAINT", "CONTAINER", "CORE_SPEC", "DELAY_BOOT"),
        *("DISTRIBUTION", "EXCLUSIVE", "GPU_BIND", "GPU_FREQ", "GRES_FLAGS", "HINT", "MEM_BIND"),
        *("MEM_PER_CPU", "MEM_PER_GPU", "NETWORK", "PROFILE", "RESERVATION", "THREAD_SPEC"),
        *("THREADS_PER_CORE", "WCKEY"),
    )
}
"""Further options of sbatch. Only the launcher may name, log, signal or split a job."""


def from_variables() -> tuple[dict[str, Any], list[str]]:
    """Settings in the form of a site file's, and the variables that give none."""
    options: dict[str, Any] = {}
    settings: dict[str, Any] = {"additional_parameters": options}
    unused = []
    for variable, value in sorted(os.environ.items()):
        if not variable.startswith(PREFIX) or not value:
            continue
        name = variable.removeprefix(PREFIX)
        gpus = re.fullmatch(r"(?:gpu:)?(?:([^:,]+):)?(\d+)", "1" if value == "gpu" else value)
        if name in KEYS:
            settings[name.lower()] = value
        elif name == "TIMELIMIT":
            settings["timeout_min"] = _minutes(value)
        elif gpus and (name == "GPUS_PER_NODE" or (name == "GRES" and value.startswith("gpu"))):
            settings |= {"gpu_type": gpus[1], "gpus_per_node": int(gpus[2])}
        elif name in OPTIONS:
            flag = name == "EXCLUSIVE" and value not in ("user", "mcs", "topo")
            options[OPTIONS[name]] = True if flag else value
        else:
            unused.append(variable)
    return settings, unused


def _minutes(limit: str) -> int:
    """From M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    if not re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", limit):
        raise UserError(f"SBATCH_TIMELIMIT={limit} is no length of time: give one, or unset it.")
    days, _, clock = limit.rpartition("-")
    parts = [int(part) for part in clock.split(":")]
    seconds_in = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    seconds = sum(part * unit for part, unit in zip(parts, seconds_in, strict=False))
    return int(days or 0) * 24 * 60 + math.ceil(seconds / 60)
