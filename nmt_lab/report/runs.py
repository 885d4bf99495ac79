"""The files of a study's finished runs. A run whose files are gone still counts in the analysis,
and is only left out of what needs them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from multirun_designs import Analysis
from nmt_lab.runs import RunFolder


@dataclass(frozen=True, eq=False)
class FinishedRun:
    files: RunFolder
    group: str
    row: dict[str, Any]
    """Of the results table."""


def finished_runs(folder: Path, table: pd.DataFrame, analysis: Analysis) -> list[FinishedRun]:
    """The runs behind the effects on the primary response."""
    used = analysis.residuals[analysis.residuals["response"] == analysis.primary]
    rows = table.to_dict("records")
    return [
        FinishedRun(RunFolder(folder / "runs" / str(run.run)), run.group, rows[run.row])
        for run in used.itertuples()
    ]
