"""What each factor costs, and how long the runs trained.

Every factor but length adds parameters, and under a budget of epochs length adds updates. Either
can pass for the factor's own merit, so both stand beside its effect on quality.
"""

from dataclasses import replace

import pandas as pd

from multirun_designs.analysis import Analysis, analyze
from multirun_designs.console import count, listing
from multirun_designs.report import Section, Table, listings
from multirun_designs.report.naming import is_main, response_label, rows_of
from multirun_designs.spec import Response
from nmt_lab.report.runs import FinishedRun

COSTS = {
    "params": "Parameters",
    "seconds": "Seconds of training",
    "steps": "Updates",
    "train_pairs": "Training pairs",
}


def size_and_budget(analysis: Analysis, table: pd.DataFrame, runs: list[FinishedRun]) -> Section:
    spec = analysis.spec
    taken = {analysis.primary, *spec.groups, *(factor.name for factor in spec.factors)}
    names = [name for name in COSTS if name in table and name not in taken]
    if not runs or not names:
        return Section("Size and budget", [])
    responses = tuple(Response(name=name, goal="none") for name in names)
    costs = analyze(table, replace(spec, responses=responses, costs=())).effects
    effects = pd.concat([rows_of(analysis.effects, analysis.primary), costs])
    mains = effects[is_main(effects)].set_index(["group", "label"])
    titles = {analysis.primary: response_label(spec, analysis.primary)}
    titles |= {name: COSTS[name] for name in names}
    beside = pd.DataFrame({name: rows_of(mains, name)["effect"] for name in titles})
    beside = beside.round({name: 0 for name in names if name != "seconds"}).reset_index()
    caption = "What each change adds to quality, size and cost"
    if any(mains["aliases"]):
        caption += " (aliased interactions can leave a small remainder)"
    return Section(
        "Size and budget",
        [
            " ".join([_budget(runs), _ranges(runs), *_endings(runs)]),
            Table(
                "cost effects",
                caption,
                listings.headed(analysis, beside, {"label": "Term"} | titles),
            ),
            *_signatures(runs),
        ],
    )


def _budget(runs: list[FinishedRun]) -> str:
    settings = [train for run in runs if (train := run.files.settings().get("train"))]
    steps = sorted({train["steps"] for train in settings if train["steps"] is not None})
    epochs = sorted({train["epochs"] for train in settings if train["steps"] is None})
    amounts = [count(n, "epoch") for n in epochs] + [count(n, "update") for n in steps]
    if not amounts:
        return "The runs' folders no longer say whether the budget was epochs or updates."
    text = f"The training budget was {listing(amounts, 'or')}."
    if len({(run.group, run.row.get("train_pairs")) for run in runs}) == len(
        {r.group for r in runs}
    ):
        return text
    if epochs:
        return (
            f"{text} A length limit that drops pairs also drops updates, so the effect of seq_len "
            "includes that of more training. Set train.steps to give every run the same number."
        )
    return f"{text} Runs with a lower length limit saw fewer pairs, and each of them more often."


def _ranges(runs: list[FinishedRun]) -> str:
    spans = []
    for name in ("steps", "params"):
        if values := sorted({int(run.row[name]) for run in runs if pd.notna(run.row.get(name))}):
            ends = " to ".join(f"{value:,}" for value in sorted({values[0], values[-1]}))
            spans.append(f"{ends} {COSTS[name].lower()}")
    return f"The runs had {listing(spans)}." if spans else ""


def _endings(runs: list[FinishedRun]) -> list[str]:
    metrics = [run.files.metrics() for run in runs]
    early = sum(
        each.get("budget_steps", 0) > run.row["steps"]
        for run, each in zip(runs, metrics, strict=True)
        if "steps" in run.row
    )
    averaged = sum(bool(each.get("averaged_steps")) for each in metrics)
    said = []
    if early:
        said.append(
            f"{count(early, 'run')} stopped early, so an effect includes that of training for "
            "longer, and validation scores helped to choose where a run ended."
        )
    if averaged:
        said.append(f"In {count(averaged, 'run')} the final weights are a mean of checkpoints.")
    return said


def _signatures(runs: list[FinishedRun]) -> list[str]:
    every = (run.files.metrics().get("signatures", {}) for run in runs)
    known = sorted({f"{name} {text}" for some in every for name, text in some.items()})
    return [f"Scores come from the final weights. sacrebleu: {'; '.join(known)}."] if known else []
