"""Choose the device and the precision, and set the process up for them."""

import ctypes
import os
import platform
from dataclasses import dataclass
from typing import Literal

import torch

from multirun_designs import UserError
from nmt_lab.config import TrainerConfig
from nmt_lab.gpus import usable_gpus
from nmt_lab.model.kernels import processor

Precision = Literal["fp32", "bf16", "fp16"]


@dataclass(frozen=True, kw_only=True)
class Hardware:
    accelerator: Literal["cpu", "cuda"]
    precision: Precision
    name: str


def resolve(config: TrainerConfig) -> Hardware:
    """On the CPU, automatic precision is bf16 where the processor multiplies it natively. A
    SLURM study's other nodes may not, and compiled layers pass our bf16 products by."""
    forced = None if config.precision == "auto" else config.precision
    gpus = usable_gpus(config.accelerator)
    if not gpus:
        if config.accelerator == "cuda":
            raise UserError(f"trainer.accelerator=cuda, but torch {torch.__version__} sees no GPU.")
        wanted = config.cpu_bf16 and not config.compile and "SLURM_JOB_ID" not in os.environ
        usual: Precision = "bf16" if wanted and processor.HAS_BF16 else "fp32"
        return Hardware(accelerator="cpu", precision=forced or usual, name=processor.NAME)

    if config.devices > gpus:
        raise UserError(
            f"trainer.devices={config.devices} needs that many GPUs, and this node shows {gpus}. "
            "Lower it, or add trainer.accelerator=cpu."
        )
    name = torch.cuda.get_device_name(0)
    has_bf16 = torch.cuda.get_device_capability(0) >= (8, 0)
    if forced == "bf16" and not has_bf16:
        raise UserError(f"trainer.precision=bf16 is not possible on a {name}: use fp16.")
    automatic: Precision = "bf16" if has_bf16 else "fp16"
    return Hardware(accelerator="cuda", precision=forced or automatic, name=name)


def set_up(hardware: Hardware) -> None:
    if hardware.accelerator == "cuda":
        torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for every shape.
        return
    torch.set_flush_denormal(True)  # Tiny probabilities would slow products down.
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory, or each update faults its activations' pages in again.
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_threshold, 2**25)
