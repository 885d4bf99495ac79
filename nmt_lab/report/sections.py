"""The sections that translation adds to the page. Each is empty where it does not apply."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from multirun_designs import Analysis, Spec, analyze
from multirun_designs.app import Section
from nmt_lab.papers import table3
from nmt_lab.papers.claims import section as claims_section
from nmt_lab.papers.claims.verdicts import Runs, verdicts
from nmt_lab.report import attention, budget, learning, longer, split
from nmt_lab.report.runs import failed_runs, finished_runs
from nmt_lab.study.corpora import SYNTHETIC


class Sections:
    def __init__(
        self,
        table: pd.DataFrame,
        spec: Spec,
        folder: Path,
        *,
        claims: bool,
        splits: Runs | None = None,
    ) -> None:
        """`folder` may hold runs/. `splits` are runs at a fixed d_k + d_v, beside the design's."""
        self._table, self._folder, self._splits = table, folder, splits
        self._verdicts = verdicts(table, spec, splits) if claims else None
        self._caveat = SYNTHETIC if SYNTHETIC in spec.notes else ""

    def __call__(self, analysis: Analysis) -> list[Section]:
        table, splits = self._table, self._splits
        runs = finished_runs(self._folder, table, analysis)
        sections = [
            table3.beside_published(analysis, table),
            split.key_value_split(
                *((analyze(*splits), splits[0]) if splits else (analysis, table))
            ),
            longer.against_budget(analysis, table),
            attention.key_and_value(analysis),
            learning.overfitting(analysis),
            learning.curves(analysis, runs + failed_runs(self._folder, table, analysis.spec)),
            learning.samples(analysis, runs),
            budget.size_and_budget(analysis, table, runs),
        ]
        if self._verdicts is None:
            return sections
        return [
            replace(claims_section.section(self._verdicts, self._caveat), first=True),
            *sections,
        ]

    def summary(self) -> str:
        return (
            "" if self._verdicts is None else claims_section.summary(self._verdicts, self._caveat)
        )
