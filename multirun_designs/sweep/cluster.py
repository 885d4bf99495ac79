"""Submit the runs that no job has yet, and follow them.

Each job records its own result, and a last job writes the report. The submitting command only
watches, so it may die at any time, and typed again it takes up watching.
"""

import io
import os
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.types import HydraContext
from omegaconf import DictConfig
from submitit.core.utils import FailedJobError
from submitit.helpers import clean_env

from multirun_designs.console import listing, warn
from multirun_designs.errors import UserError
from multirun_designs.launch.progress import Progress
from multirun_designs.launch.slots import Needs
from multirun_designs.launch.slurm import queue, script
from multirun_designs.launch.slurm.queue import FOLDER, Ledger
from multirun_designs.launch.slurm.rank import Attempt
from multirun_designs.launch.slurm.script import Executor, Shape
from multirun_designs.launch.slurm.settings import SlurmSettings
from multirun_designs.launch.slurm.variables import from_variables
from multirun_designs.study.identity import digest, folder_name
from multirun_designs.study.run import Run
from multirun_designs.sweep import closing
from multirun_designs.sweep.application import App
from multirun_designs.sweep.execute import Batch

LARGEST_ARRAY = 1000
"""SLURM's default limit."""
LOOK_SECONDS = 0.5
SLOWEST_POLL_SECONDS = 30.0
GPU_HINT = (
    " It asked for GPUs: hydra.launcher.partition=NAME chooses where, and "
    "hydra.launcher.gpus_per_node=0 does without."
)


class Cluster:
    def __init__(
        self, settings: SlurmSettings, app: App, context: HydraContext, master: DictConfig
    ) -> None:
        self.settings, self._app, self._context, self._master = settings, app, context, master
        self.overrides = app.cluster_overrides(settings)
        self._watched: tuple[Batch, Progress] | None = None
        if unused := from_variables()[1]:
            warn(
                f"The launcher does not use {listing(unused)}. For another option of sbatch, "
                "put additional_parameters in the site file."
            )

    def preview(self, root: Path, needs: Sequence[Needs]) -> str:
        """The batch script for each size of job."""
        root, parts = root.absolute(), []
        for shape, places in self._arrays(needs):
            executor = self._executor(root, shape, self._name(root))
            parts.append(f"{self._told(shape, len(places))}:\n\n{executor.script(len(places))}")
        return "\n".join(parts)

    def require(self, root: Path) -> None:
        if not script.installed():
            raise UserError(
                "SLURM's commands are not on the PATH. Submit from a login node, "
                "or add dry_run=true to see the batch script."
            )
        if {"%", "\\", "\n"} & set(str(root.absolute())):
            raise UserError(
                f"SLURM cannot write logs under {root}: leave % and \\ out of its name."
            )

    def submit(self, batch: Batch, *, study: bool) -> None:
        """Call with the study held."""
        root = Path(batch.root)
        ledger = Ledger.open(root)
        live = ledger.live()
        self._watched = batch, batch.progress(redraw=False)
        ledger.name = ledger.name or self._name(root)
        new = [each for each in batch.runs if ledger.runs.get(_key(each[0], root)) not in live]
        if waiting := len(batch.runs) - len(new):
            print(f"Already in SLURM's queue: {waiting} of them.", flush=True)
        for shape, places in self._arrays([planned.description.needs for _, planned in new]):
            chosen = [new[place] for place in places]
            jobs = _submitted(
                self._executor(root, shape, ledger.name), self._attempts(batch, chosen)
            )
            ledger.runs |= {
                _key(run, root): job for (run, _), job in zip(chosen, jobs, strict=True)
            }
            ledger.save(root)
            print(f"Submitted as {queue.arrays(jobs)[0]}: {self._told(shape, len(jobs))}.")
        if study and (new or not live.keys() & ledger.reports):
            self._submit_report(ledger, batch)
        batch.changed()

    def follow(self, root: Path, *, study: bool) -> None:
        """Wait for this command's runs, then end the study as the report job would."""
        root = root.absolute()
        if self._watched:
            self._watch(*self._watched)
        if study:
            closing.close(root, self._app)
        else:
            closing.settle(root)

    def _watch(self, batch: Batch, progress: Progress) -> None:
        root = Path(batch.root)
        ledger = Ledger.open(root)
        jobs = [
            ledger.runs[key] for run, _ in batch.runs if (key := _key(run, root)) in ledger.runs
        ]
        print("Watching. The jobs go on if you leave, with Ctrl-C or by logging out.", flush=True)
        began = asked = time.monotonic()
        said: set[str] = set()
        try:
            while True:
                time.sleep(LOOK_SECONDS)
                progress.update()
                now = time.monotonic()
                pause = min(SLOWEST_POLL_SECONDS, (now - began) / 10)  # spare the controller
                if now - asked < pause and not all(run.result() for run, _ in batch.runs):
                    time.sleep(pause / 10)
                    continue
                asked = now
                try:
                    live = ledger.live()
                except UserError as error:
                    _say_once(f"Warning: {error}", said)
                    continue
                states = [live[job] for job in jobs if job in live]
                if not states:
                    break
                if all(state.name == "PENDING" and state.reason != "None" for state in states):
                    _say_once(f"Waiting in the queue: {queue.summary(states)}.", said)
        except KeyboardInterrupt:
            ids = " ".join(queue.arrays([*jobs, *ledger.reports[-1:]]))
            print(f"\nThe jobs go on. To stop them: scancel {ids}", file=sys.stderr)
            raise
        progress.update()

    def _attempts(self, batch: Batch, runs: Sequence[Any]) -> list[Attempt]:
        self._master.hydra.sweep.dir = batch.root.replace("${", r"\${")
        launcher: Any = Plugins.instance().instantiate_launcher(
            self._context, batch.job, self._master
        )
        state = Singleton.get_state()
        return [
            Attempt(
                work=partial(
                    launcher,
                    [*planned.record.overrides, *batch.placement(run)],
                    *("hydra.sweep.dir", number, "", state),
                ),
                run=Run(run.folder.absolute()),
                lost=partial(self._app.lost, planned.description, run),
                shared=Path(batch.root, FOLDER),
                warning_seconds=script.warning_seconds(self.settings),
                most_requeues=self.settings.max_num_timeout,
            )
            for number, (run, planned) in enumerate(runs)
        ]

    def _submit_report(self, ledger: Ledger, batch: Batch) -> None:
        root = Path(batch.root)
        after = queue.arrays([ledger.runs[_key(run, root)] for run, _ in batch.runs])
        shapes = [self._shape(planned.description.needs) for _, planned in batch.runs]
        for request in script.for_report(self.settings, shapes, ledger.name, after):
            try:
                call = partial(closing.report_job, root, self._app)
                ledger.reports += _submitted(Executor(root / FOLDER, request), [call])
            except UserError as error:
                refusal = error
            else:
                ledger.save(root)
                print(f"Job {ledger.reports[-1]} writes the report after them.", flush=True)
                return
        warn(
            f"No job will write the report. {refusal} "
            "This command writes it, now or when you type it again."
        )

    def _shape(self, needs: Needs) -> Shape:
        if self.overrides:
            return Shape.of(needs, self.settings)
        return Shape.asked(self.settings, needs.ranks)

    def _arrays(self, needs: Sequence[Needs]) -> list[tuple[Shape, list[int]]]:
        places = defaultdict(list)
        for place, each in enumerate(needs):
            places[self._shape(each)].append(place)
        return [
            (shape, alike[start : start + LARGEST_ARRAY])
            for shape, alike in places.items()
            for start in range(0, len(alike), LARGEST_ARRAY)
        ]

    def _executor(self, root: Path, shape: Shape, name: str) -> Executor:
        return Executor(root / FOLDER, script.for_runs(self.settings, shape, name))

    def _name(self, root: Path) -> str:
        return f"{folder_name(root.name, root.name, set())}-{digest(str(root.resolve()))}"

    def _told(self, shape: Shape, jobs: int) -> str:
        many = f"{jobs} jobs, each on" if jobs > 1 else "1 job on"
        return f"{many} {shape}, for {self.settings.timeout_min} min at a time"


def _key(run: Run, root: Path) -> str:
    return run.folder.absolute().relative_to(root).as_posix()


def _submitted(executor: Executor, calls: Sequence[Any]) -> list[str]:
    where = {name: value for name, value in os.environ.items() if name.startswith("SLURM_CONF")}
    said = io.StringIO()
    try:
        # Without the variables of an allocation that this command may itself run in, and without
        # sbatch's own, which the settings hold.
        with clean_env(), redirect_stderr(said):
            os.environ.update(where)
            jobs = executor.submit_array(calls)
    except FailedJobError as error:
        lines = (line.removeprefix("sbatch: error: ") for line in str(error).splitlines())
        hint = GPU_HINT if executor.parameters.get("gres") else ""
        raise UserError(f"SLURM refused the job: {'; '.join(lines).rstrip('.')}.{hint}") from None
    sys.stderr.write(said.getvalue())
    return [job.job_id for job in jobs]


def _say_once(line: str, said: set[str]) -> None:
    if line not in said:
        said.add(line)
        print(line, flush=True)
