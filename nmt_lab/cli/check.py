"""`nmt_lab check`: plan a sweep as the sweeper would, and try it without writing a study."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multirun_designs.errors import UserError

if TYPE_CHECKING:
    from hydra.core.config_loader import ConfigLoader


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab check",
        description="Train a sweep's smallest and largest configuration for a few updates on this "
        "node's devices, and project the study's hours, memory and disk. It writes no study.",
        epilog="Example: check design=frac16 scale=paper data=tatoeba trainer.devices=4",
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for the sweep")
    parser.add_argument("-m", "--multirun", action="store_true", help="accepted, and not needed")
    typed = parser.parse_intermixed_args(argv).overrides

    import hydra
    from hydra.core.global_hydra import GlobalHydra
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException

    from multirun_designs.launch import workers
    from nmt_lab.cli.overrides import as_typed
    from nmt_lab.cli.train import explain
    from nmt_lab.compose import CONF

    for word in typed:
        if "=" not in word and not word.startswith("~"):
            raise UserError(f"{word} is not a KEY=VALUE. check takes a sweep's arguments.")
    try:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            _check(GlobalHydra.instance().config_loader(), [as_typed(word) for word in typed])
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(explain(error)) from error
    finally:
        workers.stop_server()
    return 0


def _check(loader: "ConfigLoader", overrides: list[str]) -> None:
    from hydra.types import RunMode
    from omegaconf import OmegaConf

    from multirun_designs.launch import workers
    from multirun_designs.launch.settings import PoolSettings
    from multirun_designs.launch.slots import Slots, gpu_ids, usable_cores
    from multirun_designs.launch.slurm.site import slurm_settings
    from multirun_designs.study.study import read_manifest
    from multirun_designs.sweep.axes import read_axes
    from multirun_designs.sweep.compose import Composer
    from multirun_designs.sweep.config import pool_settings, sweep_settings
    from multirun_designs.sweep.plan import Planner
    from multirun_designs.sweep.sweeper import POOL
    from nmt_lab.app import Translation
    from nmt_lab.study.check import Setting, check

    workers.start_server(["nmt_lab.study.trial", "torch._dynamo"], threads=1)
    app, master = Translation(), loader.load_configuration("config", overrides, RunMode.MULTIRUN)
    settings, slurm = sweep_settings(master), slurm_settings(master)
    preset = [f"{key}={value}" for key, value in (master.hydra.sweeper.params or {}).items()]
    axes = read_axes([*preset, *master.hydra.overrides.task], settings, app, loader)
    axes = axes.beneath(app.cluster_overrides(slurm)) if slurm else axes
    folder = Path(settings.study.dir or (slurm and slurm.scratch) or ".").expanduser()
    old = read_manifest(folder)
    composer = Composer(loader, master, axes.fixed, app.columns)
    plan = Planner(axes, settings, app, composer).plan(old.folds if old else ())
    runs = [run.description for run in plan.runs]

    if slurm:
        prepared = app.prepare(runs, [], None)
        threads, at_once = slurm.cpus_per_task, min(len(runs), slurm.array_parallelism)
    else:
        launcher: Any = OmegaConf.to_container(master.hydra.launcher)
        local = launcher.pop("_target_") == POOL
        pool = pool_settings(launcher) if local else PoolSettings(workers=1)
        prepared = app.prepare(runs, [], lambda call: workers.Workers(call).result())
        runs, counts = prepared.descriptions, (pool.gpus, prepared.gpus)
        gpus = gpu_ids(min(count for count in counts if count is not None))
        slots = Slots(pool, cores=usable_cores(), gpus=gpus, planned=[run.needs for run in runs])
        threads, at_once = slots.threads, slots.at_once
    for warning in prepared.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    check(runs, Setting(threads=threads, at_once=at_once, folder=folder, slurm=slurm))
