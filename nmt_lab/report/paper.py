"""The paper's folder with what this app adds: its sections, and the methods of its models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from multirun_designs import Analysis, Spec, load
from multirun_designs.app import App, Source, Study, under_its_defaults, write_paper
from nmt_lab.report import methods
from nmt_lab.report.joined import joined
from nmt_lab.report.runs import LABELS, finished_runs
from nmt_lab.report.sections import Sections
from nmt_lab.report.study import asks_for_claims

LOCAL = ("logger.", "data.cache", "data.url")
COMMAND = ("python", "-m", "nmt_lab", "paper")


@dataclass(frozen=True, kw_only=True)
class Asked:
    response: str | None
    margin: float | None
    claims: bool

    @property
    def words(self) -> list[str]:
        options = {"response": self.response, "margin": self.margin}
        given = [f"--{name}={value}" for name, value in options.items() if value is not None]
        return [*given, "--claims"] if self.claims else given


def of_study(folder: Path, out: Path, asked: Asked, app: App) -> str:
    study = under_its_defaults(Study.open(folder), app)
    table, spec = load(folder)
    if asked.response:
        others = [response.name for response in spec.responses if response.name in table]
        table, spec = load(folder, response=[asked.response, *others])
    spec = replace(
        spec, labels=LABELS, margin=spec.margin if asked.margin is None else asked.margin
    )
    sections = Sections(table, spec, folder, claims=asked.claims or asks_for_claims(study))
    return _write(out, table, spec, sections, study, [*COMMAND, "study", *asked.words])


def of_tables(paths: Sequence[Path], out: Path, asked: Asked) -> str:
    table, spec, sections = joined(paths, out, asked.response, asked.margin, claims=asked.claims)
    words = [*COMMAND, *map(str, paths), *asked.words]
    return _write(out, table, spec, sections, None, words)


def _write(
    out: Path,
    table: pd.DataFrame,
    spec: Spec,
    sections: Sections,
    study: Study | None,
    command: Sequence[str],
) -> str:
    def told(analysis: Analysis) -> list[str]:
        runs = finished_runs(study.folder if study else out, table, analysis)
        return methods.paragraphs(table, runs, study)

    source = Source(command=command, study=study, local=LOCAL, sections=sections, methods=told)
    return write_paper(out, table, spec, source)
