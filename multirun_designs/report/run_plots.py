"""Plots with a point for each run or setting: residuals, and quality against cost."""

from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from multirun_designs.analysis import Analysis
from multirun_designs.report import canvas
from multirun_designs.report.canvas import NARROW, QUIET, SMALL, WIDE
from multirun_designs.report.naming import response_label, rows_of, setting_text

MOST_NUMBERED = 8


def residuals(analysis: Analysis, response: str, group: str = "") -> Figure | None:
    rows = rows_of(analysis.residuals, response, group or None).dropna(subset="residual")
    if rows.empty or np.abs(rows["residual"]).max() <= 1e-9 * np.abs(rows["observed"]).max():
        return None
    figure, axes = canvas.panels(3, columns=3, width=WIDE, height=1.9, gap=0.25)
    rows = rows.sort_values("residual")
    scores = [NormalDist().inv_cdf((i + 0.625) / (len(rows) + 0.25)) for i in range(len(rows))]
    rows = rows.assign(score=scores, row=rows["row"] + 1)
    name = response_label(analysis.spec, response)
    titles = {"fitted": f"Fitted {name}", "score": "Normal score", "row": "Row of the table"}
    for panel, (column, title) in zip(axes, titles.items(), strict=True):
        slope = rows["residual"].std() if column == "score" else 0
        ends = np.array([rows[column].min(), rows[column].max()])
        panel.plot(ends, slope * ends, color=QUIET, lw=0.8)
        for label, own in rows.groupby("group", sort=False):
            style = canvas.look(analysis.groups.index(label))
            panel.plot(own[column], own["residual"], ls="", ms=3.5, mew=0, alpha=0.8, **style)
        reach = 1.15 * np.abs(rows["residual"]).max()
        panel.set(xlabel=title, ylim=(-reach, reach))
    axes[0].set_ylabel("Residual")
    for panel in axes[1:]:
        panel.set_yticks([])
    canvas.group_legend(figure, analysis.groups)
    return figure


def number_key(analysis: Analysis) -> str:
    return " ".join(f"{number}:\u00a0{text}." for text, number in _numbered(analysis).items())


def _numbered(analysis: Analysis) -> dict[str, int]:
    """The number by which `front` marks each setting, if they are few."""
    settings = sorted(set(map(setting_text, analysis.front["setting"])))
    return {text: n for n, text in enumerate(settings, 1)} if len(settings) <= MOST_NUMBERED else {}


def front(analysis: Analysis, group: str = "") -> Figure | None:
    rows = analysis.front[analysis.front["group"] == group] if group else analysis.front
    costs = list(dict.fromkeys(rows["cost"]))
    if not costs:
        return None
    across, numbers = 3 if len(costs) in (3, 5, 6) else min(2, len(costs)), _numbered(analysis)
    figure, axes = canvas.panels(
        len(costs), columns=across, width=WIDE if across > 1 else NARROW, height=2.0
    )
    for panel, cost in zip(axes, costs, strict=True):
        for label, own in rows[rows["cost"] == cost].groupby("group", sort=False):
            style = canvas.look(analysis.groups.index(label))
            best = own[own["on_front"].astype(bool)].sort_values("value")
            for beaten, rest in own[~own["on_front"].astype(bool)].groupby("beaten"):
                look = {"alpha": 0.3, "ms": 2.5} if beaten else {"mfc": "white"}
                panel.plot(rest["value"], rest["quality"], ls="", **style | look)
            steps = "steps-pre" if cost in analysis.spec.speeds else "steps-post"
            panel.plot(best["value"], best["quality"], drawstyle=steps, lw=1, **style)
            panel.vlines(best["value"], best["low"], best["high"], color=style["color"], lw=0.7)
            for row in own.itertuples() if numbers else ():
                mark, spot = str(numbers[setting_text(row.setting)]), (row.value, row.quality)
                panel.annotate(mark, spot, (4, 2), textcoords="offset points", size=SMALL)
        if panel.get_xlim()[1] >= 1e4:
            panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.set_xlabel(response_label(analysis.spec, cost))
        panel.set_ylabel(response_label(analysis.spec, analysis.primary))
    canvas.group_legend(figure, analysis.groups)
    return figure
