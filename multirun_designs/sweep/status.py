"""A study's state as text, from its folder alone."""

from multirun_designs.console import brief, printable_line, text_table
from multirun_designs.launch.slurm.queue import queued
from multirun_designs.shell import command_line
from multirun_designs.study import lock
from multirun_designs.study.run import Run
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App
from multirun_designs.sweep.defaults import under_its_defaults
from multirun_designs.sweep.plan_summary import tally


def status(study: Study, app: App) -> str:
    rows, spec = study.rows(), under_its_defaults(study, app).spec
    lines = []
    for row in rows:
        run = Run(study.folder / "runs" / row["run"])
        state, share = row["status"], app.progress(run)
        if state == "done" and (detail := app.damage(run, None)):
            state = row["status"] = "damaged"
        elif state == "done":
            names = [each.name for each in spec.responses[:1] if row.get(each.name) is not None]
            detail = "".join(f"{name} {brief(row[name])}" for name in names)
        elif state == "failed":
            detail = row["cause"]
        elif state == "running":
            detail = f"{share:.0%}, {lock.holder(run.folder) or 'ending'}"
        else:
            state, detail = "left", f"stopped at {share:.0%}" if share else ""
        lines.append([printable_line(cell) for cell in (run.name, state, detail)])
    closing = [f"{study.folder}: {tally([row['status'] for row in rows])}.", *spec.notes]
    if jobs := queued(study.folder):
        closing.append(jobs)
    elif holder := lock.holder(study.folder):
        closing.append(f"A sweep is at work: {holder}.")
    elif any(row["status"] in ("pending", "failed", "damaged") for row in rows):
        closing += [
            "To go on, repeat its last command:",
            f"  {command_line([*spec.program, '-m', *spec.arguments])}",
        ]
    return "\n".join([text_table(lines), "", *map(printable_line, closing)])
