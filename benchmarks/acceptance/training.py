"""Runs under fp16 and under DDP, each held against a plain run in fp32 on the same device."""

import math
import os
import signal
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch
from lightning.pytorch import Callback

from benchmarks.acceptance.parts import Job, Skipped, require
from multirun_designs.launch.ranks import Ranks, current_ranks
from nmt_lab import checkpoints
from nmt_lab.compose import compose
from nmt_lab.config import RunConfig
from nmt_lab.training.ranks import Interrupted
from nmt_lab.training.run import train

LOSS_MARGIN = 0.15
"""A precision draws its own random numbers, and seeds move these runs' loss by about 2%."""
EXACT = ("model.dropout=0.0", "optim=adam", "optim.clip=null", "optim.eps=1.0", "optim.lr=0.3")
"""With so large an epsilon, Adam's update follows the gradient's size, which it otherwise hides."""
BRIEF = ("scale=smoke", "train.steps=6", "eval.times=1")


class _StopAfterTwo(Callback):
    def on_train_batch_end(self, trainer: Any, module: Any, *_: Any) -> None:
        if module.step == 2:
            signal.raise_signal(signal.SIGTERM)


def _configured(job: Job, *overrides: str) -> RunConfig:
    return compose([*job.settings, "logger=csv", *overrides])


def _in(precision: str, config: RunConfig, **trainer: int) -> RunConfig:
    changes: dict[str, Any] = {"precision": precision, **trainer}
    return replace(config, trainer=replace(config.trainer, **changes))


def fp16(job: Job) -> None:
    """Each optimiser, stopped and resumed so that the loss scale passes through a checkpoint."""
    for optim in ["muon"] if job.rehearsal else ["muon", "adam"]:
        config, folder = _configured(job, f"optim={optim}", "eval.times=1"), job.folder / optim
        with suppress(Interrupted):
            train(_in("fp16", config), folder / "fp16", callbacks=[_StopAfterTwo()])
        require(any(folder.glob("fp16/checkpoints/*.pt")), "A stopped run left no checkpoint.")
        runs = {name: train(_in(name, config), folder / name) or {} for name in ("fp16", "fp32")}
        loss = {name: results["valid_loss"] for name, results in runs.items()}
        job.note(f"valid_loss_{optim}", loss)
        close = math.isclose(*loss.values(), rel_tol=LOSS_MARGIN)
        require(close, f"With {optim}, the validation loss depends on the precision: {loss}.")
    job.note("summary", "the runs resume, and learn as in fp32")


def ddp_on_one_gpu(job: Job) -> None:
    """NCCL refuses two ranks of one host on one GPU, so here they pose as two nodes."""
    ranks = current_ranks() or Ranks()
    os.environ |= {"NCCL_HOSTID": f"rank-{ranks.rank}", "NCCL_IB_DISABLE": "1"}
    os.environ |= {"NCCL_SOCKET_IFNAME": "lo", "NCCL_NET": "Socket", "NCCL_MNNVL_ENABLE": "0"}
    _two_ranks(job, replace(ranks, local_rank=0), nodes=2)


def ddp_on_two_gpus(job: Job) -> None:
    if not job.rehearsal and torch.cuda.device_count() < 2:
        raise Skipped("This needs two GPUs.")
    _two_ranks(job, current_ranks() or Ranks(), devices=2)


def _two_ranks(job: Job, ranks: Ranks, **layout: int) -> None:
    os.environ.setdefault("NCCL_DEBUG", "WARN")
    config = _configured(job, *BRIEF, *EXACT)
    if ranks.rank == 0:
        train(_in("fp32", config), job.folder / "alone")
    # Beside fp32 the loss scaler, which every GPU can run and which all ranks must agree on.
    for precision in ("fp32", "fp16"):
        meeting = replace(ranks, rendezvous=job.folder / f"{precision}.address")
        results = train(_in(precision, config, **layout), job.folder / precision, ranks=meeting)
        if results:
            job.note(f"valid_loss_{precision}", results["valid_loss"])
        if results and precision == "fp32":
            two, one = (checkpoints.load(job.folder / n / "last.pt") for n in ("fp32", "alone"))
            torch.testing.assert_close(two["weights"], one["weights"], atol=2e-5, rtol=1e-4)
    backend = "gloo" if job.rehearsal else "NCCL"
    job.note("summary", f"two ranks over {backend} reach the weights of one, and train in fp16")
