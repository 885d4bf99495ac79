"""Hand the runs that are left to a launcher, and watch their folders."""

import importlib
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from multirun_designs.console import warn
from multirun_designs.launch.pool import Pool, Task
from multirun_designs.launch.progress import Progress
from multirun_designs.launch.slots import Slots
from multirun_designs.launch.workers import WorkerLost, Workers, cause_of
from multirun_designs.overrides import literal
from multirun_designs.study.run import Result, Run
from multirun_designs.sweep.application import App
from multirun_designs.sweep.job import Job
from multirun_designs.sweep.levels import Planned

POLL_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Runs in the order in which they start."""

    runs: Sequence[tuple[Run, Planned]]
    root: str
    """The absolute folder that `hydra.sweep.dir` names; the runs lie below it."""
    job: Job
    changed: Callable[[], None]
    """Called after a run has ended."""
    reports: bool

    def progress(self, *, redraw: bool) -> Progress:
        for run, _ in self.runs:
            run.reopen()
        costs = {run: planned.description.cost for run, planned in self.runs}
        return Progress(costs, self.job.app.progress, primary=self.job.primary, redraw=redraw)

    def placement(self, run: Run) -> list[str]:
        """Overrides that put a job in its folder, whatever number a launcher gives it."""
        subdir = run.folder.absolute().relative_to(self.root).as_posix()
        return [f"hydra.sweep.dir={literal(self.root)}", f"hydra.sweep.subdir={literal(subdir)}"]


def reopen_damaged(runs: Sequence[tuple[Run, Planned]], app: App) -> None:
    for run, planned in runs:
        if run.status() == "done" and (damage := app.damage(run, planned.description)):
            warn(f"{run.name} is run again, because {damage}.")
            run.reopen(even_if_done=True)


def run_in_pool(batch: Batch, pool: Pool, slots: Slots) -> None:
    progress, app = batch.progress(redraw=True), batch.job.app
    tasks = [
        Task(
            planned.config,
            run.folder,
            planned.description.needs,
            [*planned.description.overrides, *batch.placement(run)],
            cost=planned.description.cost,
            block=planned.record.block or 1,
        )
        for run, planned in batch.runs
    ]
    imports = list(app.report_modules) if batch.reports else []

    def ended(index: int, returned: bool, value: Any) -> None:
        run, planned = batch.runs[index]
        result = run.result()
        lost = isinstance(value, WorkerLost)
        if result is None or (lost and result.status != "done"):
            result = Result(status="failed", cause=cause_of(value))
        if result.status == "failed":
            # When one rank fails, the others are killed or know only that it has gone.
            tell = lost or planned.description.needs.ranks > 1
            _record_loss(app, run, planned, result, tell=tell)
        progress.ended(run, result)
        batch.changed()

    def tick(spare: bool) -> None:
        progress.update()
        while spare and imports:
            importlib.import_module(imports.pop(0))

    try:
        pool.run(tasks, slots, ended=ended, tick=tick)
    finally:
        progress.close()


def _record_loss(app: App, run: Run, planned: Planned, result: Result, *, tell: bool) -> None:
    with suppress(OSError):  # a full disk
        run.finish(result)
    if tell and (call := app.lost(planned.description, run, result.cause)):
        with suppress(Exception):
            Workers(call, log=run.log).result()


def run_elsewhere(batch: Batch, context: HydraContext, master: DictConfig) -> None:
    """Under any other launcher, which composes each config itself and may return early."""
    master.hydra.sweep.dir = batch.root.replace("${", r"\${")
    launcher = Plugins.instance().instantiate_launcher(context, batch.job, master)
    progress, over = batch.progress(redraw=False), threading.Event()

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            if progress.update():
                batch.changed()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    jobs = [[*planned.record.overrides, *batch.placement(run)] for run, planned in batch.runs]
    try:
        launcher.launch(jobs, initial_job_idx=0)
    except Exception as error:
        print(f"The launcher stopped early. {cause_of(error)}", file=sys.stderr)
    finally:
        over.set()
        watcher.join()
    for run, planned in batch.runs:
        if run.started() and run.status() == "pending":
            result = Result(status="failed", cause="The job ended without a result.")
            _record_loss(batch.job.app, run, planned, result, tell=True)
    progress.update()
