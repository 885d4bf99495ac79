"""A study's comparison dashboard in W&B: a saved workspace, and a report.

The panels choose their runs by group, so they follow a study that is still running. The effects
are ours, as W&B has no statistics: they stand there as text, and as the summary run's figures.
Saving again replaces the two views, but never one that somebody has edited in W&B.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

import wandb_workspaces.reports.v2 as wr
import wandb_workspaces.workspaces as ws

from multirun_designs import Analysis, analyze
from multirun_designs.app import (
    Study,
    confidence,
    digest,
    effect_plots,
    factor_names,
    findings,
    listings,
    read_json,
    response_label,
    without_folders,
    write_json,
    written_figures,
)
from nmt_lab.report.runs import labelled_study
from nmt_lab.runs import RunFolder
from nmt_lab.training.tracking import FACTORS, factor_key

TRAINING = {
    "train/loss": "Training loss",
    "train/lr": "Learning rate",
    "train/grad_norm": "Gradient norm",
    "train/tokens_per_second": "Target tokens a second",
}
FIGURES = ("effects", "main-effects", "contours", "curves")
MOST_RUNS = 100
"""Of a plot. W&B draws ten unless it is told."""


def save(study: Study, entity: str, project: str) -> list[str]:
    """Returns what to print."""
    dashboard, place = _Dashboard(study), {"entity": entity, "project": project}
    record = study.folder / "wandb" / "dashboard.json"
    stored, lines = read_json(record) or {}, []
    views: dict[str, tuple[Any, Callable[..., Any]]] = {
        "Workspace": (ws.Workspace, dashboard.workspace),
        "Report": (wr.Report, dashboard.report),
    }
    for name, (kind, fill) in views.items():
        key = f"{entity}/{project}/{name}"
        earlier = stored.get(key, {})
        view = _fetched(kind, earlier.get("url"))
        if view and digest(repr(view)) != earlier["digest"]:
            lines.append(f"The earlier {name.lower()} was edited in W&B, and stays: {view.url}")
            view = None
        view = view or kind(**place)
        fill(view)
        view.save()
        stored[key] = {"url": view.url, "digest": digest(repr(_fetched(kind, view.url)))}
        write_json(record, stored)
        lines.append(f"{name}: {view.url}")
    return lines


def _fetched(kind: Any, url: str | None) -> Any:
    """None for a view that was deleted, or that the library cannot read."""
    try:
        return kind.from_url(url) if url else None
    except Exception:  # of any sort
        return None


class _Dashboard:
    def __init__(self, study: Study) -> None:
        self._folder, self._group = study.folder, study.folder.resolve().name
        self._analysis = analysis = analyze(*labelled_study(study.folder))
        # W&B refuses symbols in a view's name, and puts a report's title into its address.
        self._title = " ".join(re.findall(r"[\w-]+", self._group))[:100] or "Study"
        runs = [RunFolder(run.folder) for run in study.runs()]
        self._curves = {name for run in runs for name in run.curves()}
        self._results = {name for run in runs for name in run.metrics().get("results", {})}
        responses = [response.name for response in analysis.spec.responses]
        logged = (name for name in responses if name in self._results)
        self._quality = next(logged, analysis.primary)
        """The primary response, unless that was computed after the runs had ended."""
        self._compared = [*factor_names(analysis.spec)]
        self._compared += analysis.spec.groups if len(analysis.groups) > 1 else ()

    def workspace(self, view: ws.Workspace) -> None:
        effects: list[Any] = [wr.MarkdownPanel(markdown=_effects_text(self._analysis))]
        view.name = self._title
        view.settings = ws.WorkspaceSettings(max_runs=MOST_RUNS)
        view.runset_settings = ws.RunsetSettings(filters=self._filter("train"))
        view.sections = [
            ws.Section(
                name=name,
                panels=panels,
                is_open=True,
                layout_settings=ws.SectionLayoutSettings(
                    columns=_across(panels), rows=-(-len(panels) // _across(panels))
                ),
            )
            for name, panels in ({"Effects": effects} | self._comparisons()).items()
        ]

    def report(self, view: wr.Report) -> None:
        def grid(job_type: str, panels: list[Any]) -> wr.PanelGrid:
            runs = wr.Runset(view.entity, view.project, job_type, filters=self._filter(job_type))
            across = _across(panels)
            for index, panel in enumerate(panels):
                row, column = divmod(index, across)
                panel.layout = wr.Layout(24 // across * column, 9 * row, 24 // across, 9)
            return wr.PanelGrid(runsets=[runs], panels=panels, hide_run_sets=True)

        analysis, told = self._analysis, findings(self._analysis)
        figures = [p.stem for p in written_figures(self._folder) if p.stem.startswith(FIGURES)]
        sentences = without_folders([*map(str, told.found + told.rest), *analysis.notes])
        blocks: list[Any] = [wr.H1("Findings"), wr.P(without_folders(told.lead))]
        blocks += [wr.UnorderedList(sentences)] if sentences else []
        blocks += [wr.H1("Effects"), wr.MarkdownBlock(_effects_text(analysis))]
        if figures:
            media = [wr.MediaBrowser(media_keys=[f"plots/{name}"]) for name in figures]
            blocks.append(grid("summary", media))
        for name, panels in self._comparisons().items():
            blocks += [wr.H1(name), grid("train", panels)]
        view.title, view.width, view.blocks = f"Effects in {self._title}", "fluid", blocks
        view.description = without_folders(" ".join(analysis.spec.notes))

    def _filter(self, job_type: str) -> str:
        """The library rewrites = and < also inside quotes, so the name is spelled in escapes."""
        group = "".join(f"\\U{ord(character):08x}" for character in self._group)
        return (
            f'Metric("Group") == "{group}" and Metric("JobType") == "{job_type}" '
            'and Metric("State") != "failed"'
        )

    def _comparisons(self) -> dict[str, list[Any]]:
        spec, quality = self._analysis.spec, self._quality
        label = response_label(spec, quality)
        levels = {name: wr.Config(f"{FACTORS}.{factor_key(name)}") for name in self._compared}
        axes = levels | {label: wr.SummaryMetric(quality)}
        columns = [wr.ParallelCoordinatesPlotColumn(axis, name) for name, axis in axes.items()]
        sections: dict[str, list[Any]] = {
            "Parallel coordinates": [wr.ParallelCoordinatesPlot(columns=columns)]
        }
        curves = (r.name for r in spec.responses if r.name in self._curves)
        for curve in dict.fromkeys([next(curves, "valid_loss"), "valid_loss"]):
            title = f"Curves of {response_label(spec, curve)}"
            sections[title] = [
                _line(f"By {name}", curve, groupby=level, groupby_rangefunc="minmax")
                for name, level in levels.items()
            ]
        sections["Quality against cost"] = [
            wr.ScatterPlot(title=f"{label} against {response_label(spec, cost)}", x=cost, y=quality)
            for cost in spec.costs
            if cost in self._results and cost != quality
        ]
        sections["Training"] = [_line(title, name) for name, title in TRAINING.items()]
        return {name: panels for name, panels in sections.items() if panels}


def _line(title: str, name: str, **grouping: Any) -> wr.LinePlot:
    return wr.LinePlot(
        title=title,
        y=[name],
        title_x="Updates",
        max_runs_to_show=MOST_RUNS,
        groupby_aggfunc="mean",
        **grouping,
    )


def _across(panels: list[Any]) -> int:
    return 2 if len(panels) == 4 else min(3, len(panels))


def _effects_text(analysis: Analysis) -> str:
    """In Markdown."""
    spec, rows = analysis.spec, effect_plots.notable(analysis, [analysis.primary])
    if rows.empty:
        return "The finished runs do not give an effect yet."
    table = listings.in_brief(analysis, rows).fillna("")
    caption = (
        f"Effects on {response_label(spec, analysis.primary)}, with simultaneous "
        f"{confidence(spec)} intervals; * marks a finding."
    )
    caption += " † Partly aliased." if table["Term"].str.endswith("†").any() else ""
    head, *body = (_row(cells) for cells in (table.columns, *table.to_numpy()))
    rule = "|" + " --- |" * len(table.columns)
    return "\n".join([_escaped(" ".join([caption, *spec.notes])), "", head, rule, *body])


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~#]", r"\\\g<0>", " ".join(without_folders(text).split()))
