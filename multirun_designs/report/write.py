"""From a table to the whole report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from multirun_designs.analysis import Analysis, analyze
from multirun_designs.report.content import Section
from multirun_designs.report.listings import flat_effects
from multirun_designs.safe_csv import with_notes, write_csv
from multirun_designs.spec import Response, Spec
from multirun_designs.tables.load import load_study

Sections = Callable[[Analysis], Sequence[Section]]


def write_report(
    folder: str | Path, table: pd.DataFrame, spec: Spec, sections: Sections | None = None
) -> Analysis:
    """Write effects.csv, report.html, figures/ and tables/. `sections` adds an app's own."""
    # matplotlib and Jinja load only now: printing a summary should not wait for them.
    from multirun_designs.report import canvas, method, page
    from multirun_designs.report import sections as standard

    folder = Path(folder)
    analysis = analyze(table, spec if spec.responses else _awaiting_results(spec))
    write_csv(folder / "effects.csv", with_notes(flat_effects(analysis), spec.notes))
    with canvas.styled():
        own = sections(analysis) if sections else []
        parts = [section for section in own if section.first]
        if len(analysis.effects):
            parts += standard.primary(analysis)
        parts += [section for section in own if not section.first]
        if len(analysis.effects):
            parts += [standard.costs(analysis), standard.exploratory(analysis)]
        parts += [standard.runs(table), method.method(analysis)]
        page.write_page(folder, analysis, len(table), parts)
    return analysis


def _awaiting_results(spec: Spec) -> Spec:
    """Until a run has finished, nothing says what an app returns."""
    return replace(spec, responses=(Response(name="result", goal="none"),))


def report_study(folder: str | Path, sections: Sections | None = None) -> Analysis:
    """Write the report of a study, into its folder."""
    return write_report(folder, *load_study(Path(folder)), sections)
