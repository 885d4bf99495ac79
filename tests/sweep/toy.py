"""A Hydra app without torch, whose result is known and which can fail in every way."""

import math
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig

from multirun_designs.errors import UserError
from multirun_designs.launch.ranks import current_ranks
from multirun_designs.launch.slots import Needs
from multirun_designs.sweep.application import App


class Toy(App):
    """Skips the report, which takes seconds."""

    def describe(self, config):
        return replace(super().describe(config), needs=Needs(ranks=config.ranks))

    def report(self, study):
        return "no report"

    def lost(self, description, run, cause):
        return partial((run.folder / "told").write_text, cause)


class Sized(Toy):
    columns = {"size": "box.width"}  # noqa: RUF012


class Staged(Toy):
    def describe(self, config):
        return replace(super().describe(config), stage=-config.a)


class Picky(Toy):
    """`site` only scores, and `pace` follows from the rate, which has a limit."""

    paired = alongside = ("site",)

    def describe(self, config):
        if config.rate > 0.3:
            raise UserError("The rate is too high.")
        found = super().describe(config)
        return replace(found, settings=found.settings | {"pace": 2 * config.rate})


def task(cfg):
    folder, ranks = Path(HydraConfig.get().runtime.output_dir), current_ranks()
    rank = ranks.rank if ranks else 0
    with Path("calls").open("a") as calls:
        calls.write(f"{folder.name}\n")
    print(f"rank {rank} of {folder.name}")
    if cfg.ranks > 1:
        (folder / f"rank{rank}").write_text(str(ranks.rendezvous))
        while len(list(folder.glob("rank*"))) < cfg.ranks:
            time.sleep(0.01)
    if cfg.a == 1 and Path("trouble").exists():
        if cfg.trouble == "diverge":
            return {"y": float("nan")}
        if cfg.trouble == "none":
            return None
        _misbehave(cfg.trouble if rank == cfg.ranks - 1 else "hang", folder)
    y = 10 + 2 * cfg.a - cfg.b + 3 * cfg.a * cfg.c + cfg.shape.corners + cfg.get("seed", 0) / 1000
    return {"y": y, "more": {"width": cfg.box.width}, "gpu": os.getenv("CUDA_VISIBLE_DEVICES")}


def loss(cfg):
    """Least at a rate of 0.5, or a sixteenth of that with a=1, and diverging at 10 times that."""
    folder = Path(HydraConfig.get().runtime.output_dir)
    with Path("calls").open("a") as calls:
        calls.write(f"{folder.name}\n")
    if cfg.a == 1 and Path("trouble").exists():
        _misbehave(cfg.trouble, folder)
    ratio = cfg.rate / 0.5 * 16**cfg.a
    noise = random.Random(folder.name).gauss(0, 0.01)
    value = math.log2(ratio) ** 2 - cfg.a + 2 * cfg.b - cfg.d + noise if ratio < 10 else math.nan
    return {"loss": value, "test_loss": value + 1}


def echo(cfg):
    print(cfg.a)


def _misbehave(how, folder):
    if how == "raise":
        raise ValueError("two\nlines")
    if how == "memory":
        raise MemoryError
    if how == "exit":
        sys.exit(0)
    if how == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "interrupt":
        raise KeyboardInterrupt
    child = subprocess.Popen(["sleep", "100"])
    (folder / f"pids-{os.getpid()}-{child.pid}").touch()
    child.wait()


main = hydra.main(str(Path(__file__).parent / "conf"), "toy", version_base="1.3")(task)
tunable = hydra.main(str(Path(__file__).parent / "conf"), "toy", version_base="1.3")(loss)

if __name__ == "__main__":
    main()
