"""`results.csv` and `tuning.csv`, made from the run folders."""

from multirun_designs.safe_csv import write_csv
from multirun_designs.study.identity import COLUMN, fingerprint
from multirun_designs.study.study import Study
from multirun_designs.study.trials import trial_rows


def write_results(study: Study) -> None:
    rows = study.rows()
    if notes := " ".join(study.manifest.spec.notes):
        for row in rows:
            row.setdefault("note", notes)
    if shown := study.manifest.shown:
        records = {run.name: run.record() for run in study.runs()}
        for row in rows:
            record = records.get(row["run"])
            if record and not record.unsettled:
                row.setdefault(COLUMN, fingerprint(record.compared, record.code, shown))
            row.setdefault(COLUMN, "")
    write_csv(study.folder / "results.csv", rows)
    if study.manifest.tuning:
        write_csv(study.folder / "tuning.csv", trial_rows(study))
