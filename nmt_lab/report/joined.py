"""The report of saved tables, for which no run's folder is needed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from multirun_designs import Spec, UserError, summary, write_report
from nmt_lab.metrics import COSTS, SPEEDS
from nmt_lab.report.runs import LABELS
from nmt_lab.report.saved import RESPONSES, join, primary_of
from nmt_lab.report.sections import Sections


def report_tables(
    paths: Sequence[Path], out: Path, response: str | None, margin: float | None, *, claims: bool
) -> str:
    """Write the report into `out`, and return what to print."""
    table, spec, sections = joined(paths, out, response, margin, claims=claims)
    analysis = write_report(out, table, spec, sections)
    files = f"Tables: {out / 'effects.csv'} and {out / 'tables'}\nReport: {out / 'report.html'}"
    return "\n\n".join(filter(None, [summary(analysis), sections.summary(), files]))


def joined(
    paths: Sequence[Path], out: Path, response: str | None, margin: float | None, *, claims: bool
) -> tuple[pd.DataFrame, Spec, Sections]:
    design, splits = join(paths, replace(_rules(paths, response, margin), labels=LABELS))
    main = design or splits
    assert main is not None
    return *main, Sections(*main, out, claims=claims, splits=splits if design else None)


def _rules(paths: Sequence[Path], response: str | None, margin: float | None) -> Spec:
    """A table does not hold them, so they are a study's defaults unless they are given."""
    response = response or primary_of(paths[0])
    responses = sorted(RESPONSES, key=lambda each: each.name != response)
    if responses[0].name != response:
        names = ", ".join(each.name for each in responses)
        raise UserError(f"--response {response}: choose one of {names}.")
    return Spec(
        factors=(),
        responses=tuple(responses),
        groups=("pair",),
        replicate="seed",
        costs=tuple(COSTS),
        speeds=SPEEDS,
        margin=responses[0].margin if margin is None else margin,
        title=" + ".join(
            path.resolve().parent.name if path.name == "results.csv" else path.stem
            for path in paths
        ),
    )
