"""The paper's folder: the report's own figures and tables in LaTeX, with methods and commands.

It is made for anonymous review. So it holds no folder's name, no error's text and no section that
is marked as private. Each figure and table is a file of its own, to be `\\input`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from multirun_designs.analysis import Analysis, analyze
from multirun_designs.console import count
from multirun_designs.errors import UserError
from multirun_designs.files import replacing, write_text
from multirun_designs.report import canvas
from multirun_designs.report.content import Plot, Section, Table
from multirun_designs.report.findings import findings
from multirun_designs.report.latex import escape, latex_figure, with_macros
from multirun_designs.report.method import method
from multirun_designs.report.naming import letter_key
from multirun_designs.report.outputs import Outputs, filled
from multirun_designs.report.paper import methods, script
from multirun_designs.report.sections import results
from multirun_designs.report.shareable import plain, plain_table, shareable
from multirun_designs.report.write import Sections, write_effects
from multirun_designs.safe_csv import with_notes, write_csv
from multirun_designs.spec import Spec
from multirun_designs.study.study import Study
from multirun_designs.study.trials import trial_rows

TEMPLATE = Path(__file__).with_name("paper.tex")


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where the table came from, and what its app adds."""

    command: Sequence[str]
    """The words that write this folder, with `study` for a study's own."""
    study: Study | None = None
    local: tuple[str, ...] = ()
    """How the app's keys begin that say where it ran, and not what."""
    sections: Sections | None = None
    methods: Callable[[Analysis], Sequence[str]] | None = None


def write_paper(folder: Path, table: pd.DataFrame, spec: Spec, source: Source) -> str:
    """Call inside `guarded`. Returns what to print."""
    commands, caveats = script.script(table, spec, source.study, source.command, source.local)
    table, spec = shareable(table.drop(columns="cause", errors="ignore"), spec, relative=False)
    analysis = analyze(table, spec) if spec.responses and spec.factors else None
    if analysis is None or not (analysis.effects["response"] == analysis.primary).any():
        raise UserError("The finished runs give no effect yet, so there is nothing to publish.")
    paragraphs = methods.paragraphs(analysis, table, source.study)
    paragraphs += source.methods(analysis) if source.methods else []
    write_text(folder / "methods.tex", with_macros("\n\n".join(map(_paragraph, paragraphs)) + "\n"))
    with canvas.styled(for_print=True):
        own = source.sections(analysis) if source.sections else []
        design = [block for block in method(analysis).blocks if not isinstance(block, str)]
        design.append(methods.settings(source.study, source.local))
        sections = [_findings(analysis), *results(analysis, table, own, source.study)]
        sections.append(Section("Design", design))
        public = filled([section for section in sections if not section.private])
        with Outputs(folder, spec) as outputs:
            body = "\n".join(_section(outputs, section, spec) for section in public)
    write_text(
        folder / "paper.tex", TEMPLATE.read_text("utf-8").replace("%BODY\n", with_macros(body))
    )
    write_csv(folder / "results.csv", with_notes(plain_table(table), spec.notes))
    if source.study and source.study.manifest.tuning:
        tried = pd.DataFrame(trial_rows(source.study)).drop(columns="cause", errors="ignore")
        write_csv(folder / "tuning.csv", with_notes(plain_table(tried), spec.notes))
    write_effects(folder, analysis)
    write_text(folder / "reproduce.sh", commands)
    kinds = [type(block) for section in public for block in section.blocks]
    made = f"{count(kinds.count(Plot), 'figure')} and {count(kinds.count(Table), 'table')}"
    lines = [f"Note: {note}" for note in (*spec.notes, *analysis.notes, *caveats)]
    lines.append(f"Wrote methods.tex, reproduce.sh, {made} into {folder}.")
    return "\n".join([*lines, "To see them all, run `pdflatex paper` there."])


def _findings(analysis: Analysis) -> Section:
    told = findings(analysis)
    return Section("Findings", [told.lead, *map(str, told.found + told.rest)])


def _paragraph(text: str) -> str:
    return escape(plain(text))


def _section(outputs: Outputs, section: Section, spec: Spec) -> str:
    lines = [rf"\section{{{_paragraph(section.title)}}}"]
    for block in section.blocks:
        if isinstance(block, str):
            lines.append(f"{_paragraph(block)}\n")
        elif isinstance(block, Table):
            lines.append(rf"\input{{tables/{outputs.table(block).stem}.tex}}")
        else:
            lines.append(rf"\input{{figures/{_figure(outputs, block, spec)}.tex}}")
    return "\n".join([*lines, "\\clearpage\n"])


def _figure(outputs: Outputs, plot: Plot, spec: Spec) -> str:
    """The study's notes stay in the drawing, which may be used without its caption."""
    stem = outputs.claim("figures", plot.name, ".pdf", ".tex")
    footnote = "" if plot.footnote.removesuffix(".") in plot.caption else plot.footnote
    caption = [plot.caption, footnote, letter_key(spec, canvas.texts(plot.figure))]
    with replacing(outputs.folder / "figures" / f"{stem}.pdf") as scratch:
        scratch.write_bytes(canvas.printed(plot.figure, spec.notes))
    wide = plot.figure.get_figwidth() > canvas.COLUMN + 0.01
    latex = latex_figure(stem, plain(" ".join(filter(None, caption))), wide=wide)
    write_text(outputs.folder / "figures" / f"{stem}.tex", latex)
    return stem
