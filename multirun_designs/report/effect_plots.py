"""Plots of estimated effects: intervals, Pareto, half-normal, and all responses at a glance."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multirun_designs.analysis import Analysis
from multirun_designs.report import canvas
from multirun_designs.report.canvas import COLOURS, INK, NARROW, QUIET, RULE, SMALL, WIDE
from multirun_designs.report.naming import (
    by_size,
    is_main,
    plot_label,
    response_label,
    rows_of,
    spelled_label,
    within,
)
from multirun_designs.report.numbers import number, places

MOST_BARS = 20
MOST_LABELLED_POINTS = 8
ROW = 0.2


def notable(analysis: Analysis, responses: Sequence[str]) -> pd.DataFrame:
    """Main effects, named contrasts, and whatever else is a finding for one of `responses`."""
    effects = analysis.effects[analysis.effects["response"].isin(responses)]
    always = is_main(effects) | (effects["kind"] == "contrast")
    found = by_size(effects[(effects["verdict"] == "finding") & ~always])
    return effects[always | effects["term"].isin(found["term"].unique()[:MOST_BARS])]


def intervals(analysis: Analysis, panels: Mapping[str, pd.DataFrame]) -> Figure:
    """Rows of `effects`, a panel for each axis title. Side by side, panels share their scale."""
    labels = list(dict.fromkeys(label for rows in panels.values() for label in rows["label"]))
    groups = analysis.groups
    step = 0.2 + 0.07 * len(groups)
    texts = [spelled_label(analysis.spec, label) for label in labels]
    figure, axes = _by_label(texts, step, len(panels), top=0.15 + 0.2 * (len(groups) > 1))
    for panel, (title, rows) in zip(axes, panels.items(), strict=True):
        if len(rows) and (margin := analysis.spec.margin_of(rows["response"].iloc[0])):
            panel.axvspan(-margin, margin, color="#eef1f4", lw=0)
        panel.axvline(0, color=QUIET, lw=0.8)
        for index, group in enumerate(groups):
            own, style = rows[rows["group"] == group], canvas.look(index)
            shift = 0.7 * (index - (len(groups) - 1) / 2) / len(groups)
            y = np.array([labels.index(label) + shift for label in own["label"]])
            panel.hlines(y, own["sim_low"], own["sim_high"], color=style["color"], lw=0.8)
            panel.hlines(y, own["low"], own["high"], color=style["color"], lw=2.2)
            found = (own["verdict"] == "finding").to_numpy()
            for chosen, face in ((found, style["color"]), (~found, "white")):
                panel.plot(own["effect"][chosen], y[chosen], ls="", mfc=face, **style)
        panel.set_xlabel(title)
    limits = np.array([panel.get_xlim() for panel in axes])
    for panel in axes:
        panel.set_xlim(limits.min(), limits.max())
    canvas.group_legend(figure, groups)
    return figure


def effects(analysis: Analysis, response: str, group: str = "") -> Figure | None:
    rows = notable(analysis, [response])
    rows = rows[rows["group"] == group] if group else rows
    if rows.empty:
        return None
    what = "Effect on" if analysis.kind != "list" else "Difference in"
    return intervals(analysis, {f"{what} {response_label(analysis.spec, response)}": rows})


def pareto(analysis: Analysis, response: str, group: str = "") -> Figure:
    rows = _contrasts(analysis, response, group).head(MOST_BARS)
    figure, (panel,) = _by_label(_short(analysis, rows["label"]), ROW, top=0.55)
    y, sizes = np.arange(len(rows)), rows["effect"].abs().to_numpy()
    found = (rows["verdict"] == "finding").to_numpy()
    for chosen, shade in ((found, COLOURS[0]), (~found, "#b9c2cb")):
        panel.hlines(y[chosen], 0, sizes[chosen], color=shade, lw=9)
    limits = {
        "threshold of a finding": (rows["threshold"], COLOURS[1], "-"),
    }
    for lenth in rows_of(analysis.lenth, response, group).itertuples():
        limits["Lenth SME (t)"] = (np.full(len(y), lenth.sme), INK, "--")
        limits["Lenth ME (t)"] = (np.full(len(y), lenth.me), INK, ":")
    lines, names = [], []
    edges = np.column_stack([y - 0.5, y + 0.5, np.full(len(y), np.nan)]).ravel()
    for name, (widths, shade, dashes) in limits.items():
        if np.isfinite(widths).any():
            lines += panel.plot(np.repeat(widths, 3), edges, color=shade, ls=dashes, lw=1)
            shared = np.ptp(widths) <= 1e-9 * np.max(widths)
            names.append(f"{name}: {number(np.max(widths))}" if shared else name)
    canvas.legend(figure, lines, names, columns=2)
    panel.set_xlim(left=0)
    panel.set_xlabel(f"Size of effect on {response_label(analysis.spec, response)}{within(group)}")
    return figure


def half_normal(analysis: Analysis, response: str, group: str = "") -> Figure:
    rows = _contrasts(analysis, response, group)[::-1]
    figure, (panel,) = canvas.panels(height=3.0, top=0.25)
    sizes, total = rows["effect"].abs().to_numpy(), len(rows)
    scores = np.array([NormalDist().inv_cdf(0.5 + (i + 0.5) / total / 2) for i in range(total)])
    top, right = 1.1 * scores[-1], 1.08 * sizes[-1] or 1
    if rows["se"].notna().any():
        panel.plot([0, top * rows["se"].median()], [0, top], color=QUIET, lw=1)
    found = (rows["verdict"] == "finding").to_numpy()
    for chosen, face in ((found, COLOURS[0]), (~found, "white")):
        panel.plot(sizes[chosen], scores[chosen], "o", color=COLOURS[0], mfc=face)
    for index in range(total)[-min(MOST_LABELLED_POINTS, max(3, found.sum())) :]:
        flip = sizes[index] > right / 2
        panel.annotate(
            canvas.wrap(plot_label(analysis.spec, rows["label"].iloc[index]), 32),
            (sizes[index], scores[index]),
            (-6 if flip else 6, 0),
            textcoords="offset points",
            ha="right" if flip else "left",
            va="center",
            size=SMALL,
        )
    panel.set(xlim=(-0.02 * right, right), ylim=(0, top), ylabel="Half-normal score")
    panel.set_xlabel(f"Size of effect on {response_label(analysis.spec, response)}{within(group)}")
    return figure


def overview(analysis: Analysis, responses: Sequence[str], group: str = "") -> Figure | None:
    """Effects on many responses in one grid of numbers, with findings shaded by their sign."""
    rows = notable(analysis, responses)
    rows = rows[rows["group"] == group]
    if rows.empty:
        return None
    labels = list(dict.fromkeys(rows["label"]))
    names = [canvas.wrap(response_label(analysis.spec, name), 11) for name in responses]
    width = WIDE if len(responses) > 3 else NARROW
    figure, (panel,) = _by_label(_short(analysis, labels), 0.24, width=width, top=0.55, bottom=0.05)
    shades = np.ones((len(labels), len(responses), 3))
    for x, response in enumerate(responses):
        own = rows_of(rows, response)
        decimals = places(own["effect"].abs().max(), 3)
        for row in own.itertuples():
            y, found = labels.index(row.label), row.verdict == "finding"
            if found:
                shades[y, x] = (0.80, 0.89, 0.96) if row.effect > 0 else (0.99, 0.87, 0.78)
            text = number(row.effect, decimals, signed=True) + ("*" if found else "")
            panel.text(x, y, text, ha="center", va="center", size=7, c=INK if found else "#6b7580")
    panel.pcolormesh(
        *(np.arange(n + 1) - 0.5 for n in shades.shape[1::-1]), shades, ec=RULE, lw=0.4
    )
    panel.set_xticks(range(len(responses)), names, size=7)
    panel.tick_params(length=0, labeltop=True, labelbottom=False)
    panel.spines[:].set_visible(False)
    panel.annotate(group, (-0.02, 1.03), xycoords="axes fraction", ha="right", weight="bold")
    return figure


def _contrasts(analysis: Analysis, response: str, group: str) -> pd.DataFrame:
    rows = rows_of(analysis.effects, response, group)
    return by_size(rows[rows["kind"] == "effect"])


def _short(analysis: Analysis, labels: Iterable[str]) -> list[str]:
    return [canvas.wrap(plot_label(analysis.spec, label), 30) for label in labels]


def _by_label(
    texts: Sequence[str], step: float, count: int = 1, **room: float
) -> tuple[Figure, list[Axes]]:
    """Panels with a row for each effect, the first on top."""
    step = max(step, 0.06 + 0.12 * max(text.count("\n") + 1 for text in texts))
    sizes = {"width": NARROW if count == 1 else WIDE, "left": canvas.text_width(texts) + 0.2} | room
    height = max(0.8, step * len(texts))
    figure, axes = canvas.panels(count, columns=count, height=height, gap=0.3, **sizes)
    for panel in axes:
        panel.set_ylim(len(texts) - 0.5, -0.5)
        panel.set_yticks([])
        panel.spines["left"].set_visible(False)
    canvas.row_labels(axes[0], texts)
    return figure, axes
