"""How many GPUs this build of torch can really use.

torch counts GPUs through NVML, which answers whatever the driver's age and the card's. An old
driver then fails at the first CUDA call, which Lightning makes even for a run on the CPU, and an
old card at its first kernel. So CUDA is tried once, here, and what is wrong is said in a sentence.
"""

import os
import re
import warnings
from functools import cache

import torch

from multirun_designs import UserError
from multirun_designs.app import warn

FIRST_DRIVER = {"12": 525, "13": 580}
"""By CUDA's major version."""
OLDER_BUILD = "https://download.pytorch.org/whl/cu126"
"""It runs on drivers from 525 on, and has kernels for the P100 and the V100."""


def usable_gpus(wanted: str) -> int:
    """For `wanted` cpu, auto or cuda[:N]. GPUs that cannot be used stop cuda, and auto warns."""
    problem = _problem()
    if wanted == "cpu":
        return 0
    if problem is None:
        return torch.cuda.device_count()
    if wanted != "auto" or "SLURM_JOB_GPUS" in os.environ:  # a job must not leave its GPUs idle
        raise UserError(problem)
    _warn_once(f"{problem} Until then, this runs on the CPU.")
    return 0


_warn_once = cache(warn)


@cache
def _problem() -> str | None:
    if not torch.version.cuda or not torch.cuda.device_count():
        return None
    build, release = f"torch {torch.__version__}", torch.__version__.partition("+")[0]
    install = f"`pip install --force-reinstall torch=={release} --index-url {OLDER_BUILD}`"
    try:
        with warnings.catch_warnings(action="ignore"):  # torch's own, of many lines
            torch.cuda.init()
    except RuntimeError as error:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or Lightning and the optimisers would try again
        if "too old" not in str(error):
            return f"{build} cannot start CUDA ({str(error).splitlines()[0]}): see `nvidia-smi`."
        driver = FIRST_DRIVER.get(major := torch.version.cuda.partition(".")[0])
        needed = f"NVIDIA driver {driver} or later" if driver else "a newer NVIDIA driver"
        other = "" if major == "12" else f", or run {install}"
        return f"{build} needs {needed} for the GPU: update the driver{other}."
    built_for = [int(number) for number in re.findall(r"\d+", " ".join(torch.cuda.get_arch_list()))]
    for index in range(torch.cuda.device_count()):
        card = torch.cuda.get_device_name(index)
        if torch.cuda.get_device_capability(index) < divmod(min(built_for, default=0), 10):
            return f"{build} has no kernels for the {card}: run {install}."
    return None
