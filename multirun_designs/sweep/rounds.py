"""A sweep in rounds: each is launched once the one before has ended, and may depend on it.

Tuning, running until sure and an app's stages all yield rounds, from generators that read what
has happened from the study's folder. So every launcher serves them, and a command that is typed
again goes on where it stopped.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from hydra.types import HydraContext
from omegaconf import DictConfig

from multirun_designs.console import count
from multirun_designs.launch.order import shuffled, with_short_tail
from multirun_designs.launch.pool import Pool
from multirun_designs.launch.workers import Workers, server_is_importing
from multirun_designs.study.results import write_results
from multirun_designs.study.run import Run
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import Ask
from multirun_designs.sweep.command import Command
from multirun_designs.sweep.execute import Batch, run_elsewhere, run_in_pool
from multirun_designs.sweep.job import Job
from multirun_designs.sweep.levels import Planned


@dataclass(frozen=True, kw_only=True)
class Round:
    runs: Sequence[tuple[Run, Planned]]
    """Those that are done already are passed over."""
    study: Study | None
    gpus: int | None
    last: bool = False
    """Nothing depends on it, so a cluster's jobs can end the study without this command."""


class Launcher:
    """The pool, SLURM, or any other of Hydra's launchers."""

    def __init__(
        self,
        command: Command,
        job: Job,
        context: HydraContext,
        master: DictConfig,
        pool: Pool | None,
    ) -> None:
        self._command, self._job, self._context, self._master = command, job, context, master
        self._pool, self.cluster = pool, None
        self._pace = ""
        if command.slurm:
            from multirun_designs.sweep.cluster import Cluster  # submitit takes a while

            self.cluster = Cluster(command.slurm, command.app, context, master)

    @property
    def probe(self) -> Ask | None:
        """Asks a worker about the machine, if that is where the runs will be."""
        return self._probe if self._pool else None

    @property
    def ask(self) -> Ask | None:
        return None if self.cluster else in_a_worker

    def preview(self, folder: Path, runs: Sequence[Planned]) -> None:
        if self.cluster and runs:
            print(self.cluster.preview(folder, [run.description.needs for run in runs]))

    def run(self, rounds: Iterable[Round]) -> None:
        """On SLURM, the last round is only submitted: `cluster.follow` waits for it."""
        for each in rounds:
            blocks = [planned.record.block or 1 for _, planned in each.runs]
            order = shuffled(blocks, self._command.settings.design.seed)
            left = [index for index in order if each.runs[index][0].status() != "done"]
            stage_of = [planned.description.stage for _, planned in each.runs]
            stages = sorted({stage_of[index] for index in left})
            for stage in stages:
                now = [index for index in left if stage_of[index] == stage]
                self._launch(each, now, blocks, last=each.last and stage == stages[-1])

    def _launch(self, round_: Round, order: list[int], blocks: list[int], *, last: bool) -> None:
        study, descriptions = round_.study, [planned.description for _, planned in round_.runs]
        if self._pool:
            slots = self._pool.slots([each.needs for each in descriptions], round_.gpus)
            costs = [each.cost for each in descriptions]
            order = with_short_tail(order, blocks, costs, slots.at_once)
            threads = count(slots.threads, "thread")
            pace = f"Running {min(slots.at_once, len(order))} at a time, {threads} a process."
            if pace != self._pace:
                print(pace)
            self._pace = pace
        batch = Batch(
            runs=[round_.runs[index] for index in order],
            root=str((study.folder if study else round_.runs[0][0].folder).absolute()),
            job=self._job,
            changed=partial(_update_tables, study),
            reports=bool(study and study.manifest.spec.factors),
        )
        if self._pool:
            run_in_pool(batch, self._pool, slots)
        elif self.cluster:
            self.cluster.submit(batch, study=last and study is not None)
            if not last:
                print("Later rounds start from this command: if it ends, type it again.")
                self.cluster.follow(Path(batch.root), study=False)
        else:
            run_elsewhere(batch, self._context, self._master)

    def _probe(self, call: Any) -> Any:
        for module in self._command.app.report_modules if self._command.axes.factors else ():
            if server_is_importing():
                import_module(module)
        return in_a_worker(call)


def in_a_worker(call: Any) -> Any:
    return Workers(call).result()


def _update_tables(study: Study | None) -> None:
    with suppress(OSError):  # on a full disk the runs under way may yet finish
        if study:
            write_results(study)
