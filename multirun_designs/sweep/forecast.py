"""What a sweep would run, and how its launcher would run it. No study is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode

from multirun_designs.launch.settings import PoolSettings
from multirun_designs.launch.slots import Slots
from multirun_designs.launch.slurm.settings import SlurmSettings
from multirun_designs.sweep.application import App, Description
from multirun_designs.sweep.command import Command
from multirun_designs.sweep.rounds import in_a_worker


@dataclass(frozen=True, kw_only=True)
class Forecast:
    runs: Sequence[Description]
    threads: int
    at_once: int
    folder: Path
    slurm: SlurmSettings | None


def forecast(config_dir: Path, config_name: str, overrides: list[str], app: App) -> Forecast:
    with hydra.initialize_config_dir(str(config_dir), version_base="1.3"):
        loader = GlobalHydra.instance().config_loader()
        master = loader.load_configuration(config_name, overrides, RunMode.MULTIRUN)
        preset = [f"{key}={value}" for key, value in (master.hydra.sweeper.params or {}).items()]
        command = Command(loader, master, app, [*preset, *master.hydra.overrides.task])
        plan, slurm = command.plan(), command.slurm
    prepared = command.prepare(plan.runs, [], None if slurm else in_a_worker)[1]
    runs = prepared.descriptions
    if slurm:
        threads, at_once = slurm.cpus_per_task, min(len(runs), slurm.array_parallelism)
    else:
        pool = command.pool or PoolSettings(workers=1)
        slots = Slots.here(pool, [run.needs for run in runs], prepared.gpus)
        threads, at_once = slots.threads, slots.at_once
    folder = command.folder if command.given else command.home.expanduser()
    return Forecast(runs=runs, threads=threads, at_once=at_once, folder=folder, slurm=slurm)
