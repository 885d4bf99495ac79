"""A study of Table 3's rows: each one's difference from base, beside the published difference.

The differences and their intervals are those of the general analysis. A row is found by its
setting, so the order and the names of the runs do not matter.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from multirun_designs import Analysis
from multirun_designs.app import (
    Block,
    Plot,
    Section,
    Table,
    among,
    canvas,
    confidence,
    count,
    listing,
    listings,
    reference_setting,
    rows_of,
    setting_text,
)
from nmt_lab.papers.published import BASE, ROWS

TITLE = "Beside the published Table 3"
SCORES = {"bleu": "BLEU", "valid_ppl": "perplexity"}
ESTIMATE = ["effect", "low", "high", "sim_low", "sim_high", "verdict"]
SOURCE = (
    "Published: Vaswani et al. 2017, Table 3, English to German on newstest2013. Those are single "
    "runs without intervals, with other tokens and another BLEU script."
)


def beside_published(analysis: Analysis, table: pd.DataFrame) -> Section:
    base = reference_setting(analysis)
    if not BASE.keys() - {"train.steps"} <= base.keys():
        return Section(TITLE, [])
    scores = {name: compared(analysis, name, base) for name in SCORES}
    if scores["bleu"]["effect"].isna().all():
        return Section(TITLE, [])

    level = f"{confidence(analysis.spec)} intervals"
    caption = "Each row minus base, on validation."
    if scores["bleu"]["low"].notna().any():
        caption += f" Thick lines are pointwise {level}, and thin lines simultaneous ones."
    blocks: list[Block] = [
        f"{SOURCE} {_likeness(base)}".strip(),
        _agreement(analysis, scores["bleu"]),
        Plot("table 3", caption, _plot(analysis, scores), SOURCE),
    ]
    names = {"row": "Row", "change": "Change"}
    names |= {"original": "In the paper"} if _other_size(base) else {}
    for name, rows in scores.items():
        columns = names | {"runs": "Runs", "effect": "Difference"}
        caption = f"Each row minus base in validation {SCORES[name]}"
        if rows["low"].notna().any():
            columns |= {"sim_low": "Low", "sim_high": "High", "verdict": "Verdict"}
            caption += f", with simultaneous {level}"
        columns["published"] = "Published"  # Last, or the interval would seem to be theirs.
        blocks.append(Table(f"table 3 {name}", caption, listings.headed(analysis, rows, columns)))
    caption = "Each row minus base, in millions of parameters"
    columns = names | {"params": "Parameters", "effect": "Difference", "published": "Published"}
    sizes = listings.headed(analysis, _sizes(analysis, table, base), columns)
    blocks.append(Table("table 3 params", caption, sizes, folded=True))
    return Section(TITLE, blocks, first=True)


def compared(analysis: Analysis, response: str, base: Mapping[str, Any]) -> pd.DataFrame:
    """A line for each group and published row; a row without a result has no numbers of ours."""
    lines = []
    for group in analysis.groups:
        levels = list(rows_of(analysis.levels, response, group).itertuples())
        effects = rows_of(analysis.effects, response, group).set_index("term")
        for row, line in zip(ROWS[1:], _published(group, response, base), strict=True):
            found = next((each for each in levels if each.setting == row.setting(base)), None)
            if found and found.term in effects.index:
                line |= effects.loc[found.term, ESTIMATE].to_dict()
            lines.append(line | {"runs": found.runs if found else 0})
    return pd.DataFrame(lines, columns=list(dict.fromkeys([*lines[0], *ESTIMATE])))


def _published(group: str, response: str, base: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "group": group,
            "row": row.group,
            "change": row.label(base),
            "original": row.label(BASE),
            "published": round(getattr(row, response) - getattr(ROWS[0], response), 2),
        }
        for row in ROWS[1:]
    ]


def _sizes(analysis: Analysis, table: pd.DataFrame, base: Mapping[str, Any]) -> pd.DataFrame:
    lines = []
    for group in analysis.groups:
        runs = table.iloc[rows_of(analysis.residuals, "bleu", group)["row"]]
        settings = runs[list(base)].to_dict("records")
        first, *sizes = (
            runs["params"][[each == row.setting(base) for each in settings]].mean() for row in ROWS
        )
        for size, line in zip(sizes, _published(group, "params", base), strict=True):
            numbers = {"params": size, "effect": size - first, "published": line["published"]}
            lines.append(line | {name: value / 1e6 for name, value in numbers.items()})
    return pd.DataFrame(lines)


def _other_size(base: Mapping[str, Any]) -> bool:
    return any(row.label(base) != row.label(BASE) for row in ROWS)


def _likeness(base: Mapping[str, Any]) -> str:
    other = {key: value for key, value in base.items() if BASE.get(key) != value}
    if not other:
        return ""
    return (
        f"Base here departs from the paper's: {setting_text(other)}. Each row changes it in the "
        "paper's proportions, and need not have the paper's effect."
    )


def _agreement(analysis: Analysis, bleu: pd.DataFrame) -> str:
    if bleu["low"].isna().all():
        return (
            "These runs give no estimate of the noise between seeds, so there are no intervals, "
            "and any difference below may be chance. Two seeds, seed=1,2, would give one."
        )
    sentences = []
    for group, rows in bleu[bleu["effect"].notna()].groupby("group", sort=False):
        found = rows[rows["verdict"] == "finding"]
        text = f"Of {count(len(rows), 'difference')} in BLEU{among(analysis, str(group))}, "
        text += f"{len(found)} can be told from noise."
        signs = np.sign(found["effect"] * found["published"])
        kinds = {
            1: "In the published direction",
            -1: "Against the published direction",
            0: "Where the paper has none",
        }
        for sign, kind in kinds.items():
            if changes := [f"“{change}”" for change in found["change"][signs == sign]]:
                text += f" {kind}: {listing(changes)}."
        sentences.append(text)
    if analysis.primary != "bleu":
        sentences.insert(0, "BLEU is exploratory in this study.")
    pooled = "The noise is pooled over the rows, and perplexity is exploratory."
    return " ".join([*sentences, pooled if analysis.primary != "valid_ppl" else ""]).strip()


def _plot(analysis: Analysis, scores: Mapping[str, pd.DataFrame]) -> Figure:
    groups = analysis.groups
    first = scores["bleu"][scores["bleu"]["group"] == groups[0]]
    texts = [f"({r.row}) {r.change}" if r.row != r.change else r.row for r in first.itertuples()]
    figure, axes = canvas.panels(
        len(scores),
        columns=len(scores),
        width=canvas.WIDE,
        height=len(texts) * (0.13 + 0.07 * len(groups)),
        left=canvas.text_width(texts) + 0.2,
        gap=0.3,
    )
    theirs: dict[str, Any] = {"color": canvas.INK, "marker": "x", "ls": ""}
    places = np.arange(len(texts))
    for panel, (name, rows) in zip(axes, scores.items(), strict=True):
        panel.axvline(0, color=canvas.QUIET, lw=0.8)
        for index, group in enumerate(groups):
            own, style = rows[rows["group"] == group], canvas.look(index)
            y = places + 0.7 * (index - (len(groups) - 1) / 2) / len(groups)
            panel.hlines(y, own["sim_low"], own["sim_high"], color=style["color"], lw=0.8)
            panel.hlines(y, own["low"], own["high"], color=style["color"], lw=2.2)
            panel.plot(own["effect"], y, ls="", **style)
        panel.plot(rows["published"][: len(texts)], places, **theirs)
        for edge in np.flatnonzero(first["row"][1:].to_numpy() != first["row"][:-1].to_numpy()):
            panel.axhline(edge + 0.5, color=canvas.RULE, lw=0.8)
        panel.set(xlabel=f"Difference in {SCORES[name]}", yticks=[], ylim=(len(texts) - 0.5, -0.5))
    canvas.row_labels(axes[0], texts)
    handles = [Line2D([], [], ls="", **canvas.look(index)) for index in range(len(groups))]
    labels = [f"here, {group}" if group else "here" for group in groups]
    canvas.legend(figure, [*handles, Line2D([], [], **theirs)], [*labels, "published"], 6)
    return figure
