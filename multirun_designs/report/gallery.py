"""The standard plots by name, with their captions: for the page, and one by one for a notebook."""

from collections.abc import Callable, Iterator
from typing import Any

from matplotlib.figure import Figure

from multirun_designs.analysis import Analysis
from multirun_designs.analysis.regression.result import Regression
from multirun_designs.errors import UserError
from multirun_designs.report import canvas, effect_plots, mean_plots, run_plots
from multirun_designs.report.content import Plot
from multirun_designs.report.naming import among, letter_key, rows_of
from multirun_designs.report.regression import plots as surface_plots

Draw = Callable[[Any, str, str], Figure | None]
MOST_GROUPS_PLOTTED_APART = 6

_PLOTS: dict[str, Draw] = {
    "effects": effect_plots.effects,
    "pareto": effect_plots.pareto,
    "half-normal": effect_plots.half_normal,
    "main-effects": mean_plots.main_effects,
    "interactions": mean_plots.interactions,
    "cube": mean_plots.cube,
    "curves": mean_plots.curves,
    "contours": surface_plots.contours,
    "residuals": run_plots.residuals,
    "front": lambda analysis, _, group: run_plots.front(analysis, group),
}
_APART = ("contours", "pareto", "half-normal", "interactions", "cube")
_CAPTIONS = {
    "effects": "Effects with their intervals: thick for pointwise, thin for simultaneous. "
    "A filled point is a finding; a shaded band is the margin for negligible effects.",
    "pareto": "Pareto chart of the largest effects{}. A bar past its orange mark is a finding.",
    "half-normal": "Half-normal plot{}. Noise falls along the line, and real effects to its right.",
    "main-effects": "The mean at each level of each factor. Bars that do not overlap "
    "mark a finding.",
    "interactions": "The largest two-factor interactions{}; a blue title marks a finding. Lines "
    "that are not parallel may be due to any member of the chain in the title.",
    "cube": "Cube plot{}: the mean at each corner of the largest factors that were fully crossed.",
    "curves": "The mean at each level, with its interval, where that factor changes alone or "
    "fixes the others.",
    "contours": "Contours of the fitted surface{}, with any other factor at its best. Darker is "
    "better. The dashed line bounds the settings that may be the true optimum.",
    "residuals": "Residuals of the model: with two levels, the one that holds only the findings. "
    "Look for a funnel, a bend or a lone point.",
}
_BEYOND_TWO_LEVELS: dict[str, tuple[Draw, str]] = {
    "curves": (
        surface_plots.curves,
        "Along each factor, the mean at each level or, for a surface, a cut through its best "
        "setting. Intervals are pointwise, for the noise between runs.",
    ),
    "interactions": (
        surface_plots.interactions,
        "The fitted means of combinations{}. Lines that are not parallel show an interaction.",
    ),
}


def _draw(analysis: Analysis, kind: str, response: str, group: str) -> Figure | None:
    """None where the runs do not allow that plot."""
    apart = kind in _APART
    rows = rows_of(analysis.effects, response, group if apart or group else None)
    if kind == "front":
        possible = response == analysis.primary
    elif isinstance(analysis, Regression):
        if kind in _BEYOND_TWO_LEVELS:
            return _BEYOND_TWO_LEVELS[kind][0](analysis, response, group)
        possible = kind in ("effects", "contours", "residuals") and not rows.empty
    elif analysis.kind == "list":
        possible = kind in ("effects", "curves", "residuals") and not rows.empty
    else:
        possible = kind not in ("curves", "contours") and (rows["kind"] == "effect").any()
    return _PLOTS[kind](analysis, response, group) if possible else None


def plots(analysis: Analysis, *kinds: str) -> Iterator[Plot]:
    for kind in kinds:
        for group in analysis.groups[:MOST_GROUPS_PLOTTED_APART] if kind in _APART else [""]:
            if figure := _draw(analysis, kind, analysis.primary, group):
                where = among(analysis, group)
                caption = _CAPTIONS[kind].format(where)
                if kind in _BEYOND_TWO_LEVELS and isinstance(analysis, Regression):
                    caption = _BEYOND_TWO_LEVELS[kind][1].format(where)
                if kind == "pareto" and len(rows_of(analysis.lenth, analysis.primary, group)):
                    caption += " Dark lines are Lenth's limits from Student's t, as in Minitab."
                yield Plot(f"{kind} {group}" if where else kind, caption, figure)


def plot(analysis: Analysis, kind: str, *, response: str = "", group: str = "") -> Figure | None:
    """One of the report's plots, or None if the runs do not allow it.

    `kind` is effects, pareto, half-normal, main-effects, interactions, cube, curves, contours,
    residuals or front. Without a `group`, a plot shows all groups if it can, else the first.
    """
    responses = [known.name for known in analysis.spec.responses]
    for value, known in ((kind, _PLOTS), (response, responses), (group, analysis.groups)):
        if value not in known and (value or known is _PLOTS):
            raise UserError(f"{value!r} is none of: {', '.join(known)}.")
    group = group or (analysis.groups[0] if kind in _APART else "")
    with canvas.styled():
        figure = _draw(analysis, kind, response or analysis.primary, group)
        if figure:
            key = letter_key(analysis.spec, canvas.texts(figure))
            key = run_plots.number_key(analysis) if kind == "front" else key
            canvas.add_footer(figure, [key, *analysis.spec.notes])
    return figure
