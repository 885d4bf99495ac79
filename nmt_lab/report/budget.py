"""What each factor costs, and how long the runs trained.

Every factor but length adds parameters and FLOPs, which can pass for the factor's own merit. So
they stand beside its effect on quality.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from multirun_designs import Analysis, Response, analyze
from multirun_designs.app import (
    Section,
    Table,
    brief_label,
    count,
    is_main,
    listing,
    listings,
    response_label,
    rows_of,
)
from nmt_lab.report.runs import FinishedRun

COSTS = {
    "params": "Parameters",
    "seconds": "Seconds of training",
    "train_flops": "Training GFLOPs",
    "kv_bytes": "KV cache bytes",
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
    beside["label"] = beside["label"].map(brief_label)
    if "train_flops" in beside:
        beside["train_flops"] /= 1e9
    caption = "What each change adds to quality, size and cost"
    if any(mains["aliases"]):
        caption += " (aliased interactions can leave a small remainder)"
    return Section(
        "Size and budget",
        [
            " ".join(account(runs)) or "The table does not say how long the runs trained.",
            Table(
                "cost effects",
                caption,
                listings.headed(analysis, beside, {"label": "Term"} | titles),
            ),
            *signatures(runs),
        ],
    )


def account(runs: list[FinishedRun]) -> list[str]:
    """Sentences on how long the runs trained, and how large they were."""
    return list(filter(None, [_budget(runs), _ranges(runs), *_endings(runs)]))


def _budget(runs: list[FinishedRun]) -> str:
    def varies(column: str) -> bool:
        return len({(run.group, run.row.get(column)) for run in runs}) > len(
            {r.group for r in runs}
        )

    settings = [train for run in runs if (train := run.files.settings().get("train"))]
    if not settings:
        return ""
    text = f"The training budget was {listing(list(dict.fromkeys(map(_amount, settings))), 'or')}."
    if not varies("train_pairs"):
        return text
    if varies("steps"):
        return f"{text} The runs made unequal updates, so an effect includes that of more training."
    return f"{text} Runs with fewer training pairs saw each of them more often."


def _amount(train: dict[str, Any]) -> str:
    times = train.get("extend", 1)
    if train.get("flops"):
        return f"{train['flops'] * times:.3g} FLOPs"
    unit = "steps" if train["steps"] else "epochs"
    return count(train[unit] * times, "update" if unit == "steps" else "epoch")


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


def signatures(runs: list[FinishedRun]) -> list[str]:
    every = (run.files.metrics().get("signatures", {}) for run in runs)
    known = sorted({f"{name} {text}" for some in every for name, text in some.items()})
    return [f"Scores come from the final weights. Signatures: {'; '.join(known)}."] if known else []
