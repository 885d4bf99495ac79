"""Plots of mean responses: main effects, interactions, the cube, and curves over many levels."""

from itertools import combinations, islice, product
from numbers import Real

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from multirun_designs.analysis import Analysis
from multirun_designs.report import canvas
from multirun_designs.report.canvas import COLOURS, INK, NARROW, QUIET, RULE, SMALL, WIDE
from multirun_designs.report.naming import (
    by_size,
    factor_names,
    is_main,
    plot_label,
    response_label,
    rows_of,
    spelled_label,
    within,
)
from multirun_designs.report.numbers import level, number, places

MOST_INTERACTIONS = 4


def main_effects(analysis: Analysis, response: str, group: str = "") -> Figure | None:
    """Bars are half the threshold of a finding, so two that do not overlap mark a finding."""
    effects = rows_of(analysis.effects, response, group or None)
    mains = effects[is_main(effects)]
    factors = [f for f in analysis.spec.factors if (f.name,) in set(mains["factors"])]
    if not factors:
        return None
    across = 6 if len(factors) > 9 else 2 if len(factors) == 4 else min(3, len(factors))
    count = -(-len(factors) // across)
    width = WIDE if across == 6 else NARROW
    figure, axes = canvas.panels(
        count,
        width=width,
        height=2.6 / min(count, 2),
        top=0.65 if across == 6 else 0.55,
        bottom=0.38,
    )
    for position, factor in enumerate(factors):
        panel, x = axes[position // across], position % across + np.array([0.25, 0.75])
        own = mains.loc[[names == (factor.name,) for names in mains["factors"]]]
        for row in own.itertuples():
            style = canvas.look(analysis.groups.index(row.group))
            y = analysis.means([factor.name], response, row.group).iloc[:, -1].to_numpy()
            half = row.threshold / 2
            panel.vlines(x, y - half, y + half, color=style["color"], lw=0.8)
            panel.plot(x, y, mfc=style["color"] if row.verdict == "finding" else "white", **style)
        place = panel.get_xaxis_transform()
        title = canvas.wrap(plot_label(analysis.spec, own["label"].iloc[0]), 20)
        panel.text(x.mean(), 1.03, title, transform=place, ha="center", va="bottom", size=SMALL)
        for spot, value in zip(x, factor.levels, strict=True):
            text = canvas.wrap(level(value), 10)
            panel.text(spot, -0.04, text, transform=place, ha="center", va="top", size=SMALL)
        if position % across:
            panel.axvline(position % across, color=RULE, lw=0.8)
    limits = np.array([panel.get_ylim() for panel in axes])
    for panel in axes:
        panel.set(xlim=(0, across), ylim=(limits.min(), limits.max()), xticks=[])
        panel.set_ylabel(canvas.wrap(response_label(analysis.spec, response) + within(group), 22))
    canvas.group_legend(figure, analysis.groups)
    return figure


def interactions(analysis: Analysis, response: str, group: str = "") -> Figure | None:
    """The largest two-factor interactions, each under its whole chain."""
    effects = rows_of(analysis.effects, response, group)
    pairs = by_size(effects[(effects["kind"] == "effect") & (effects["order"] == 2)])
    every = (
        (row, analysis.means(row.factors, response, group))
        for row in pairs.head(MOST_INTERACTIONS).itertuples()
    )
    chosen = [(row, means) for row, means in every if len(means)]
    if not chosen:
        return None
    titles = [spelled_label(analysis.spec, row.label) for row, _ in chosen]
    figure, axes = canvas.panels(
        len(chosen), columns=min(2, len(chosen)), height=1.3, top=0.5, bottom=0.55, gap=0.25
    )
    values = np.array([means.iloc[:, -1] for _, means in chosen])
    span = np.ptp(values) or 1
    for index, (panel, (row, means)) in enumerate(zip(axes, chosen, strict=True)):
        first, second = row.factors
        name = second if len(second) <= 18 else f"…{second[-17:]}"
        for side in (0, 1):
            y = values[index, side::2]
            panel.plot([0, 1], y, ls=("--", "-")[side], marker="os"[side], color=(QUIET, INK)[side])
            panel.text(
                0.04,
                0.86 + 0.11 * side,
                f"{'●■'[side]} {name} = {level(means.iloc[side, 1])}",
                transform=panel.transAxes,
                va="top",
                size=7,
                color=("#6b7580", INK)[side],
            )
        panel.set(xlim=(-0.2, 1.2), ylim=(values.min() - 0.1 * span, values.max() + 0.5 * span))
        panel.set_xticks([0, 1], [canvas.wrap(level(means.iloc[i, 0]), 14) for i in (0, 2)])
        panel.set_xlabel(first, size=SMALL)
        panel.xaxis.set_label_coords(0.5, -0.17)
        shade = COLOURS[0] if row.verdict == "finding" else INK
        panel.set_title(titles[index], size=SMALL, color=shade, pad=3)
        if index % 2:
            panel.set_yticks([])
        else:
            label = response_label(analysis.spec, response) + within(group)
            panel.set_ylabel(canvas.wrap(label, 20))
    return figure


def cube(analysis: Analysis, response: str, group: str = "") -> Figure | None:
    """The three largest factors whose eight corners have all been run."""
    chosen = _cube_factors(analysis, by_size(rows_of(analysis.effects, response, group)))
    if not chosen or (means := analysis.means(chosen, response, group)).empty:
        return None
    figure, (panel,) = canvas.panels(height=3.1, left=0.1, top=0.3, bottom=0.05)
    corners = np.array(list(product((0, 1), repeat=3)))
    spots = corners @ np.array([[1, 0], [0, 1], [0.45, 0.36]])
    for i, j in combinations(range(8), 2):
        if np.abs(corners[i] - corners[j]).sum() == 1:
            panel.plot(*spots[[i, j]].T, color=QUIET, lw=0.9, ls=":" if 1 in (i, j) else "-")
    values = means.iloc[:, -1].to_numpy()
    decimals = places(np.ptp(values), 3)
    for (x, y), value in zip(spots, values, strict=True):
        share = (value - values.min()) / (np.ptp(values) or 1)
        face = 1 - share * np.array([0.45, 0.25, 0.08])
        box = {"boxstyle": "round,pad=0.35", "fc": face, "ec": QUIET, "lw": 0.6}
        panel.text(x, y, number(value, decimals), ha="center", va="center", bbox=box)
    edges = ((0.5, -0.13, 0), (-0.2, 0.5, 90), (1.34, 0.07, 36))
    for name, (x, y, angle) in zip(chosen, edges, strict=True):
        span = f"{name}\n{level(means[name].iloc[0])} → {level(means[name].iloc[-1])}"
        panel.text(
            x, y, span, rotation=angle, ha="center", va="center", size=SMALL, linespacing=1.5
        )
    panel.set(xlim=(-0.35, 1.7), ylim=(-0.27, 1.47), xticks=[], yticks=[])
    panel.set_axis_off()
    panel.set_title(f"Mean {response_label(analysis.spec, response)}{within(group)}")
    return figure


def _cube_factors(analysis: Analysis, effects: pd.DataFrame) -> list[str]:
    if analysis.design is None:
        return []
    names = factor_names(analysis.spec)
    corners = analysis.design.points[~analysis.design.is_centre]
    ranked = [names.index(factors[0]) for factors in effects[is_main(effects)]["factors"]]
    for triple in combinations(ranked, 3):
        if len(np.unique(corners[:, triple], axis=0)) == 8:
            return [names[index] for index in triple]
    return []


def curves(analysis: Analysis, response: str, group: str = "") -> Figure | None:
    """For a list of runs: each factor that changes alone, with all others at the reference.

    If none does, as under a fixed sum, the runs lie along a factor that fixes the others.
    """
    rows = rows_of(analysis.levels, response, group or None)
    alone = {
        factor: rows.loc[[set(changed) <= {factor.name} for changed in rows["changed"]]]
        for factor in analysis.spec.factors
    }
    alone = {factor: own for factor, own in alone.items() if own["term"].nunique() > 1}
    tied = []
    if not alone:
        settings = pd.DataFrame(list(rows.drop_duplicates("term")["setting"]))
        path = (
            f for f in analysis.spec.factors if len(settings) > 1 and settings[f.name].is_unique
        )
        alone = dict.fromkeys(islice(path, 1), rows)
        tied = [factor.name for factor in analysis.spec.factors if factor not in alone][:2]
    if not alone:
        return None
    across = min(3, len(alone))
    width, bottom = WIDE if across > 1 else NARROW, 0.48 + 0.13 * len(tied)
    figure, axes = canvas.panels(len(alone), columns=across, width=width, bottom=bottom)
    for panel, (factor, own) in zip(axes, alone.items(), strict=True):
        own = own.assign(x=pd.Series([s[factor.name] for s in own["setting"]], own.index, object))
        used = [value for value in factor.levels if value in set(own["x"])]
        numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in used)
        spots = np.array(used if numeric else range(len(used)), dtype=float)
        if numeric and not tied and spots.min() > 0 and spots.max() >= 8 * spots.min():
            spots = np.log(spots)
        own = own.assign(x=[spots[used.index(value)] for value in own["x"]]).sort_values("x")
        for name, line in own.groupby("group", sort=False):
            style = canvas.look(analysis.groups.index(name))
            panel.vlines(line["x"], line["low"], line["high"], color=style["color"], lw=0.9)
            panel.plot(line["x"], line["mean"], ls="-" if numeric else "", **style)
        names, at = [factor.name, *tied], {each[factor.name]: each for each in own["setting"]}
        ticks = ["\n".join(canvas.wrap(level(at[x][name]), 10) for name in names) for x in used]
        panel.set_xticks(spots, ticks)
        panel.set(xlabel=" above ".join(names), ylabel=response_label(analysis.spec, response))
        panel.margins(x=0.06 if numeric else 0.25)
        panel.grid(axis="y")
    canvas.equal_spans(axes)
    canvas.group_legend(figure, analysis.groups)
    return figure
