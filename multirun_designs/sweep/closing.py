"""The end of a study on SLURM, for the report job and for a command that is still watching."""

import os
import signal
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from multirun_designs.errors import UserError
from multirun_designs.launch.slurm.queue import FOLDER, Ledger, ask
from multirun_designs.study import lock
from multirun_designs.study.run import Result, Run
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App
from multirun_designs.sweep.finish import finish


def close(root: Path, app: App) -> None:
    """For the command that watched to the end. The report job then has nothing to do."""
    with lock.holding(root, wait=True):
        _finish(root, app)
        ledger = Ledger.open(root)
        if ledger.reports and not ledger.runs:
            with suppress(UserError):
                if live := ledger.live():
                    ask("scancel", "--state=PENDING", *live)
            replace(ledger, reports=[]).save(root)


def report_job(root: Path, app: App) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # submitit ignores it
    with lock.holding(root, wait=True):
        if os.environ["SLURM_JOB_ID"] in Ledger.open(root).reports:
            _finish(root, app)


def _finish(root: Path, app: App) -> None:
    with suppress(UserError):  # without an answer from SLURM, the report says what is missing
        settle(root)
    finish(Study.open(root), app)


def settle(root: Path) -> None:
    """Give a cause to each run whose job has gone without a result, unless it was cancelled."""
    ledger = Ledger.open(root)
    if not ledger.runs:
        return
    states = ledger.states()
    for name, job in list(ledger.runs.items()):
        run, state = Run(root / name), states.get(job)
        if state and state.live:
            continue
        del ledger.runs[name]
        if run.record() and run.status() == "pending" and not (state and state.name == "CANCELLED"):
            how = f" as {state.name}" if state else ""
            log = root / FOLDER / f"{job}_0_log.out"
            where = (
                f" See {log}"
                if log.exists()
                else " It wrote no log: can the nodes reach the study?"
            )
            cause = f"SLURM job {job} ended{how} without a result.{where}"
            run.finish(Result(status="failed", cause=cause))
    ledger.save(root)
