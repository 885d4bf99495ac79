"""What a sweep would run, and how its launcher would run it. No study is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import OmegaConf

from multirun_designs.console import warn
from multirun_designs.launch import workers
from multirun_designs.launch.settings import PoolSettings
from multirun_designs.launch.slots import Slots
from multirun_designs.launch.slurm.settings import SlurmSettings
from multirun_designs.launch.slurm.site import slurm_settings
from multirun_designs.study.study import read_manifest
from multirun_designs.sweep.application import App, Description
from multirun_designs.sweep.axes import read_axes
from multirun_designs.sweep.compose import Composer
from multirun_designs.sweep.config import pool_settings, sweep_settings
from multirun_designs.sweep.plan import Planner
from multirun_designs.sweep.sweeper import POOL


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
        settings, slurm = sweep_settings(master), slurm_settings(master)
        preset = [f"{key}={value}" for key, value in (master.hydra.sweeper.params or {}).items()]
        axes = read_axes([*preset, *master.hydra.overrides.task], settings, app, loader)
        axes = axes.beneath(app.cluster_overrides(slurm)) if slurm else axes
        folder = Path(settings.study.dir or (slurm and slurm.scratch) or ".").expanduser()
        old = read_manifest(folder)
        composer = Composer(loader, master, axes.fixed, app.columns)
        plan = Planner(axes, settings, app, composer).plan(old.folds if old else ())

    ask = None if slurm else lambda call: workers.Workers(call).result()
    prepared = app.prepare([run.description for run in plan.runs], [], ask)
    runs = prepared.descriptions
    if slurm:
        threads, at_once = slurm.cpus_per_task, min(len(runs), slurm.array_parallelism)
    else:
        launcher: Any = OmegaConf.to_container(master.hydra.launcher)
        local = launcher.pop("_target_") == POOL
        pool = pool_settings(launcher) if local else PoolSettings(workers=1)
        slots = Slots.here(pool, [run.needs for run in runs], prepared.gpus)
        threads, at_once = slots.threads, slots.at_once
    for warning in prepared.warnings:
        warn(warning)
    return Forecast(runs=runs, threads=threads, at_once=at_once, folder=folder, slurm=slurm)
