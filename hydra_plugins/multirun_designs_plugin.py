"""`hydra/sweeper=design` and `hydra/launcher=pool`, where Hydra looks for plugins.

Every Hydra app in the environment loads this file, so the real work is imported on use.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from multirun_designs.launch.settings import PoolSettings
from multirun_designs.sweep.settings import SweepSettings

MODULE = "hydra_plugins.multirun_designs_plugin"


class DesignSweeper(Sweeper):
    def __init__(self, app: Any, params: DictConfig | None) -> None:
        self._app = app
        self._params = [f"{key!s}={value}" for key, value in (params or {}).items()]

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self._setup = (hydra_context, task_function, config)

    def sweep(self, arguments: list[str]) -> None:
        from multirun_designs.sweep.sweeper import sweep

        sweep(*self._setup, self._app, [*self._params, *arguments])


class PoolLauncher(Launcher):
    def __init__(self, **settings: Any) -> None:
        self._settings = settings

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        from multirun_designs.launch.pool import Pool
        from multirun_designs.sweep.config import pool_settings

        self._config = config
        self._pool = Pool(pool_settings(self._settings), hydra_context, task_function)

    def launch(
        self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int
    ) -> Sequence[JobReturn]:
        return self._pool.launch(self._config, job_overrides, initial_job_idx)


ConfigStore.instance().store(
    group="hydra/sweeper",
    name="design",
    package="_global_",
    node={
        **asdict(SweepSettings()),
        "hydra": {"sweeper": {"_target_": f"{MODULE}.DesignSweeper", "app": None, "params": None}},
    },
    provider="multirun_designs",
)
ConfigStore.instance().store(
    group="hydra/launcher",
    name="pool",
    node={"_target_": f"{MODULE}.PoolLauncher", **asdict(PoolSettings())},
    provider="multirun_designs",
)
