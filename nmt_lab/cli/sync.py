"""`nmt_lab sync`: give W&B each run of a study that it lacks."""

import argparse
from pathlib import Path

from multirun_designs.app import Run, Study, lock, printable_line


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab sync",
        description="Send W&B the runs of a study, or the one run, that it lacks: those that were "
        "offline, cut off, or deleted there. Runs that have not ended are left for later. Log in "
        "first, with `wandb login`.",
        epilog="Example: sync studies/tatoeba-paper",
    )
    parser.add_argument("study", metavar="STUDY", help="the study's folder, or a run's")
    parser.add_argument("--project", help="in place of logger.project")
    parser.add_argument("--entity", help="in place of logger.entity")
    parser.add_argument(
        "--dry-run", action="store_true", help="list those not yet confirmed, and contact nobody"
    )
    arguments = parser.parse_args(argv)

    folder = Path(arguments.study).expanduser().resolve()
    alone = (folder / "run.json").exists()
    study = None if alone else Study.open(arguments.study)
    runs = [*study.trials(), *study.runs()] if study else [Run(folder)]
    ended = [run.folder.resolve() for run in runs if run.result() and not lock.holder(run.folder)]
    if unfinished := len(runs) - len(ended):
        print(f"{unfinished} of {len(runs)} runs have not ended, and are left for later.")
    summary = [] if alone or lock.holder(folder) else [folder]
    found = [each for each in ended + summary if (each / "wandb").is_dir()]
    if not found:
        print(f"Nothing to upload from {arguments.study}: it has no W&B run that has ended.")
        return 0

    from nmt_lab.report import upload  # here, so that --help does not wait for W&B's client

    if arguments.dry_run:
        waiting = [each for each in found if not upload.confirmed(each)]
        print(f"{len(waiting)} W&B runs to upload, {len(found) - len(waiting)} there already.")
        print(*(f"{printable_line(str(each))}\n" for each in waiting), sep="", end="")
        return 0
    place = {name: value for name in ("project", "entity") if (value := getattr(arguments, name))}
    return upload.sync(found, place)
