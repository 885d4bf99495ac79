"""One run outside any study, in a folder that its settings name."""

import sys
from pathlib import Path

from multirun_designs.console import brief, text_table, warn
from multirun_designs.errors import UserError
from multirun_designs.study.compatibility import Placed, differences
from multirun_designs.study.identity import changes_text, digest, folder_name
from multirun_designs.study.merge import wanted_name
from multirun_designs.study.run import Record, Run
from multirun_designs.sweep.command import Command
from multirun_designs.sweep.defaults import how_to_continue
from multirun_designs.sweep.execute import reopen_damaged
from multirun_designs.sweep.plan import Plan
from multirun_designs.sweep.rounds import Launcher, Round
from multirun_designs.sweep.status import tally


def run_alone(command: Command, launcher: Launcher, plan: Plan) -> int:
    app, cluster = command.app, launcher.cluster
    if command.settings.dry_run:
        print(
            text_table([[key, str(value)] for key, value in plan.runs[0].record.settings.items()])
        )
        launcher.preview(command.home / "runs" / "RUN", plan.runs)
        print("\nOne run. This was a dry run: nothing was written.")
        return 0
    (planned,), prepared = command.prepare(plan.runs, [], launcher.probe)
    record = planned.record
    wanted = f"{wanted_name(record, app.run_name, plan.replicate)}-{digest(record.settings)}"
    default = command.home / "runs" / folder_name(wanted, record.settings, set())
    run = Run(Path(command.hydra_folder("run") or default).expanduser())
    if cluster:
        cluster.require(run.folder)
    _register(run, record, command)
    reopen_damaged([(run, planned)], app)
    print(f"{run.folder}: {tally([run.status()])}.", flush=True)
    launcher.run([Round(runs=[(run, planned)], study=None, gpus=prepared.gpus, last=True)])
    whole = app.supplement([run], launcher.ask)
    if cluster:
        cluster.follow(run.folder, study=False)
    if run.status() != "done":
        print(f"The run did not finish. Its log is {run.log}.", file=sys.stderr)
        return 1
    rows = [[name, brief(value)] for name, value in run.measured().items() if value is not None]
    print("", text_table(rows, indent="  "), "", *prepared.notes, sep="\n")
    print(f"The run is in {run.folder}.")
    return int(not whole)


def _register(run: Run, record: Record, command: Command) -> None:
    stored = run.record()
    if run.started() and not (run.folder / "run.json").exists():
        raise UserError(
            f"{run.folder} is not a run, but has files of its own. Choose a new hydra.run.dir."
        )
    if stored is None or not run.started():
        run.register(record)
    elif changes := differences([Placed({}, stored)], [Placed({}, record)], {}):
        advice = how_to_continue([stored], command.app, changes)
        raise UserError(
            f"{run.folder} holds a run with other settings: {changes_text(changes)}.{advice}"
        )
    elif stored.code != record.code:
        warn(f"The code has changed since {run.folder} began. Delete it to train anew.")
