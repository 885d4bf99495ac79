"""Contours and curves of a surface, and the means of levels and of their combinations."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.path import Path
from scipy import special

from multirun_designs.analysis.regression.result import Regression, Result
from multirun_designs.report import canvas
from multirun_designs.report.canvas import COLOURS, INK, NARROW, QUIET, SMALL, WIDE
from multirun_designs.report.naming import among, response_label
from multirun_designs.report.numbers import level

MOST_PANELS = 6
MOST_TICKS = 7
MESH = 81
SHADES = colormaps["Blues"](np.linspace(0.03, 0.62, 64))


def contours(analysis: Regression, response: str, group: str = "") -> Figure | None:
    """The pairs of curved factors that matter most, with the others at the best setting."""
    result = analysis.results.get((response, group or analysis.groups[0]))
    if result is None or result.region is None or not result.mapped:
        return None
    model = result.model
    weight = {
        index: sum(
            np.abs(model.coefficients[model.columns[t]]).sum() for t in model.terms if index in t
        )
        for index in result.region.curved
    }
    pairs = sorted(combinations(weight, 2), key=lambda pair: -weight[pair[0]] * weight[pair[1]])
    if not (pairs := sorted(pairs[:MOST_PANELS])):
        return None
    across = min(3, len(pairs))
    sizes = {"width": WIDE, "height": 2.1} if across > 1 else {"height": 3.2}
    figure, axes = canvas.panels(len(pairs), columns=across, top=0.55, **sizes)
    sense = (
        -1 if next(r.goal for r in analysis.spec.responses if r.name == response) == "min" else 1
    )
    for panel, pair in zip(axes, pairs, strict=True):
        _contour(panel, result, list(pair), sense)
    name = response_label(analysis.spec, response) + among(analysis, group or analysis.groups[0])
    figure.text(0.01, 1 - 0.12 / figure.get_figheight(), f"Predicted {name}", va="top")
    marks = {"run": Line2D([], [], ls="", marker="o", ms=3.5, color=INK)}
    if result.best:
        marks["best"] = Line2D([], [], ls="", marker="*", ms=9, color=COLOURS[1])
    if result.best and not np.isnan(result.best.apart) and not result.selected:
        marks["may be best"] = Line2D([], [], ls="--", color=COLOURS[1])
    figure.legend(
        marks.values(),
        marks,
        loc="upper right",
        ncols=3,
        borderaxespad=1.9 if across == 1 else 0.6,
        borderpad=0,
        columnspacing=1.2,
        bbox_to_anchor=(1.03, 1) if across == 1 else None,
    )
    return figure


def _contour(panel: Axes, result: Result, pair: list[int], sense: int) -> None:
    model, sample, best = result.model, result.model.sample, result.best
    assert result.region
    runs = sample.points[:, pair]
    x, y = np.meshgrid(*np.linspace(runs.min(axis=0), runs.max(axis=0), MESH).T)
    points = np.tile(result.held, (x.size, 1))
    points[:, pair] = np.column_stack([x.ravel(), y.ravel()])
    edge = Polygon(result.region.outline(pair), transform=panel.transData)
    # The mask keeps labels and shades to the region, and the clip makes its edge straight.
    outside = ~Path(edge.get_xy()).contains_points(points[:, pair], radius=0.1).reshape(x.shape)
    z = np.ma.array((model.at(points) @ model.coefficients).reshape(x.shape), mask=outside)
    if np.ptp(z) > sample.tiny:
        filled = panel.contourf(x, y, z, 9, cmap=ListedColormap(SHADES[::sense]))
        lines = panel.contour(filled, colors=INK, linewidths=0.4, linestyles="-", alpha=0.7)
        panel.clabel(lines, fontsize=6.5, inline_spacing=2)
    if best and not np.isnan(best.apart) and not result.selected:
        standing = np.ma.array(best.standing(model, points).reshape(x.shape), mask=outside)
        if standing.min() < 0:
            panel.contour(x, y, standing, [0], colors=COLOURS[1], linewidths=1.2, linestyles="--")
    for drawn in panel.collections:
        drawn.set_clip_path(edge)
    panel.plot(*runs.T, "o", ms=3.5, color=INK, mec="white", mew=0.5, clip_on=False, zorder=3)
    if best:
        star: dict[str, Any] = {
            "ms": 11,
            "color": COLOURS[1],
            "mec": "white",
            "mew": 0.5,
            "zorder": 4,
        }
        panel.plot(*best.point[pair], "*", clip_on=False, **star)
    for axis, index in zip((panel.xaxis, panel.yaxis), pair, strict=True):
        _ticks(axis, result, index)


def curves(analysis: Regression, response: str, group: str = "") -> Figure | None:
    """The response along each factor: an ANOVA's means, or a surface through its best setting."""
    results = {g: r for g, r in analysis.of(response).items() if group in ("", g)}
    fitted = [
        index
        for index in range(len(analysis.spec.factors))
        if any((index,) in result.model.terms for result in results.values())
    ]
    if not fitted:
        return None
    across = min(3, len(fitted)) if len(fitted) != 4 else 2
    width = WIDE if across > 2 else NARROW
    figure, axes = canvas.panels(len(fitted), columns=across, width=width, height=1.7, gap=0.25)
    for panel, index in zip(axes, fitted, strict=True):
        for name, result in results.items():
            if (index,) in result.model.terms:
                _curve(panel, analysis, result, index, analysis.groups.index(name))
                _ticks(panel.xaxis, result, index)
    _share_heights(axes, across, response_label(analysis.spec, response))
    canvas.group_legend(figure, analysis.groups)
    return figure


def _curve(panel: Axes, analysis: Regression, result: Result, index: int, number: int) -> None:
    model, sample, style = result.model, result.model.sample, canvas.look(number)
    x = _places(result, index)[0]
    if analysis.kind == "surface" and result.region and result.mapped:
        points = result.region.along(result.held, index)
        rows = model.at(points)
        spread = model.strata.spread(rows @ model.strata.solver, model.centred)
        mean, se, df = rows @ model.coefficients, np.sqrt(spread.variance), spread.df
        smooth = index in result.region.curved
        x = points[:, index] if sample.codings[index].numeric else x[points[:, index].astype(int)]
    else:
        mean, se, df = result.means([sample.names[index]]).iloc[:, 1:].to_numpy(float).T
        smooth = False
    half = special.stdtrit(df, 1 - analysis.spec.alpha / 2) * se
    if smooth:
        panel.fill_between(x, mean - half, mean + half, color=style["color"], alpha=0.15, lw=0)
        panel.plot(x, mean, color=style["color"])
    else:
        x = x + 0.03 * (number - (len(analysis.groups) - 1) / 2)
        panel.vlines(x, mean - half, mean + half, color=style["color"], lw=0.9)
        panel.plot(x, mean, ls="-" if sample.scales[index].numeric else "", **style)
    panel.margins(x=0.03 if smooth else 0.15)


def interactions(analysis: Regression, response: str, group: str = "") -> Figure | None:
    """The means of the combinations, for the fitted interactions with the smallest p."""
    group = group or analysis.groups[0]
    if (result := analysis.results.get((response, group))) is None:
        return None
    sample = result.model.sample
    curved = set(result.region.curved) if result.region else set()
    pairs = [t for t in result.model.terms if len(t) == len(set(t)) == 2 and not curved >= set(t)]
    tests = {row["source"]: np.nan_to_num(row["p"], nan=1) for row in result.anova}
    if not (pairs := sorted(pairs, key=lambda term: tests[sample.code(term)])[:3]):
        return None
    width = WIDE if len(pairs) > 1 else NARROW
    figure, axes = canvas.panels(
        len(pairs), columns=len(pairs), width=width, height=2, top=0.55, gap=0.25
    )
    for panel, pair in zip(axes, pairs, strict=True):
        second, first = sorted(
            pair, key=lambda i: (len(_places(result, i)[0]), sample.scales[i].numeric)
        )
        means = result.means([sample.names[second], sample.names[first]])["mean"].to_numpy()
        x, labels = _places(result, first)[0], _places(result, second)[1]
        lines = [
            panel.plot(x, line, **canvas.look(number))[0]
            for number, line in enumerate(means.reshape(len(labels), -1))
        ]
        panel.legend(
            lines,
            labels,
            title=sample.names[second],
            title_fontsize=SMALL,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=5,
            borderaxespad=0,
            columnspacing=1,
            alignment="left",
        )
        _ticks(panel.xaxis, result, first)
    _share_heights(
        axes, len(axes), response_label(analysis.spec, response) + among(analysis, group)
    )
    return figure


def _places(result: Result, index: int) -> tuple[np.ndarray, list[str]]:
    """Where the levels that ran stand on an axis, and their labels."""
    sample = result.model.sample
    scale, ran = sample.scales[index], {setting[index] for setting in sample.settings}
    values = [value for value in scale.levels if value in ran]
    return scale.coded(values), [canvas.wrap(level(value), 10) for value in values]


def _ticks(axis: Axis, result: Result, index: int) -> None:
    scale = result.model.sample.scales[index]
    places, labels = _places(result, index)
    if scale.numeric and len(places) > MOST_TICKS:
        values = sorted({float(scale.real(code)) for code in np.linspace(places[0], places[-1], 5)})
        places, labels = scale.coded(values).clip(*places[[0, -1]]), [f"{v:.4g}" for v in values]
    if scale.numeric:
        box = axis.axes.bbox
        inches = box.width / axis.axes.figure.dpi
        room = (canvas.text_width(labels) + 0.05) / inches * np.ptp(places)
        shown: list[float] = []
        for place in sorted(places, key=lambda place: abs(abs(place) - 1)):
            shown += [place] if all(abs(place - other) > room for other in shown) else []
        labels = [text if at in shown else "" for at, text in zip(places, labels, strict=True)]
    axis.set_ticks(places, labels)
    log = scale.scale == "log" and len(places) > 2
    axis.set_label_text(f"{scale.name} (log scale)" if log else scale.name)


def _share_heights(axes: list[Axes], across: int, name: str) -> None:
    limits = np.array([panel.get_ylim() for panel in axes])
    for position, panel in enumerate(axes):
        panel.set_ylim(limits.min(), limits.max())
        panel.grid(axis="y")
        if position % across:
            panel.tick_params(axis="y", labelleft=False, color=QUIET)
        else:
            panel.set_ylabel(canvas.wrap(name, 24))
