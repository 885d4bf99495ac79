"""From a table to the whole report."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd

from multirun_designs.analysis import Analysis, analyze
from multirun_designs.files import guarded, is_guarded
from multirun_designs.report.content import Section
from multirun_designs.report.listings import flat_effects
from multirun_designs.report.shareable import plain_table, shareable
from multirun_designs.safe_csv import with_notes, write_csv
from multirun_designs.spec import Response, Spec
from multirun_designs.study.study import Study, read_manifest
from multirun_designs.tables.load import load_study

Sections = Callable[[Analysis], Sequence[Section]]


def write_report(
    folder: str | Path,
    table: pd.DataFrame,
    spec: Spec,
    sections: Sections | None = None,
    *,
    force: bool = False,
) -> Analysis:
    """Write effects.csv, report.html, figures/ and tables/. `sections` adds an app's own.

    Outside a study, only `force` replaces a file that this did not write or that has been changed.
    """
    folder = Path(folder)
    places = folder, folder / "report.html", folder / "effects.csv"
    free = is_guarded(places[1]) or (folder / "study.json").exists()
    with nullcontext() if free else guarded("write_report", *places, force=force):
        analysis = analyze(table, spec if spec.responses else _awaiting_results(spec))
        shared, spec = shareable(table, analysis.spec)
        shown = replace(analysis, spec=spec) if shared is table else analyze(shared, spec)
        _write(folder, shared, shown, sections)
    return analysis


def _write(
    folder: Path, table: pd.DataFrame, analysis: Analysis, sections: Sections | None
) -> None:
    # matplotlib and Jinja load only now: printing a summary should not wait for them.
    from multirun_designs.report import canvas, method, page
    from multirun_designs.report.sections import results

    write_effects(folder, analysis)
    manifest = read_manifest(folder)
    with canvas.styled():
        own = sections(analysis) if sections else []
        parts = results(analysis, table, own, Study(folder, manifest) if manifest else None)
        page.write_page(folder, analysis, len(table), [*parts, method.method(analysis)])


def write_effects(folder: Path, analysis: Analysis) -> None:
    effects = plain_table(flat_effects(analysis))
    write_csv(folder / "effects.csv", with_notes(effects, analysis.spec.notes))


def _awaiting_results(spec: Spec) -> Spec:
    """Until a run has finished, nothing says what an app returns."""
    return replace(spec, responses=(Response(name="result", goal="none"),))


def report_study(folder: str | Path, sections: Sections | None = None) -> Analysis:
    """Write the report of a study, into its folder."""
    return write_report(folder, *load_study(Path(folder)), sections)
