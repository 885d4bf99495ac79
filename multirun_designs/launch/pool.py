"""`hydra/launcher=pool`: runs jobs side by side on this machine, each in its own processes.

Hydra's basic and joblib launchers lose the whole sweep when one run is killed. This one loses
that run. It serves any sweeper; ours hands it configs that are already composed.
"""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn, JobStatus, run_job, setup_globals
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, OmegaConf, open_dict

from multirun_designs.launch import workers
from multirun_designs.launch.order import best_next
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
    cost: float = 1.0
    block: int = 1


class Queue:
    """The tasks that wait, and how long those that have started took for their cost."""

    def __init__(self, tasks: Sequence[Task], slots: int) -> None:
        self._tasks, self._slots = tasks, slots
        self.waiting = list(range(len(tasks)))
        self._started: dict[int, float] = {}
        self._cost = self._seconds = 0.0

    def next(self) -> int:
        tasks, now = self._tasks, time.monotonic()
        if tasks[self.waiting[0]].block != tasks[self.waiting[-1]].block:
            return self.waiting[0]
        pace = self._cost / self._seconds if self._seconds else 0.0
        left = [max(0, tasks[i].cost - pace * (now - at)) for i, at in self._started.items()]
        return self.waiting[best_next([tasks[i].cost for i in self.waiting], left, self._slots)]

    def start(self, index: int) -> None:
        self.waiting.remove(index)
        self._started[index] = time.monotonic()

    def end(self, index: int, returned: bool) -> None:
        seconds = time.monotonic() - self._started.pop(index)
        if returned:
            self._cost += self._tasks[index].cost
            self._seconds += seconds


class Pool:
    def __init__(self, settings: PoolSettings, context: HydraContext, function: TaskFunction):
        self.settings, self._context, self._function = settings, context, function

    def warm_up(self) -> None:
        """Start the heavy imports, so that they overlap with planning."""
        require_posix()
        if self.settings.preload:
            self._serve(self.settings.threads or 1)

    def _serve(self, threads: int) -> None:
        ours = (f"{__package__}.preload", type(self._function).__module__)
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
        """Run `tasks`, in order but for the last few. `ended` gets (index, whether it returned,
        value or error).

        `tick` is called at every change and once a second, with whether a slot stands idle.
        """
        self._serve(slots.threads)
        state = Singleton.get_state()
        queue = Queue(tasks, slots.at_once)
        running: dict[Workers, tuple[int, list[str]]] = {}
        try:
            while queue.waiting or running:
                while queue.waiting:
                    task = tasks[index := queue.next()]
                    if (gpus := slots.take(task.needs)) is None:
                        break
                    queue.start(index)
                    started = Workers(
                        partial(_job, self._context, self._function, task, index, state),
                        ranks=task.needs.ranks,
                        threads=slots.threads,
                        environment={"CUDA_VISIBLE_DEVICES": ",".join(gpus)} if gpus else {},
                        log=task.folder / "output.log",
                    )
                    running[started] = (index, gpus)
                tick(not queue.waiting and len(running) < slots.at_once)
                workers.wait_for(running, TICK_SECONDS)
                for each in list(running):
                    if outcome := each.outcome():
                        index, gpus = running.pop(each)
                        slots.give_back(tasks[index].needs, gpus)
                        queue.end(index, outcome[0])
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
    state["instances"][Plugins] = Plugins.instance()  # or Hydra would load every plugin again
    Singleton.set_state(state)
    setup_globals()
    config = task.config
    for each in OverridesParser.create().parse_overrides(list(task.settings)):
        OmegaConf.update(config, each.key_or_group, each.value())
    _number(config, number)
    return run_job(function, config, "hydra.sweep.dir", "hydra.sweep.subdir", context).return_value
