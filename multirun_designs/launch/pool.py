"""`hydra/launcher=pool`: runs jobs side by side on this machine, each in its own processes.

Hydra's basic and joblib launchers lose the whole sweep when one run is killed. This one loses
that run. It serves any sweeper; ours hands it configs that are already composed.
"""

import sys
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn, JobStatus, run_job, setup_globals
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, OmegaConf, open_dict

from multirun_designs.launch import workers
from multirun_designs.launch.settings import PoolSettings
from multirun_designs.launch.slots import Needs, Slots
from multirun_designs.launch.system import require_posix
from multirun_designs.launch.workers import Workers

TICK_SECONDS = 1.0


@dataclass(frozen=True)
class Task:
    config: DictConfig
    folder: Path
    needs: Needs
    settings: Sequence[str] = ()
    """Overrides of plain values, which the worker sets on `config`."""


class Pool:
    def __init__(self, settings: PoolSettings, context: HydraContext, function: TaskFunction):
        self.settings, self._context, self._function = settings, context, function

    def warm_up(self) -> None:
        """Start the heavy imports, so that they overlap with planning."""
        require_posix()
        if self.settings.preload:
            self._serve(self.settings.threads or 1)

    def _serve(self, threads: int) -> None:
        ours = (__name__, type(self._function).__module__, "hydra.core.plugins")
        workers.start_server([*ours, *self.settings.preload], threads)

    def slots(self, planned: list[Needs], gpus_found: int | None = None) -> Slots:
        return Slots.here(self.settings, planned, gpus_found)

    def run(
        self,
        tasks: Sequence[Task],
        slots: Slots,
        *,
        ended: Callable[[int, bool, Any], None],
        tick: Callable[[bool], None] = lambda spare: None,
    ) -> None:
        """Start `tasks` in order. `ended` gets (index, whether it returned, value or error).

        `tick` is called at every change and once a second, with whether a slot stands idle.
        """
        self._serve(slots.threads)
        state = Singleton.get_state()
        waiting = deque(enumerate(tasks))
        running: dict[Workers, tuple[int, list[str]]] = {}
        try:
            while waiting or running:
                while waiting and (gpus := slots.take(waiting[0][1].needs)) is not None:
                    index, task = waiting.popleft()
                    started = Workers(
                        partial(_job, self._context, self._function, task, index, state),
                        ranks=task.needs.ranks,
                        threads=slots.threads,
                        environment={"CUDA_VISIBLE_DEVICES": ",".join(gpus)} if gpus else {},
                        log=task.folder / "output.log",
                    )
                    running[started] = (index, gpus)
                tick(not waiting and len(running) < slots.at_once)
                workers.wait_for(running, TICK_SECONDS)
                for each in list(running):
                    if outcome := each.outcome():
                        index, gpus = running.pop(each)
                        slots.give_back(tasks[index].needs, gpus)
                        ended(index, *outcome)
        except KeyboardInterrupt:
            print("\nStopping the runs. Ctrl-C again kills them.", file=sys.stderr)
            raise
        finally:
            workers.stop(running)

    def launch(self, master: DictConfig, jobs: Sequence[Sequence[str]], first: int) -> list[Any]:
        """Hydra's launcher protocol, for other sweepers."""
        needs = Needs(gpu=bool(self.settings.gpus))
        tasks, returns = [], []
        for number, overrides in enumerate(jobs, first):
            config = self._context.config_loader.load_sweep_config(master, list(overrides))
            _number(config, number)
            HydraConfig.instance().set_config(config)
            folder = Path(config.hydra.sweep.dir, str(config.hydra.sweep.subdir))
            tasks.append(Task(config, folder, needs))
            returns.append(JobReturn(overrides=list(overrides), working_dir=str(folder)))

        def ended(index: int, returned: bool, value: Any) -> None:
            returns[index].status = JobStatus.COMPLETED if returned else JobStatus.FAILED
            returns[index].return_value = value

        try:
            self.run(tasks, self.slots([needs] * len(tasks)), ended=ended)
        finally:
            workers.stop_server()
        return returns


def _number(config: DictConfig, number: int) -> None:
    job = config.hydra.job
    with open_dict(job):
        if "num" not in job:
            job.id = job.num = number


def _job(context: HydraContext, function: TaskFunction, task: Task, number: int, state: Any) -> Any:
    Singleton.set_state(state)
    setup_globals()
    config = task.config
    for each in OverridesParser.create().parse_overrides(list(task.settings)):
        OmegaConf.update(config, each.key_or_group, each.value())
    _number(config, number)
    return run_job(function, config, "hydra.sweep.dir", "hydra.sweep.subdir", context).return_value
