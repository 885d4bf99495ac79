"""`nmt_lab status`: what is done, running, failed and left. It writes nothing."""

import argparse

from multirun_designs.app import Study, status


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab status",
        description="Show which runs of a study are done, running, failed and left.",
        epilog="Example: status studies/demo-laptop",
    )
    parser.add_argument("study", metavar="STUDY", help="the study's folder")
    study = Study.open(parser.parse_args(argv).study)

    from nmt_lab.app import Translation

    print(status(study, Translation()))
    return 0
