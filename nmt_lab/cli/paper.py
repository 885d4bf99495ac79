"""`nmt_lab paper`: a folder to hand in, from a study or from saved tables."""

import argparse
from pathlib import Path

from multirun_designs.app import FORCE_HELP, guarded

FOLDER = "paper"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab paper",
        description="Write a folder to hand in: vector figures at column width, LaTeX tables, the "
        "methods, and the commands that reproduce the study. It names no user, host or folder, and "
        "quotes no sentence of the corpus. Nothing is trained.",
        epilog="Examples: paper studies/demo-laptop; paper frac16.csv fold.csv --response bleu",
    )
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="STUDY|TABLE", help="a folder, or saved tables")
    add("--out", type=Path, metavar="DIR", help=f"default: STUDY/{FOLDER}, or {FOLDER} for tables")
    add("--response", help="the primary response (default: the study's own)")
    add("--margin", type=float, help="effects on it inside ± this are negligible")
    add("--claims", action="store_true", help="add the verdicts on the paper's five claims")
    add("--force", action="store_true", help=FORCE_HELP)
    given = parser.parse_intermixed_args(argv)

    from nmt_lab.app import Translation  # here, so that --help does not wait
    from nmt_lab.report.paper import Asked, of_study, of_tables

    asked = Asked(response=given.response, margin=given.margin, claims=given.claims)
    first, *others = given.paths
    tables = bool(others) or first.is_file()
    out = given.out or (Path(FOLDER) if tables else first / FOLDER)
    places = (out / name for name in ("", "paper.tex", "methods.tex", "results.csv"))
    with guarded("paper", *places, force=given.force, inputs=given.paths):
        if tables:
            print(of_tables(given.paths, out, asked))
        else:
            print(of_study(first, out, asked, Translation()))
    return 0
