"""`nmt_lab sync`: upload the W&B runs that a study made offline, through W&B's own command."""

import argparse
import subprocess
import sys
from pathlib import Path

from multirun_designs.errors import UserError
from multirun_designs.study import lock
from multirun_designs.study.run import Run
from multirun_designs.study.study import Study


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab sync",
        description="Upload the offline W&B runs of a study, or of one run. Runs that have not "
        "ended are left for later. Log in first, with `wandb login`.",
        epilog="Example: sync studies/tatoeba-paper",
    )
    parser.add_argument("study", metavar="STUDY", help="the study's folder, or a run's")
    parser.add_argument("--project", help="in place of logger.project")
    parser.add_argument("--entity", help="in place of logger.entity")
    parser.add_argument("--dry-run", action="store_true", help="list them, and upload nothing")
    arguments = parser.parse_args(argv)

    folder = Path(arguments.study)
    alone = (folder / "run.json").exists()
    runs = [Run(folder)] if alone else Study.open(folder).runs()
    ended = [run.folder for run in runs if run.result() and not lock.holder(run.folder)]
    if unfinished := len(runs) - len(ended):
        print(f"{unfinished} of {len(runs)} runs have not ended, and are left for later.")
    summary = [] if alone or lock.holder(folder) else [folder]
    found = [path for each in ended + summary for path in each.glob("wandb/offline-run-*")]
    waiting = [path.absolute() for path in found if not any(path.glob("*.wandb.synced"))]
    if not waiting:
        why = "all are there already" if found else "it has no offline W&B run that has ended"
        print(f"Nothing to upload from {folder}: {why}.")
        return 0
    print(f"{len(waiting)} W&B runs to upload, {len(found) - len(waiting)} there already.")
    if arguments.dry_run:
        print(*waiting, sep="\n")
        return 0

    sys.stdout.flush()
    names = [name for name in ("project", "entity") if getattr(arguments, name)]
    options = [f"--{name}={getattr(arguments, name)}" for name in names]
    subprocess.run([sys.executable, "-m", "wandb", "sync", "--yes", *options, *waiting])
    # W&B's command can exit with 0 after a failure. Its mark on each run is what counts.
    if left := [path for path in waiting if not any(path.glob("*.wandb.synced"))]:
        raise UserError(
            f"{len(left)} of {len(waiting)} runs were not uploaded. Log in with `wandb login` on "
            "a node that reaches W&B, and give this command again."
        )
    return 0
