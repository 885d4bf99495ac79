"""`nmt_lab report`: the tables and the page of a study, or of saved tables joined."""

import argparse
from dataclasses import replace
from pathlib import Path

from multirun_designs.app import FORCE_HELP, Study, guarded

DEFAULT_OUT = "joined-report"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab report",
        description="Write a study's results.csv, effects.csv and report.html again, or join saved "
        "results tables and report on those. Nothing is trained.",
        epilog="Examples: report studies/demo-laptop; report frac16.csv fold.csv --out joined",
    )
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="STUDY|TABLE", help="a folder, or its results.csv")
    add("--out", type=Path, metavar="DIR", help=f"for joined tables (default: {DEFAULT_OUT})")
    add("--response", help="their primary response (default: that of a study, chrf or f1)")
    add("--margin", type=float, help="effects on it inside ± this are negligible")
    add("--claims", action="store_true", help="add the verdicts on the paper's five claims")
    add("--force", action="store_true", help=FORCE_HELP)
    given = parser.parse_intermixed_args(argv)
    first, *others = given.paths
    options = (given.out, given.response, given.margin)

    if others or first.is_file() or any(each is not None for each in options):
        from nmt_lab.report.joined import report_tables

        out = given.out or Path(DEFAULT_OUT)
        with guarded("report", out, out / "report.html", force=given.force, inputs=given.paths):
            print(
                report_tables(given.paths, out, given.response, given.margin, claims=given.claims)
            )
        return 0

    study = Study.open(first)
    if given.claims:
        study = replace(study, manifest=replace(study.manifest, sections=("claims",)))
    from multirun_designs.app import finish
    from nmt_lab.app import Translation

    finish(study, Translation())
    return 0
