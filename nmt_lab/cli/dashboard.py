"""`nmt_lab dashboard`: a study's workspace and report in W&B."""

import argparse

from multirun_designs import UserError
from multirun_designs.app import Study, printable_line
from nmt_lab.cli.sync import add_place, ended, place_of


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab dashboard",
        description="Send W&B the study's runs that it lacks, also those trained with logger=csv. "
        "Then save a workspace and a report there: the effects, parallel coordinates, curves "
        "grouped by each factor, and quality against cost. Log in first, with `wandb login`.",
        epilog="Example: dashboard studies/demo-laptop",
    )
    parser.add_argument("study", metavar="STUDY", help="the study's folder")
    add_place(parser)
    arguments = parser.parse_args(argv)
    study = Study.open(arguments.study)
    if not study.manifest.spec.factors:
        raise UserError(f"{study.folder} varies no factor, so a dashboard has nothing to compare.")
    if not any(run.status() == "done" for run in study.runs()):
        raise UserError(f"No run of {study.folder} has finished yet. Try again when one has.")

    from nmt_lab.report import dashboard, upload  # here, so that --help does not wait for W&B

    folders, place = ended(study.folder.resolve(), study), place_of(arguments)
    upload.sync(folders, place)
    with upload.destination(folders, place) as (entity, project):
        print(*map(printable_line, dashboard.save(study, entity, project)), sep="\n")
    return 0
