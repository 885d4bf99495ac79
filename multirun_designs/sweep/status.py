"""A study's state as text, from its folder alone."""

from collections import Counter
from collections.abc import Sequence

from multirun_designs.console import brief, count, printable_line, text_table
from multirun_designs.launch.slurm.queue import queued
from multirun_designs.shell import command_line
from multirun_designs.study import lock
from multirun_designs.study.run import Run
from multirun_designs.study.study import Study
from multirun_designs.sweep.application import App
from multirun_designs.sweep.defaults import under_its_defaults


def tally(statuses: Sequence[str], noun: str = "run") -> str:
    counts = Counter(statuses)
    words = {each: each for each in ("done", "damaged", "running", "failed")} | {"pending": "left"}
    parts = [f"{counts[status]} {word}" for status, word in words.items() if counts[status]]
    return f"{count(len(statuses), noun)}: {', '.join(parts) or 'none'}"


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
    if tuning := study.manifest.tuning:
        trials = tally([trial.status() for trial in study.trials()], "trial")
        closing.insert(1, f"Tuning {tuning.key}, {trials}.")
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
