"""`hydra/sweeper=design`: plan a study, run what it lacks, and report on it."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, OmegaConf

from multirun_designs.console import brief, count, text_table, warn
from multirun_designs.errors import UserError
from multirun_designs.launch import workers
from multirun_designs.launch.order import shuffled, with_short_tail
from multirun_designs.launch.pool import Pool
from multirun_designs.launch.slurm.queue import queued
from multirun_designs.launch.slurm.site import slurm_settings
from multirun_designs.shell import command_line
from multirun_designs.study import lock
from multirun_designs.study.compatibility import Placed, differences, idle_columns
from multirun_designs.study.identity import digest, folder_name, told
from multirun_designs.study.merge import ABANDONED, Joined, OtherSettings, join, wanted_name
from multirun_designs.study.results import write_results
from multirun_designs.study.run import Record, Run
from multirun_designs.study.study import Study, read_manifest
from multirun_designs.sweep.application import App, Prepared
from multirun_designs.sweep.axes import read_axes, replaced
from multirun_designs.sweep.compose import Composer
from multirun_designs.sweep.config import pool_settings, sweep_settings
from multirun_designs.sweep.defaults import stored_overrides
from multirun_designs.sweep.execute import Batch, run_elsewhere, run_in_pool
from multirun_designs.sweep.finish import finish
from multirun_designs.sweep.job import Job
from multirun_designs.sweep.manifest import manifest_for
from multirun_designs.sweep.plan import Plan, Planned, Planner, described
from multirun_designs.sweep.plan_summary import outline, tally

POOL = "hydra_plugins.multirun_designs_plugin.PoolLauncher"


class Sweep:
    def __init__(
        self,
        context: HydraContext,
        function: TaskFunction,
        master: DictConfig,
        app: App,
        arguments: Sequence[str],
    ) -> None:
        self._context, self._master, self._app = context, master, app
        self._settings = sweep_settings(master)
        self._job = Job(function, app, self._settings.study.response)
        self._code = app.code(function)
        self._pool = None
        launcher: Any = OmegaConf.to_container(master.hydra.launcher)
        if launcher.pop("_target_") == POOL:
            pool = pool_settings(launcher)
            pool = replace(pool, preload=[*app.preload, *pool.preload])
            self._pool = Pool(pool, context, self._job)
            if not self._settings.dry_run:
                self._pool.warm_up()
        self._axes = read_axes(arguments, self._settings, app, context.config_loader)
        self._cluster, self._home = None, Path()
        if slurm := slurm_settings(master):
            from multirun_designs.sweep.cluster import Cluster  # submitit takes a while

            self._cluster = Cluster(slurm, app, context, master)
            self._axes = self._axes.beneath(self._cluster.overrides)
            self._home = Path(slurm.scratch or "")

    def run(self) -> int:
        """The exit status: 0 if every run of this command is done."""
        axes, study = self._axes, self._settings.study
        for line in replaced(axes, self._app):
            warn(f"{line} gives way to design.points, where every run sets its own value.")
        single = self._settings.design.kind == "single"
        given = None if single else study.dir or self._hydra_folder("sweep")
        names = [factor.name for factor in axes.factors]
        name = self._app.study_name(self._master.hydra.job.name, self._choices(), names)
        folder = Path(
            given or self._home / f"studies/{folder_name(name, name, set())}"
        ).expanduser()
        composer = Composer(
            self._context.config_loader, self._master, axes.fixed, self._app.columns
        )
        old = read_manifest(folder)
        folds = old.folds if old else ()
        plan = Planner(axes, self._settings, self._app, composer).plan(folds)
        if old and not single and (groups := self._new_groups(Study(folder, old), plan)):
            study = replace(study, groups=[*study.groups, *groups])
            self._settings = replace(self._settings, study=study)
            plan = Planner(axes, self._settings, self._app, composer).plan(folds)
        plan = replace(plan, runs=[_with(run, code=self._code) for run in plan.runs])
        if len(plan.runs) == 1 and not given:
            return self._run_alone(plan)
        return self._run_study(plan, folder)

    def _new_groups(self, study: Study, plan: Plan) -> list[str]:
        """The keys by which this command's runs stand beside the study's, as under a new beam."""
        records = [*filter(None, map(Run.record, study.runs())), *(run.record for run in plan.runs)]
        factors = {study.manifest.keys[each.name] for each in study.manifest.spec.factors}
        return [
            key
            for key in self._app.alongside
            if key not in {*plan.keys.values(), *factors}
            and len({each.values.get(key, self._app.implied.get(key)) for each in records}) > 1
        ]

    def _status(self, run: Run, planned: Planned) -> str:
        status = run.status() if run.record() else "pending"
        damaged = status == "done" and self._app.damage(run, planned.description)
        return "damaged" if damaged else status

    def _reopen_damaged(self, runs: Sequence[Run], plan: Plan) -> None:
        for run, planned in zip(runs, plan.runs, strict=True):
            if run.status() == "done" and (damage := self._app.damage(run, planned.description)):
                warn(f"{run.name} is run again, because {damage}.")
                run.reopen(even_if_done=True)

    def _run_study(self, plan: Plan, folder: Path) -> int:
        joined = self._join(plan, folder, Prepared(descriptions=[]))
        statuses = [
            "pending" if joined.afresh else self._status(run, planned)
            for run, planned in zip(joined.runs, plan.runs, strict=True)
        ]
        print(outline(plan, self._settings), end="\n\n")
        if held_equal := self._app.held_equal([run.description for run in plan.runs]):
            print(f"Held equal: {held_equal}.", end="\n\n")
        if self._settings.dry_run:
            order = self._order(joined.records)
            rows = [[joined.runs[index].name, statuses[index]] for index in order]
            print("Runs, in random order\n" + text_table(rows, indent="  "), end="\n\n")
            runs = zip(plan.runs, statuses, strict=True)
            self._preview(folder, [run for run, status in runs if status != "done"])
        print(f"{folder}: {tally(statuses)}.", flush=True)
        if self._settings.dry_run:
            print("This was a dry run: nothing was written.")
            return 0

        if self._cluster:
            self._cluster.require(folder)
        earlier = [] if joined.afresh else [run.record() for run in joined.study.runs()]
        work = set(statuses) != {"done"}
        plan, prepared = self._prepare(plan, list(filter(None, earlier)), probe=work)
        with lock.holding(folder):
            joined = self._join(plan, folder, prepared)
            if joined.afresh and (jobs := queued(folder)):
                raise UserError(f"{folder} has jobs with other settings. {jobs}")
            joined.write()
            self._reopen_damaged(joined.runs, plan)
            if joined.afresh:
                warn(f"No run had finished with the earlier settings. See {folder / ABANDONED}.")
            if others := [each for each in joined.study.code_versions() if each != self._code]:
                warn(
                    f"The code has changed since this study began: {', '.join(others)} then, "
                    f"{self._code} now. If that affects results, start a new study."
                )
            write_results(joined.study)
            try:
                self._execute(plan, prepared, joined.runs, joined.records, joined.study)
                whole = self._supplement(joined.study.runs())
            except KeyboardInterrupt:
                write_results(joined.study)
                raise
            if not self._cluster:
                finish(joined.study, self._app)
        if self._cluster:  # with the study released, so that it can grow meanwhile
            self._cluster.follow(folder, study=True)
        return int(not whole or any(run.status() != "done" for run in joined.runs))

    def _run_alone(self, plan: Plan) -> int:
        """One run outside any study, in a folder that its settings name."""
        if self._settings.dry_run:
            settings = plan.runs[0].record.settings
            print(text_table([[key, str(value)] for key, value in settings.items()]))
            self._preview(self._home / "runs" / "RUN", plan.runs)
            print("\nOne run. This was a dry run: nothing was written.")
            return 0
        plan, prepared = self._prepare(plan, [], probe=True)
        record = plan.runs[0].record
        wanted = (
            f"{wanted_name(record, self._app.run_name, plan.replicate)}-{digest(record.settings)}"
        )
        default = self._home / f"runs/{folder_name(wanted, record.settings, set())}"
        run = Run(Path(self._hydra_folder("run") or default).expanduser())
        stored = run.record()
        if run.started() and not (run.folder / "run.json").exists():
            raise UserError(
                f"{run.folder} is not a run, but has files of its own. Choose a new hydra.run.dir."
            )
        if self._cluster:
            self._cluster.require(run.folder)
        changes = differences([Placed({}, stored)], [Placed({}, record)], {}) if stored else {}
        if changes and run.started():
            advice = self._to_continue([stored] if stored else [], list(changes))
            raise UserError(
                f"{run.folder} holds a run with other settings: {told(changes)}.{advice}"
            )
        if stored is None or not run.started():
            run.register(record)
        elif stored.code != record.code:
            warn(f"The code has changed since {run.folder} began. Delete it to train anew.")
        self._reopen_damaged([run], plan)
        print(f"{run.folder}: {tally([run.status()])}.", flush=True)
        self._execute(plan, prepared, [run], [record], None)
        whole = self._supplement([run])
        if self._cluster:
            self._cluster.follow(run.folder, study=False)
        result = run.result()
        if result is None or result.status != "done":
            print(f"The run did not finish. Its log is {run.log}.", file=sys.stderr)
            return 1
        values = dict(result.values)
        for added in run.added().values():
            values |= added.values
        rows = [[name, brief(value)] for name, value in values.items() if value is not None]
        print("", text_table(rows, indent="  "), "", *prepared.notes, sep="\n")
        print(f"The run is in {run.folder}.")
        return int(not whole)

    def _supplement(self, runs: Sequence[Run]) -> bool:
        return self._app.supplement(runs, None if self._cluster else _ask)

    def _join(self, plan: Plan, folder: Path, prepared: Prepared) -> Joined:
        hydra = [line for line in self._master.hydra.overrides.hydra if "hydra.mode=" not in line]
        arguments = [*hydra, *self._axes.arguments]
        manifest = manifest_for(plan, self._settings.study, self._app, folder, arguments, prepared)
        study, records = Study(folder, manifest), [run.record for run in plan.runs]
        try:
            return join(study, records, self._app.run_name, self._app.follows)
        except OtherSettings as error:
            earlier = list(filter(None, map(Run.record, study.runs())))
            raise UserError(f"{error}{self._to_continue(earlier, error.keys)}") from None

    def _to_continue(self, earlier: list[Record], keys: list[str]) -> str:
        lines = stored_overrides(earlier, self._app, keys)
        return (
            f"\nTo continue with the stored settings, add:\n  {command_line(lines)}"
            if lines
            else ""
        )

    def _prepare(self, plan: Plan, earlier: list[Record], *, probe: bool) -> tuple[Plan, Prepared]:
        def ask(call: Callable[[], Any]) -> Any:
            for module in self._app.report_modules if plan.factors else ():
                import_module(module)  # The fork server is still at its own imports.
            return _ask(call)

        descriptions = [run.description for run in plan.runs]
        prepared = self._app.prepare(descriptions, earlier, ask if self._pool and probe else None)
        runs = []
        for run, description in zip(plan.runs, prepared.descriptions, strict=True):
            if prepared.gpus is None and self._pool and self._pool.settings.gpus:
                description = replace(description, needs=replace(description.needs, gpu=True))
            record = described(run.record, description, self._settings.study.ignore)
            record = replace(record, overrides=(*record.overrides, *description.overrides))
            runs.append(replace(run, description=description, record=record))
        for warning in prepared.warnings:
            warn(warning)
        for name in idle_columns([Placed(run.record.labels, run.record) for run in runs]):
            if name != plan.replicate:
                warn(f"{name} is varied, but it changes no setting that affects a result.")
        return replace(plan, runs=runs), prepared

    def _order(self, records: Sequence[Record]) -> list[int]:
        return shuffled([each.block or 1 for each in records], self._settings.design.seed)

    def _execute(
        self,
        plan: Plan,
        prepared: Prepared,
        runs: list[Run],
        records: list[Record],
        study: Study | None,
    ) -> None:
        left = [index for index in self._order(records) if runs[index].status() != "done"]
        stages = sorted({plan.runs[index].description.stage for index in left})
        for stage in stages:
            order = [index for index in left if plan.runs[index].description.stage == stage]
            self._launch(plan, prepared, runs, records, study, order, last=stage == stages[-1])

    def _launch(
        self,
        plan: Plan,
        prepared: Prepared,
        runs: list[Run],
        records: list[Record],
        study: Study | None,
        order: list[int],
        *,
        last: bool,
    ) -> None:
        if self._pool:
            slots = self._pool.slots([run.description.needs for run in plan.runs], prepared.gpus)
            costs = [run.description.cost for run in plan.runs]
            blocks = [each.block or 1 for each in records]
            order = with_short_tail(order, blocks, costs, slots.at_once)
            threads = count(slots.threads, "thread")
            print(f"Running {min(slots.at_once, len(order))} at a time, {threads} a process.")

        def changed() -> None:
            with suppress(OSError):  # on a full disk the runs under way may yet finish
                if study:
                    write_results(study)

        batch = Batch(
            runs=[(runs[index], plan.runs[index]) for index in order],
            root=str((study.folder if study else runs[0].folder).absolute()),
            job=self._job,
            changed=changed,
            reports=bool(study and plan.factors),
        )
        if self._pool:
            run_in_pool(batch, self._pool, slots)
        elif self._cluster:
            self._cluster.submit(batch, study=last and study is not None)
            if not last:
                self._cluster.follow(Path(batch.root), study=False)
        else:
            run_elsewhere(batch, self._context, self._master)

    def _preview(self, folder: Path, runs: list[Planned]) -> None:
        if self._cluster and runs:
            print(self._cluster.preview(folder, [run.description.needs for run in runs]))

    def _choices(self) -> dict[str, Any]:
        return dict(self._master.hydra.runtime.choices)

    def _hydra_folder(self, mode: str) -> str | None:
        """Hydra's own setting, unless it changes with the time of day."""
        node = self._master.hydra[mode]
        written: Any = OmegaConf.to_container(node)
        return None if "${now:" in str(written["dir"]) else str(node.dir)


def sweep(
    context: HydraContext,
    function: TaskFunction,
    master: DictConfig,
    app: App | None,
    arguments: Sequence[str],
) -> None:
    """Exits with 1 if a run failed, 2 on bad input, and 128 plus the number of a signal."""
    try:
        with _interrupting(signal.SIGTERM):
            status = Sweep(context, function, master, app or App(), arguments).run()
    except BrokenPipeError:  # `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        status = 2
    except OSError as error:
        print(f"Error: {error}. Mend that, and the same command goes on.", file=sys.stderr)
        status = 1
    except KeyboardInterrupt as interrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        status = 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)
    finally:
        workers.stop_server()
    if status:
        raise SystemExit(status)


@contextmanager
def _interrupting(signal_number: int) -> Iterator[None]:
    def interrupt(received: int, frame: Any) -> None:
        raise KeyboardInterrupt(received)

    before = signal.signal(signal_number, interrupt)
    try:
        yield
    finally:
        signal.signal(signal_number, before)


def _ask(call: Callable[[], Any]) -> Any:
    return workers.Workers(call).result()


def _with(run: Planned, **changes: Any) -> Planned:
    return replace(run, record=replace(run.record, **changes))
