"""An analysis as plain text. It needs no plotting library, so that `analyze` answers quickly."""

import textwrap
from collections.abc import Iterable

import pandas as pd

from multirun_designs.analysis import Analysis
from multirun_designs.console import printable, text_table
from multirun_designs.report.findings import Findings, Statement, findings
from multirun_designs.report.naming import confidence, is_main, response_label, rows_of, within
from multirun_designs.report.next_steps import advice, best_settings
from multirun_designs.report.numbers import level, number, places, shown

WIDTH = 100


def summary(analysis: Analysis, *, every_effect: bool = False) -> str:
    """Notes, main effects with their margins of error, findings, and what to run next."""
    parts = [_bullets(map(Statement, (*analysis.spec.notes, *analysis.notes)), "Note: ")]
    parts += [_effects(analysis, group, every_effect) for group in analysis.groups]
    parts.append(told(findings(analysis)))
    parts += [_bullets([best], "") for best in best_settings(analysis)]
    if steps := _bullets(advice(analysis)):
        parts.append(f"Next:\n{steps}")
    return printable("\n\n".join(filter(None, parts)))


def told(findings: Findings) -> str:
    return f"{_fill(findings.lead)}\n{_bullets([*findings.found, *findings.rest])}".strip()


def aligned(table: pd.DataFrame) -> str:
    columns = [(str(name), *shown(table[name])) for name in table]
    rows = list(zip(*([name, *cells] for name, cells, _ in columns), strict=True))
    return text_table(rows, right=[i for i, column in enumerate(columns) if column[2]], indent="  ")


def _effects(analysis: Analysis, group: str, every_effect: bool) -> str:
    rows = rows_of(analysis.effects, analysis.primary, group)
    rows = rows if every_effect else rows[is_main(rows)]
    if rows.empty:
        return ""
    spec = analysis.spec
    alone, together = rows["high"] - rows["effect"], rows["sim_high"] - rows["effect"]
    decimals = places(alone.min()) if alone.min() > 0 else places(rows["effect"].abs().max(), 3)
    moves = {f.name: f"{level(f.levels[0])} → {level(f.levels[-1])}" for f in spec.factors}
    columns = [
        ["Effect", *(number(value, decimals, signed=True) for value in rows["effect"])],
        ["Alone", *(_margin(value, decimals) for value in alone)],
        ["All at once", *(_margin(value, decimals) for value in together)],
        ["Verdict", *rows["verdict"]],
        ["Term", *(f"{r.label}  {_move(moves, r.term, r.kind)}" for r in rows.itertuples())],
    ]
    what = "Effects" if every_effect else "Main effects"
    what = f"{what} on" if analysis.kind == "factorial" else "Differences from the reference in"
    title = f"{what} {response_label(spec, analysis.primary)}{within(group)}"
    body = text_table(list(zip(*columns, strict=True)), right=range(3), indent="  ")
    return f"{title}, with {confidence(spec)} margins of error\n{body}"


def _move(moves: dict[str, str], term: str, kind: str) -> str:
    move = moves.get(term, "") if kind == "effect" else ""
    return f"({move})" if move not in ("", "-1 → 1") else ""


def _margin(value: float, decimals: int) -> str:
    return f"±{number(value, decimals)}" if pd.notna(value) else "n/a"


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
