"""`hydra/sweeper=design`: plan a study, run what it lacks, and report on it."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from multirun_designs.console import count, listing, printable, text_table, warn
from multirun_designs.errors import UserError
from multirun_designs.exits import exit_status
from multirun_designs.launch import workers
from multirun_designs.launch.order import shuffled
from multirun_designs.launch.pool import Pool
from multirun_designs.launch.slurm.queue import queued
from multirun_designs.study import lock
from multirun_designs.study.merge import ABANDONED, Merged
from multirun_designs.study.results import write_results
from multirun_designs.study.run import Run
from multirun_designs.sweep.alone import run_alone
from multirun_designs.sweep.application import App, Prepared
from multirun_designs.sweep.command import Command
from multirun_designs.sweep.config import pool_of, sweep_settings
from multirun_designs.sweep.execute import reopen_damaged
from multirun_designs.sweep.finish import finish
from multirun_designs.sweep.job import Job
from multirun_designs.sweep.levels import Planned
from multirun_designs.sweep.plan import Plan
from multirun_designs.sweep.rounds import Launcher, Round
from multirun_designs.sweep.status import tally
from multirun_designs.sweep.tuning import Tuner, awaiting_tuning

if TYPE_CHECKING:
    from multirun_designs.analysis.sequential import Step


class Sweep:
    def __init__(
        self,
        context: HydraContext,
        function: TaskFunction,
        master: DictConfig,
        app: App,
        arguments: Sequence[str],
    ) -> None:
        settings, pool = sweep_settings(master), None
        job = Job(function, app, settings.study.response)
        if local := pool_of(master):
            pool = Pool(replace(local, preload=[*app.preload, *local.preload]), context, job)
            if not settings.dry_run:
                pool.warm_up()
        self._app = app
        self._command = Command(context.config_loader, master, app, arguments, app.code(function))
        self._launcher = Launcher(self._command, job, context, master, pool)
        self._runs: list[Run] = []
        """Those that this command asks for."""

    def run(self) -> int:
        """The exit status: 0 if every run of this command is done."""
        command = self._command
        plan = self._plan()
        if (budget := command.settings.study.until_sure) and not plan.factors:
            raise UserError("study.until_sure needs factors: give levels as KEY=LOW,HIGH.")
        if budget and budget < len(plan.runs) and not command.stored():
            raise UserError(
                f"study.until_sure={budget} is less than the {len(plan.runs)} runs planned."
            )
        if len(plan.runs) == 1 and not (command.given or plan.tuning):
            return run_alone(command, self._launcher, plan)
        return self._run_study(plan, command.folder)

    def _plan(self, least_seeds: int = 0, fold_on: Sequence[str] = ()) -> Plan:
        return awaiting_tuning(self._command.plan(least_seeds, fold_on), self._command)

    def _run_study(self, plan: Plan, folder: Path) -> int:
        command, launcher, cluster = self._command, self._launcher, self._launcher.cluster
        merged = command.merge(plan)
        statuses = [
            "pending" if merged.afresh else self._status(run, planned)
            for run, planned in zip(merged.runs, plan.runs, strict=True)
        ]
        self._announce(plan, merged, statuses)
        if command.settings.dry_run:
            print("This was a dry run: nothing was written.")
            return 0
        if cluster:
            cluster.require(folder)
        earlier = [] if merged.afresh else merged.study.records()
        probe = launcher.probe if set(statuses) != {"done"} else None
        runs, prepared = command.prepare(plan.runs, earlier, probe)
        if earlier and command.merge(replace(plan, runs=runs), prepared).afresh:
            runs, prepared = command.prepare(plan.runs, [], probe)  # Only the data showed it.
        with lock.holding(folder):
            try:
                launcher.run(self._rounds(replace(plan, runs=runs), prepared))
            except KeyboardInterrupt:
                if study := command.stored():
                    write_results(study)
                raise
            study = command.stored()
            assert study is not None
            whole = self._app.supplement(study.runs(), launcher.ask)
            if not cluster:
                finish(study, self._app)
        if cluster:  # with the study released, so that it can grow meanwhile
            cluster.follow(folder, study=True)
        return int(not whole or any(run.status() != "done" for run in self._runs))

    def _rounds(self, plan: Plan, prepared: Prepared) -> Iterator[Round]:
        """The plan's, and with `study.until_sure` those of each further step."""
        command = self._command
        yield from self._rounds_of(plan, prepared)
        while command.settings.study.until_sure and (step := _next_step(command.folder)):
            plan = self._plan(step.seeds, step.fold_on)
            study = command.merge(plan).study
            if len(plan.runs) <= len(self._runs):
                warn("This command cannot take that step. Type the study's own design again.")
                return
            runs, prepared = command.prepare(plan.runs, study.records(), self._launcher.probe)
            yield from self._rounds_of(replace(plan, runs=runs), prepared)

    def _rounds_of(self, plan: Plan, prepared: Prepared) -> Iterator[Round]:
        if plan.tuning:
            tuner = Tuner(self._command, plan, self._launcher.probe)
            yield from tuner.rounds(self._register(tuner.tuned_plan(), prepared).study)
            plan = tuner.tuned_plan()
        merged = self._register(plan, prepared)
        tried, self._runs = set(self._runs), merged.runs
        runs = [
            (run, planned.recording(block=record.block))
            for run, planned, record in zip(merged.runs, plan.runs, merged.records, strict=True)
            if run not in tried and None not in record.tuned.values()
        ]
        reopen_damaged(runs, self._app)
        last = not self._command.settings.study.until_sure
        yield Round(runs=runs, study=merged.study, gpus=prepared.gpus, last=last)

    def _register(self, plan: Plan, prepared: Prepared) -> Merged:
        """Give the plan's runs their folders. Call with the study held."""
        command, folder = self._command, self._command.folder
        merged = command.merge(plan, prepared)
        if merged.afresh and (jobs := queued(folder)):
            raise UserError(f"{folder} has jobs with other settings. {jobs}")
        merged.write()
        if merged.afresh:
            warn(f"No run had finished with the earlier settings. See {folder / ABANDONED}.")
        if others := [each for each in merged.study.code_versions() if each != command.code]:
            command.warn_once(
                f"The code has changed since this study began: {', '.join(others)} then, "
                f"{command.code} now. If that affects results, start a new study."
            )
        write_results(merged.study)
        return merged

    def _status(self, run: Run, planned: Planned) -> str:
        status = run.status() if run.record() else "pending"
        damaged = status == "done" and self._app.damage(run, planned.description)
        return "damaged" if damaged else status

    def _announce(self, plan: Plan, merged: Merged, statuses: list[str]) -> None:
        # It loads SciPy, for which the fork server should not have to wait.
        from multirun_designs.sweep.plan_summary import plan_summary

        settings, folder = self._command.settings, self._command.folder
        print(plan_summary(plan, settings), end="\n\n")
        if held_equal := self._app.held_equal([run.description for run in plan.runs]):
            print(f"Held equal: {held_equal}.", end="\n\n")
        if settings.dry_run:
            order = shuffled([each.block or 1 for each in merged.records], settings.design.seed)
            rows = [[merged.runs[index].name, statuses[index]] for index in order]
            print("Runs, in random order\n" + text_table(rows, indent="  "), end="\n\n")
            runs = zip(plan.runs, statuses, strict=True)
            self._launcher.preview(folder, [run for run, status in runs if status != "done"])
        print(f"{folder}: {tally(statuses)}.", flush=True)


def sweep(
    context: HydraContext,
    function: TaskFunction,
    master: DictConfig,
    app: App | None,
    arguments: Sequence[str],
) -> None:
    """Exits with 1 if a run failed, 2 on bad input, and 128 plus the number of a signal."""

    def run() -> int:
        with _interrupting(signal.SIGTERM):
            return Sweep(context, function, master, app or App(), arguments).run()

    try:
        status = exit_status(run, resumable=True)
    finally:
        workers.stop_server()
    if status:
        raise SystemExit(status)


def _next_step(folder: Path) -> "Step | None":
    # These load pandas, which a sweep otherwise does while its runs are under way.
    from multirun_designs.analysis.sequential import next_step
    from multirun_designs.tables.load import load_study

    table, spec = load_study(folder)
    if "done" not in set(table["status"]):
        return None
    step = next_step(table, spec)
    action = {
        "seeds": f"Going on to {step.seeds} seeds",
        "fold": f"Folding on {listing(step.fold_on)}",
    }
    more = (
        f" {action[step.kind]}: {count(step.new_runs, 'new run')}." if step.kind in action else ""
    )
    print(f"\n{printable(step.reason + more)}", flush=True)
    return step if more else None


@contextmanager
def _interrupting(signal_number: int) -> Iterator[None]:
    def interrupt(received: int, frame: Any) -> None:
        raise KeyboardInterrupt(received)

    before = signal.signal(signal_number, interrupt)
    try:
        yield
    finally:
        signal.signal(signal_number, before)
