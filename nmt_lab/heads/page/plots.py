"""The figures, each from one of the tables. Draw them inside `canvas.styled()`."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from multirun_designs.app import canvas
from nmt_lab.heads.maps import Maps
from nmt_lab.heads.names import ALL, KINDS, Head
from nmt_lab.heads.pruning import IMPORTANCE
from nmt_lab.heads.ranks import SIDES
from nmt_lab.heads.roles import MEASURES, SHARES
from nmt_lab.metrics import Metric

ROW = 0.17
"""Inches a head."""
NAMES = 1.05
"""Inches for the heads' names."""
TITLES = {ALL: "All heads"} | KINDS
MOST_LABELS = 24
CELL, LARGEST = 0.16, 60
"""Inches for a token of an attention map, and for a whole figure of them."""


def attention(maps: Maps, heads: Sequence[Head]) -> Figure:
    """The maps of some heads of one type, a row of them for each layer.

    They share one panel, since a panel each with its ticks would take many times as long to draw.
    """
    rows, columns = ([token.strip() for token in each] for each in maps.labels(heads[0].kind))
    layers = [list(own) for _, own in groupby(heads, lambda head: head.layer)]
    down, across = len(rows) + 2, len(columns) + 1  # cells, with the room between two maps
    tall, wide = down * len(layers), across * max(map(len, layers))
    cell = min(CELL, LARGEST / max(tall, wide))
    size = canvas.SMALL * cell / CELL
    left, bottom = (canvas.text_width(each, size) + 0.2 for each in (rows, columns))
    figure, (panel,) = canvas.panels(
        width=left + cell * wide + 0.15, height=cell * tall, left=left, top=0.1, bottom=bottom
    )
    label = partial(panel.text, size=size)
    for y, own in zip(range(2, tall + 2, down), layers, strict=True):
        for x, head in zip(range(0, wide, across), own, strict=False):
            extent = (x, x + len(columns), y + len(rows), y)
            shades: dict[str, Any] = {"cmap": "Blues", "vmin": 0, "vmax": 1, "aspect": "auto"}
            panel.imshow(maps.weights[head], extent=extent, interpolation="none", **shades)
            label(x, y - 0.3, str(head))
        for row, token in enumerate(rows):
            label(-0.3, y + row + 0.5, token, ha="right", va="center")
    for x, (column, token) in product(range(0, wide, across), enumerate(columns)):
        label(x + column + 0.5, tall + 0.3, token, ha="center", va="top", rotation=90)
    panel.set(xlim=(0, wide), ylim=(tall, 0))
    panel.set_axis_off()
    return figure


def roles(heads: pd.DataFrame, even: pd.DataFrame) -> Figure:
    even = even.assign(head=even["type"] + ", even")
    rows = pd.concat(part[part["type"] == kind] for kind in KINDS for part in (heads, even))
    figure, (panel,) = canvas.panels(height=ROW * len(rows), left=NAMES, top=0.8, bottom=0.1)
    values = rows[list(MEASURES)].to_numpy(float)
    shares = np.where([name in SHARES for name in MEASURES], values, np.nan)
    panel.pcolormesh(
        *(np.arange(n) for n in values.shape[::-1]), shares, cmap="Blues", vmin=0, vmax=1
    )
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            text = f"{100 * value:.0f}" if MEASURES[column] in SHARES else f"{value:.2f}"
            ink = "white" if shares[row, column] > 0.55 else canvas.INK
            panel.text(column, row, text, ha="center", va="center", size=canvas.SMALL, color=ink)
    labels = [{"end_mark": "EOS", "start_mark": "BOS"}.get(name, name) for name in MEASURES]
    panel.set_xticks(range(len(labels)), labels, rotation=50, ha="left", rotation_mode="anchor")
    panel.xaxis.tick_top()
    panel.spines[:].set_visible(False)
    _a_row_a_head(panel, rows)
    return figure


def similarity(pairs: pd.DataFrame, kind: str) -> Figure:
    pairs = pairs[pairs["type"] == kind]
    names = [name.removeprefix(f"{kind}.") for name in pairs["head"].unique()]
    figure, (panel,) = canvas.panels(height=2.6, left=0.9, bottom=0.55)
    places, values = np.arange(len(names)), pairs["similarity"].to_numpy().reshape(len(names), -1)
    mesh = panel.pcolormesh(places, places, values, cmap="Blues", vmin=0, vmax=1)
    every = slice(None, None, -(-len(names) // MOST_LABELS))
    panel.set_xticks(places[every], names[every], rotation=90)
    panel.set_yticks(places[every], names[every])
    panel.set(title=KINDS[kind], ylabel="layer.head", ylim=(len(names) - 0.5, -0.5), aspect=1)
    figure.colorbar(mesh, cax=panel.inset_axes((1.04, 0, 0.04, 1)))
    return figure


def ablation(table: pd.DataFrame, metric: Metric) -> Figure:
    figure, panels = canvas.panels(2, columns=2, height=ROW * len(table), left=NAMES, gap=0.25)
    places, colours = np.arange(len(table)), [_colour(kind) for kind in table["type"]]
    names = {"loss": "loss", metric.name: metric.label}
    for panel, (name, label) in zip(panels, names.items(), strict=True):
        panel.axvline(0, color=canvas.QUIET, lw=0.7)
        panel.hlines(places, table[f"{name}_low"], table[f"{name}_high"], colours, lw=1)
        panel.scatter(table[f"{name}_change"], places, s=14, c=colours)
        panel.set(xlabel=f"Change in {label}")
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        panel.grid(axis="x")
        _a_row_a_head(panel, table, labelled=panel is panels[0])
    return figure


def agreement(table: pd.DataFrame) -> Figure:
    figure, panels = canvas.panels(2, height=1.7)
    scores = {"raw_importance": "Raw importance", "importance": "Importance, normalised by layer"}
    for panel, (score, label) in zip(panels, scores.items(), strict=True):
        for kind, own in table.groupby("type"):
            panel.plot(own[score], own["loss_change"], ls="", **_look(str(kind)))
        panel.set(xlabel=label, ylabel="Change in loss when ablated")
        panel.grid()
    _legend(figure, list(table["type"].unique()))
    return figure


def pruning(curves: pd.DataFrame, limits: pd.DataFrame, scope: str, metric: Metric) -> Figure:
    score = f"test_{metric.name}"
    figure, (panel,) = canvas.panels(height=2.0, top=0.55)
    curves, limits = (table[table["type"] == scope] for table in (curves, limits))
    best, chosen = (table[table["order"] == IMPORTANCE] for table in (curves, limits))
    (line,) = panel.plot(best["share"], best[score], **_look(scope), ms=3.5, zorder=3)
    ring: dict[str, Any] = {"ls": "", "marker": "o", "ms": 10, "mfc": "none", "color": canvas.INK}
    (stop,) = panel.plot(chosen["share"], chosen[score], **ring, clip_on=False)
    drawn = curves[curves["order"] != IMPORTANCE].groupby("share")[score]
    shares = drawn.mean().index
    band = panel.fill_between(shares, drawn.min(), drawn.max(), color=canvas.RULE, lw=0)
    (mean,) = panel.plot(shares, drawn.mean(), color=canvas.QUIET, ls="--")
    panel.set(title=f"{TITLES[scope]} ({best['of'].iloc[0]})", ylim=(0, None))
    panel.set(xlabel="Share of these heads removed", ylabel=f"Test {metric.label}")
    panel.set_xticks(np.linspace(0, 1, 5))
    panel.xaxis.set_major_formatter(PercentFormatter(1, 0))
    panel.grid(axis="y", alpha=0.6)
    canvas.legend(figure, [line, (band, mean), stop], ["by importance", "at random", "chosen"])
    return figure


def ranks(table: pd.DataFrame) -> Figure:
    figure, panels = canvas.panels(2, columns=2, height=ROW * len(table), left=NAMES, gap=0.25)
    places, colours = np.arange(len(table)), [_colour(kind) for kind in table["type"]]
    for panel, side in zip(panels, SIDES, strict=True):
        panel.barh(places, table[f"{side}_dim"], 0.7, color=canvas.RULE)
        panel.barh(places, table[f"used_{side}_rank"], 0.7, color=colours)
        panel.set(xlabel=f"Effective {side} rank", xlim=(0, table[f"{side}_dim"].max()))
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        _a_row_a_head(panel, table, labelled=panel is panels[0])
    canvas.legend(figure, [Patch(color=canvas.RULE)], ["the head's size"])
    return figure


def cuts(table: pd.DataFrame) -> Figure:
    figure, panels = canvas.panels(2, height=1.7)
    for panel, side in zip(panels, SIDES, strict=True):
        for scope, own in table[table["cut"] == side].groupby("type"):
            panel.plot(own["rank"], own["loss_change"], **_look(str(scope)), ms=3.5)
        panel.set(
            xlabel=f"Matrix rank to which each head's {side}s are cut", ylabel="Change in loss"
        )
        panel.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 4, 8, 10]))
        panel.grid()
    _legend(figure, list(table["type"].unique()))
    return figure


def _a_row_a_head(panel: Axes, rows: pd.DataFrame, *, labelled: bool = True) -> None:
    panel.set(yticks=[], ylim=(len(rows) - 0.5, -0.5))
    kinds = rows["type"].to_numpy()
    for row in np.flatnonzero(kinds[1:] != kinds[:-1]):
        panel.axhline(row + 0.5, color=canvas.QUIET, lw=0.6)
    if labelled:
        canvas.row_labels(panel, list(rows["head"]))


def _look(scope: str) -> dict[str, Any]:
    return (
        {"color": canvas.INK, "marker": "^"} if scope == ALL else canvas.look([*KINDS].index(scope))
    )


def _colour(scope: str) -> str:
    return _look(scope)["color"]


def _legend(figure: Figure, scopes: list[str]) -> None:
    canvas.legend(figure, [Line2D([], [], **_look(scope)) for scope in scopes], scopes)
