"""An analysis as plain text. It needs no plotting library, so that `analyze` answers quickly."""

import textwrap
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import pandas as pd

from multirun_designs.analysis import Analysis
from multirun_designs.analysis.regression.result import Regression
from multirun_designs.console import printable, text_table
from multirun_designs.report.content import Findings, Statement
from multirun_designs.report.findings import findings
from multirun_designs.report.naming import (
    confidence,
    held_equal,
    is_main,
    response_label,
    rows_of,
    with_levels,
    within,
)
from multirun_designs.report.next_steps import advice, best_settings
from multirun_designs.report.numbers import number, off_zero, places, shown

WIDTH = 100


def summary(analysis: Analysis, *, every_effect: bool = False) -> str:
    """Notes, the findings in sentences, the main effects, and what to run next."""
    notes = _bullets(map(Statement, (*analysis.spec.notes, *analysis.notes)), "Note: ")
    parts = [_fill(held_equal(analysis.spec)), notes, told(findings(analysis))]
    parts += [_effects(analysis, group, every_effect) for group in analysis.groups]
    parts += [_bullets([best], "") for best in best_settings(analysis)]
    if steps := _bullets(advice(analysis)):
        parts.append(f"Next:\n{steps}")
    return printable("\n\n".join(filter(None, parts)))


def told(findings: Findings) -> str:
    lines = [_fill(findings.lead)]
    for topic, some in groupby([*findings.found, *findings.rest], lambda each: each.topic):
        lines += [f"{topic}:" if topic else "", _bullets(some)]
    return "\n".join(filter(None, lines))


def aligned(table: pd.DataFrame) -> str:
    columns = [(str(name), *shown(table[name])) for name in table]
    rows = list(zip(*([name, *cells] for name, cells, _ in columns), strict=True))
    return text_table(rows, right=[i for i, column in enumerate(columns) if column[2]], indent="  ")


def _effects(analysis: Analysis, group: str, every_effect: bool) -> str:
    rows = rows_of(analysis.effects, analysis.primary, group)
    rows = rows if every_effect else rows[is_main(rows) | (rows["kind"] == "contrast")]
    if rows.empty:
        return ""
    spec = analysis.spans(group) if isinstance(analysis, Regression) else analysis.spec
    narrowest = (rows["high"] - rows["effect"]).min()
    decimals = places(narrowest) if narrowest > 0 else places(rows["effect"].abs().max(), 3)

    def line(row: Any) -> list[str]:
        effect, *ends = (
            number(value, off_zero(decimals, [value]), signed=True)
            for value in (row.effect, row.low, row.high, row.sim_low, row.sim_high)
        )
        limits = [" to ".join(pair) if pair[0] else "n/a" for pair in (ends[:2], ends[2:])]
        sized = row.verdict == "finding" and row.size != "open"
        verdict = f"finding, {row.size}" if sized else row.verdict
        return [effect, *limits, verdict, with_levels(spec, row)]

    head = ["Effect", "Pointwise", "Simultaneous", "Verdict", "Term"]
    what = "Effects" if every_effect else "Main effects"
    what = f"{what} on" if analysis.kind != "list" else "Differences from the reference in"
    title = f"{what} {response_label(spec, analysis.primary)}{within(group)}"
    body = text_table([head, *map(line, rows.itertuples())], right=range(3), indent="  ")
    return f"{title}, with {confidence(spec)} intervals\n{body}"


def _fill(text: str, first: str = "") -> str:
    indent = " " * len(first)
    return textwrap.fill(
        text, WIDTH, initial_indent=first, subsequent_indent=indent, break_on_hyphens=False
    )


def _bullets(statements: Iterable[Statement], mark: str = "  - ") -> str:
    lines = []
    for statement in statements:
        lines.append(_fill(str(statement), mark))
        lines += [f"    {statement.command}"] if statement.command else []
    return "\n".join(lines)
