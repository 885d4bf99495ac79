"""How the runs learned: overfitting, learning curves, and what their outputs look like."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from multirun_designs import Analysis
from multirun_designs.app import (
    SENSE,
    Block,
    Plot,
    Section,
    Table,
    by_size,
    canvas,
    effect_plots,
    estimate,
    is_main,
    level,
    listing,
    listings,
    number,
    response_label,
    rows_of,
    setting_text,
    some_of,
    within,
)
from nmt_lab.metrics import METRICS
from nmt_lab.report.runs import FinishedRun

ACCURACIES = {
    "train_acc": "Training accuracy",
    "valid_acc": "Validation accuracy",
    "acc_gap": "Accuracy gap",
}
CURVES = {
    "train_acc": "Training accuracy",
    "valid_acc": "Validation accuracy",
    "valid_loss": "Validation loss",
}
MARKS = {"outlying": ("Dashed", "--", "."), "failed": ("Dotted", ":", "x")}


def overfitting(analysis: Analysis) -> Section:
    rows = effect_plots.notable(analysis, list(ACCURACIES))
    if set(rows["response"]) != set(ACCURACIES):
        return Section("Overfitting", [])
    panels = {f"Effect on {text.lower()}": rows_of(rows, name) for name, text in ACCURACIES.items()}
    mains = rows[is_main(rows)].set_index(["group", "label"])
    train, valid, gap = (rows_of(mains, name) for name in ACCURACIES)
    table = pd.DataFrame(
        {text: _estimates(rows_of(mains, name)) for name, text in ACCURACIES.items()}
    ).reindex(train.index)
    overfits = _raising(analysis, train) & _raising(analysis, valid.assign(effect=-valid["effect"]))
    widens = _raising(analysis, gap)
    verdict = (
        f"Training accuracy rises while validation accuracy falls with: {_named(overfits)}."
        if overfits
        else "Nothing is shown to raise training accuracy and also lower validation accuracy."
    )
    if widens:
        verdict += f" The gap widens with: {_named(widens)}."
    losses = rows_of(analysis.effects[is_main(analysis.effects)], "valid_loss")
    if worse := widens & _raising(analysis, losses.set_index(["group", "label"])):
        verdict += f" Of those, validation loss rises too with: {_named(worse)}."
    columns = {"label": "Term"} | {text: text for text in ACCURACIES.values()}
    caption = "Exploratory effects on token accuracy, as fractions. A filled point is a finding."
    return Section(
        "Overfitting",
        [
            f"Exploratory. {verdict}",
            "Training accuracy is measured with dropout off, on short pairs that every run trained "
            "on. The gap compares it with validation pairs as short, so it is not the difference "
            "of the first two panels.",
            Plot("overfitting", caption, effect_plots.intervals(analysis, panels), "Exploratory."),
            Table(
                "overfitting",
                "Exploratory effects on accuracy, with simultaneous intervals in each column",
                listings.headed(analysis, table.reset_index(), columns),
                folded=True,
            ),
        ],
    )


def _estimates(rows: pd.DataFrame) -> pd.Series:
    return pd.Series([estimate(row) for row in rows.itertuples()], rows.index)


def _raising(analysis: Analysis, rows: pd.DataFrame) -> set[tuple[str, str]]:
    """Each finding's group and the change, in either direction, that raises the response."""
    levels = {factor.name: factor.levels for factor in analysis.spec.factors}
    changes = set()
    for row in rows[rows["verdict"] == "finding"].itertuples():
        group, label = row.Index
        if row.kind in ("effect", "trend"):
            (factor,) = row.factors
            lower, higher = (
                levels[factor][end] for end in ((0, -1) if row.effect > 0 else (-1, 0))
            )
            changes.add((group, f"{factor} at {level(higher)} rather than {level(lower)}"))
        elif row.kind == "difference":
            sides = (label, "the reference") if row.effect > 0 else ("the reference", label)
            changes.add((group, " rather than ".join(sides)))
        elif row.kind == "comparison":
            changes.add((group, label if row.effect > 0 else f"the reverse of {label}"))
    return changes


def _named(keys: set[tuple[str, str]]) -> str:
    groups = {label: sorted(g for g, own in keys if own == label) for _, label in sorted(keys)}
    return "; ".join(label + within(listing(where)) for label, where in groups.items())


def curves(analysis: Analysis, runs: list[FinishedRun]) -> Section:
    """A line a run, coloured by the factor with the largest effect. Outlying and failed runs
    stand out."""
    effects = rows_of(analysis.effects, analysis.primary)
    largest = by_size(effects[is_main(effects)])["factors"]
    factor = largest.iloc[0][0] if len(largest) else analysis.spec.factors[0].name
    outlying = set(rows_of(analysis.outliers, analysis.primary)["run"])
    recorded = {run: run.files.curves() for run in runs}
    logged = {name for each in recorded.values() for name in each} - set(CURVES)
    scores = [r.name for r in analysis.spec.responses if r.name in logged and r.name in METRICS]
    titles = CURVES | {name: f"Validation {METRICS[name].label}" for name in scores[:1]}
    blocks: list[Block] = []
    for group in analysis.groups:
        own = [r for r in runs if r.group == group and {"step", *titles} <= set(recorded[r])]
        if any(len(recorded[run]["step"]) > 1 for run in own):
            caption = f"A line for each of {len(own)} runs{within(group)}, coloured by {factor}."
            odd = {
                "outlying": [run for run in own if run.row["run"] in outlying],
                "failed": [run for run in own if run.row.get("status") == "failed"],
            }
            odd = {kind: some for kind, some in odd.items() if some}
            named = " ".join(
                f"{MARKS[kind][0]}, as {kind}: {some_of([run.row['run'] for run in some])}."
                for kind, some in odd.items()
            )
            figure = _lines(own, odd, factor, group, titles)
            blocks.append(Plot(f"learning curves {group}", f"{caption} {named}", figure, named))
    return Section("Learning curves", blocks)


def _lines(
    runs: list[FinishedRun],
    odd: dict[str, list[FinishedRun]],
    factor: str,
    group: str,
    titles: dict[str, str],
) -> Figure:
    figure, axes = canvas.panels(
        len(titles), columns=len(titles), width=canvas.WIDE, height=1.7, left=0.5, top=0.5, gap=0.5
    )
    levels = sorted({run.row[factor] for run in runs}, key=lambda x: (isinstance(x, str), x))
    shades = [canvas.colour(levels.index(run.row[factor])) for run in runs]
    recorded = [pd.DataFrame(run.files.curves()) for run in runs]
    styles: dict[str, dict[str, Any]] = {
        kind: {"color": canvas.INK, "ls": MARKS[kind][1], "marker": MARKS[kind][2], "lw": 1.3}
        for kind in odd
    }
    for panel, (name, title) in zip(axes, titles.items(), strict=True):
        lines = [each[["step", name]].to_numpy() for each in recorded]
        panel.add_collection(LineCollection(lines, colors=shades, linewidths=0.8, alpha=0.6))
        ends = np.array([line[-1] for line in lines])
        panel.scatter(ends[:, 0], ends[:, 1], s=6, c=shades, linewidths=0)
        for kind, some in odd.items():
            for run in some:
                panel.plot(*lines[runs.index(run)].T, **styles[kind])
        panel.set(xlabel="Updates", title=title)
        panel.locator_params(nbins=4)
    handles = [Line2D([], [], color=canvas.colour(index)) for index in range(len(levels))]
    labels = [f"{factor} {level(x)}{within(group)}" for x in levels]
    handles += [Line2D([], [], **style) for style in styles.values()]
    labels += [f"{kind} run" for kind in odd]
    canvas.legend(figure, handles, labels, 6)
    return figure


def samples(analysis: Analysis, runs: list[FinishedRun]) -> Section:
    spec, primary = analysis.spec, analysis.primary
    sense = SENSE[spec.responses[0].goal]
    titles = ("Best", "Worst") if sense else ("Highest", "Lowest")
    blocks: list[Block] = []
    for group in analysis.groups:
        own = [run for run in runs if run.group == group and run.files.samples()]
        own.sort(key=lambda run: -(sense or 1) * run.row[primary])
        chosen = dict(zip(titles, own[:1] + own[1:][-1:], strict=False))
        texts = {title: run.files.samples() for title, run in chosen.items()}
        if not texts:
            continue
        table = pd.DataFrame(texts[titles[0]])[["source", "reference"]].rename(
            columns=str.capitalize
        )
        about = []
        for title, run in chosen.items():
            translations = {sample["source"]: sample["translation"] for sample in texts[title]}
            table[f"{title} run"] = table["Source"].map(translations)
            setting = setting_text({factor.name: run.row[factor.name] for factor in spec.factors})
            score = f"{response_label(spec, primary)} {number(run.row[primary])}"
            about.append(f"{title} run{within(group)}, with {score}: {setting}.")
        caption = f"Validation sentences{within(group)}, evenly spaced and the same for every run"
        blocks += [*about, Table(f"samples {group}", caption, table)]
    return Section("Sample outputs", blocks, private=True)
