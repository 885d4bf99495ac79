"""Responses that the user computed elsewhere, joined to a study's table by `run`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from multirun_designs.errors import UserError
from multirun_designs.spec import Spec
from multirun_designs.tables.goals import response_named
from multirun_designs.tables.grid import read_grid
from multirun_designs.tables.numbers import is_missing, is_number


def join_responses(
    table: pd.DataFrame, spec: Spec, paths: Iterable[Path], decimal: str | None = None
) -> tuple[pd.DataFrame, Spec]:
    """Add each file's numeric columns as exploratory responses.

    A column that the table already has is passed over if it agrees, so the file may be a copy of
    `results.csv` with columns added.
    """
    for path in paths:
        if table.empty:
            break
        grid = read_grid(path, decimal=decimal)
        key = grid.column("run")
        runs, known = grid.text(key), table["run"].map(str)
        if runs.duplicated().any():
            raise UserError(f"{path} lists run {runs[runs.duplicated()].iloc[0]!r} twice.")
        if not runs.isin(known).all():
            raise UserError(
                f"{path} names run {runs[~runs.isin(known)].iloc[0]!r}, which the study lacks. "
                f"Its runs have names such as {known.iloc[0]!r}."
            )
        added = {}
        for name in grid.cells.columns.drop(key):
            cells = [cell for cell in grid.cells[name] if not is_missing(cell)]
            if 2 * sum(map(is_number, cells)) <= len(cells):
                continue
            values = known.map(grid.numbers(name).set_axis(runs))
            if name not in table:
                added[name] = values.astype(float)
            elif _differs(table[name], values):
                raise UserError(f"{path}: the study has another column named {name!r}. Rename it.")
        if not added:
            raise UserError(f"{path} has no new column of numbers beside {key!r}.")
        table = table.assign(**added)
        spec = replace(spec, responses=(*spec.responses, *map(response_named, added)))
    return table, spec


def _differs(own: pd.Series, other: pd.Series) -> bool:
    """By more than a spreadsheet's rounding."""
    numbers = pd.to_numeric(own, errors="coerce").astype(float)
    return bool(((numbers - other).abs() > 1e-6 * numbers.abs()).any())
