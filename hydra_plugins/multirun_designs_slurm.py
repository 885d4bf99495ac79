"""`hydra/launcher=slurm` and its presets: submitit's launcher, set up from a site file.

Every Hydra app in the environment loads this file, so the real work is imported on use.
"""

from dataclasses import asdict
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.types import HydraContext, TaskFunction
from hydra_plugins.hydra_submitit_launcher import submitit_launcher
from omegaconf import DictConfig

from multirun_designs.launch.slurm.settings import PRESETS


class SlurmLauncher(submitit_launcher.SlurmLauncher):
    """The design sweeper submits its calls itself. Other sweepers use the inherited `launch`."""

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        from multirun_designs.launch.slurm.script import Shape, for_runs
        from multirun_designs.launch.slurm.site import slurm_settings

        super().setup(hydra_context=hydra_context, task_function=task_function, config=config)
        settings = slurm_settings(config)
        assert settings is not None
        request: dict[str, Any] = for_runs(settings, Shape.asked(settings), config.hydra.job.name)
        self.params = request | {
            "submitit_folder": f"{config.hydra.sweep.dir}/.submitit/%j",
            "max_num_timeout": settings.max_num_timeout,
        }


for name, preset in PRESETS.items():
    ConfigStore.instance().store(
        group="hydra/launcher",
        name=name,
        node={"_target_": "hydra_plugins.multirun_designs_slurm.SlurmLauncher", **asdict(preset)},
        provider="multirun_designs",
    )
