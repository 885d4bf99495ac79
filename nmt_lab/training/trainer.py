"""Build Lightning's Trainer for one rank of a run.

The ranks are started from outside. Left to itself, Lightning would start them by repeating the
command line, and each would begin a sweep of its own. They meet at torch's TCP store, on a port
that the system gives rank 0, so parallel runs cannot race for one. The others read its address
from a file, which needs no lock.
"""

import logging
import socket
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.plugins import MixedPrecision, Precision
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy, SingleDeviceStrategy, Strategy
from torch import distributed

from multirun_designs.app import LOOPBACK, Ranks, write_text
from nmt_lab.config import RunConfig
from nmt_lab.model.kernels import bf16
from nmt_lab.training.device import Hardware
from nmt_lab.training.ranks import Interrupted, RunFailed

PATIENCE = timedelta(minutes=30)


class _StartedRanks(LightningEnvironment):
    """Also keeps Lightning from reading SLURM's variables and claiming its signals."""

    def __init__(self, ranks: Ranks, per_node: int) -> None:
        super().__init__()
        self._ranks, self._per_node = ranks, per_node

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return self._ranks.local_rank

    def node_rank(self) -> int:
        return self._ranks.rank // self._per_node


class _OneDevice(SingleDeviceStrategy):
    def teardown(self) -> None:
        """Leave the model on its device, where the final scoring needs it."""


class _Ddp(DDPStrategy):
    def teardown(self) -> None:
        """Leave the model on its device, where the final scoring needs it."""


class _Bf16Products(Precision):
    def forward_context(self) -> AbstractContextManager[None]:
        return bf16.products()

    def backward(self, *args: Any, **kwargs: Any) -> None:
        """Activation checkpointing, in a user's attention, repeats a forward pass in here."""
        with bf16.products():
            super().backward(*args, **kwargs)


@contextmanager
def process_group(ranks: Ranks, hardware: Hardware) -> Iterator[None]:
    if hardware.accelerator == "cuda":
        torch.cuda.set_device(ranks.local_rank)
    if ranks.size == 1:
        yield
        return
    store = meeting_store(ranks)
    distributed.init_process_group(
        "nccl" if hardware.accelerator == "cuda" else "gloo",
        store=store,
        rank=ranks.rank,
        world_size=ranks.size,
        timeout=PATIENCE,
    )
    store.set(f"joined/{ranks.rank}", "")
    if ranks.rank == 0:  # The store ends with this process, so it must not leave too early.
        store.wait([f"joined/{rank}" for rank in range(ranks.size)])
    # After an error of one rank alone, closing the group could wait for the others for ever.
    try:
        yield
    except Interrupted:
        distributed.destroy_process_group()
        raise
    distributed.destroy_process_group()


def meeting_store(ranks: Ranks) -> distributed.TCPStore:
    file = ranks.rendezvous
    assert file is not None
    if ranks.rank == 0:
        port, listener = 0, None
        if ranks.host == LOOPBACK:  # Left to itself, the store listens to the whole network.
            private = socket.create_server((LOOPBACK, 0))
            port, listener = private.getsockname()[1], private.detach()
        store = distributed.TCPStore(
            ranks.host, port, is_master=True, timeout=PATIENCE, master_listen_fd=listener
        )
        write_text(file, f"{ranks.host} {store.port}")
        return store
    deadline = time.monotonic() + PATIENCE.total_seconds()
    while file not in file.parent.iterdir():  # Unlike a look-up, a listing gets past NFS's cache.
        if time.monotonic() > deadline:
            raise RunFailed(f"Rank 0 left no address in {file}. Do all nodes reach that folder?")
        time.sleep(0.05 if ranks.host == LOOPBACK else 1)
    host, number = file.read_text(encoding="utf-8").split()
    return distributed.TCPStore(host, int(number), timeout=PATIENCE)


def build_trainer(
    config: RunConfig, hardware: Hardware, ranks: Ranks, steps: int, callbacks: Sequence[Callback]
) -> Trainer:
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module=r"lightning\..*", message="GPU available but not")
    warnings.filterwarnings("ignore", module=r"lightning\..*", message=".*LeafSpec")
    warnings.filterwarnings("ignore", module=r"lightning\..*", message="The `srun` command")

    strategy: Strategy
    if ranks.size == 1:
        strategy = _OneDevice("cpu" if hardware.accelerator == "cpu" else "cuda:0")
    else:
        # Without the search for unused parameters, DDP regroups its buckets after the first
        # update. With three or more ranks that changes the order of sums, so a resumed run
        # would differ in the last digits.
        exact = hardware.accelerator == "cpu" and ranks.size > 2
        strategy = _Ddp(find_unused_parameters=exact, gradient_as_bucket_view=True)

    precision = Precision()
    if (hardware.accelerator, hardware.precision) == ("cpu", "bf16") and not config.trainer.compile:
        precision = _Bf16Products()
    elif hardware.precision != "fp32":
        fp16 = hardware.precision == "fp16"
        precision = MixedPrecision("16-mixed" if fp16 else "bf16-mixed", hardware.accelerator)

    trainer = Trainer(
        accelerator=hardware.accelerator,
        devices=config.trainer.devices,
        num_nodes=config.trainer.nodes,
        strategy=strategy,
        plugins=[precision, _StartedRanks(ranks, config.trainer.devices)],
        max_steps=steps,
        accumulate_grad_batches=config.trainer.accumulate,
        gradient_clip_val=config.optim.clip,
        callbacks=list(callbacks),
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        use_distributed_sampler=False,
    )
    _drop_sigterm_broadcast(trainer)
    return trainer


def _drop_sigterm_broadcast(trainer: Trainer) -> None:
    """Before each batch, Lightning's ranks agree on SIGTERM through the GPU, and so wait for it.

    The signal is ours, and `Monitor` has them agree over the CPU. Lightning has no switch for
    this, so it is our one use of its private names. If the name changes, training only gets
    slower, and `test_ranks_exchange_no_flag_through_the_device` fails.
    """
    vars(trainer.fit_loop.epoch_loop)["_broadcast_sigterm_tensor"] = lambda: None
