"""The end of a sweep: `results.csv`, the analysis, and what is missing.

It needs the study's folder alone, so any process can do it, at any time.
"""

import logging
import sys

from multirun_designs.console import printable_line
from multirun_designs.study.results import write_results
from multirun_designs.study.study import Study
from multirun_designs.study.trials import account
from multirun_designs.sweep.application import App
from multirun_designs.sweep.defaults import under_its_defaults

MOST_FAILURES_SHOWN = 5


def finish(study: Study, app: App) -> None:
    if (current := under_its_defaults(study, app)) is not study:
        (study := current).save()
    write_results(study)
    rows = study.rows()
    spec = study.manifest.spec
    if study.manifest.tuning:
        print("", *map(printable_line, account(study)), sep="\n")
        print(f"The trials are in {study.folder / 'tuning.csv'}.")
    if spec.factors and any(row["status"] == "done" for row in rows):
        for library in ("fontTools", "matplotlib"):  # Hydra lets every library's INFO through
            logging.getLogger(library).setLevel(logging.WARNING)
        print(f"\n{app.report(study)}")
    else:
        print(
            "", *map(printable_line, spec.notes), f"Wrote {study.folder / 'results.csv'}.", sep="\n"
        )
    sys.stdout.flush()

    missing = [row for row in rows if row["status"] != "done"]
    failed = [row for row in missing if row["status"] == "failed"]
    if missing:
        lines = [f"\n{len(missing)} of {len(rows)} runs have no result."]
        for row in failed[:MOST_FAILURES_SHOWN]:
            log = study.folder / "runs" / row["run"] / "output.log"
            lines.append(printable_line(f"  {row['run']} failed: {row['cause']}"))
            lines += [printable_line(f"    Its log is {log}")] if log.exists() else []
        if len(failed) > MOST_FAILURES_SHOWN:
            lines.append(f"  {len(failed) - MOST_FAILURES_SHOWN} more failed: see results.csv.")
        lines.append("The command that asked for them tries them again, and keeps the others.")
        print("\n".join(lines), file=sys.stderr)
