"""`nmt_lab sync`: give W&B each run of a study that it lacks."""

import argparse
from pathlib import Path

from multirun_designs.app import Run, Study, lock, printable_line

PLACE = ("project", "entity")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab sync",
        description="Send W&B the runs of a study, or the one run, that it lacks: those that were "
        "offline, cut off, or deleted there. Runs that have not ended are left for later. Log in "
        "first, with `wandb login`.",
        epilog="Example: sync studies/tatoeba-paper",
    )
    parser.add_argument("study", metavar="STUDY", help="the study's folder, or a run's")
    add_place(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="list those not yet confirmed, and contact nobody"
    )
    arguments = parser.parse_args(argv)

    folder = Path(arguments.study).expanduser().resolve()
    study = None if (folder / "run.json").exists() else Study.open(arguments.study)
    found = [each for each in ended(folder, study) if (each / "wandb").is_dir()]
    if not found:
        print(f"Nothing to upload from {arguments.study}: it has no W&B run that has ended.")
        return 0

    from nmt_lab.report import upload  # here, so that --help does not wait for W&B's client

    if arguments.dry_run:
        waiting = [each for each in found if not upload.confirmed(each)]
        print(f"{len(waiting)} W&B runs to upload, {len(found) - len(waiting)} there already.")
        print(*(f"{printable_line(str(each))}\n" for each in waiting), sep="", end="")
        return 0
    return upload.sync(found, place_of(arguments))


def ended(folder: Path, study: Study | None) -> list[Path]:
    """The folders of the runs that have ended, and last the study's own, unless it is running."""
    runs = [*study.trials(), *study.runs()] if study else [Run(folder)]
    found = [run.folder.resolve() for run in runs if run.result() and not lock.holder(run.folder)]
    if unfinished := len(runs) - len(found):
        print(f"{unfinished} of {len(runs)} runs have not ended, and are left for later.")
    return [*found, folder] if study and not lock.holder(folder) else found


def add_place(parser: argparse.ArgumentParser) -> None:
    for name in PLACE:
        parser.add_argument(f"--{name}", help=f"in place of logger.{name}")


def place_of(arguments: argparse.Namespace) -> dict[str, str]:
    return {name: value for name in PLACE if (value := getattr(arguments, name))}
