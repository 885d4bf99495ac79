"""Anyone's table as a study: a DataFrame with real values, and a Spec that says what they mean.

A choice that was made for the user goes into `Spec.notes`, which all outputs show.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from multirun_designs.errors import UserError
from multirun_designs.spec import Factor, Spec
from multirun_designs.tables.goals import response_named
from multirun_designs.tables.grid import Grid, fold, read_grid
from multirun_designs.tables.joined import join_responses
from multirun_designs.tables.known import (
    FINISHED,
    is_measured,
    is_surface,
    known_columns,
    settings_and_outcomes,
    words,
)
from multirun_designs.tables.levels import Levels, factors_of, read_levels
from multirun_designs.tables.numbers import is_missing, is_number
from multirun_designs.tables.recognise import crosses, labels, recognise

_FEW_LEVELS = 5
_COSTS = ("params", "seconds")
_TIMED = re.compile(r"duration|time|elapsed", re.IGNORECASE)


def read_table(
    path: Path,
    *,
    responses: Sequence[str] = (),
    factors: Sequence[str] = (),
    groups: Sequence[str] = (),
    roles: Mapping[str, str] | None = None,
    join: Sequence[Path] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    declared: Sequence[Factor] = (),
) -> tuple[pd.DataFrame, Spec]:
    """The first response is primary. What is not named is recognised.

    `roles` may name the `block` and the `whole_plot`. A `declared` factor is taken as it is, if
    the table has its levels.
    """
    grid = read_grid(path, sheet=sheet, decimal=decimal)
    joined = _join(grid, join, decimal) if join else []
    responses, factors, groups = (_named(grid, names) for names in (responses, factors, groups))
    given = {role: grid.column(name) for role, name in (roles or {}).items()}
    named = [*responses, *factors, *groups, *given.values()]
    if twice := {name for name in named if named.count(name) > 1}:
        raise UserError(f"{min(twice)!r} is named twice: a column can have only one role.")
    known = known_columns(grid, named, given)
    responses = list(dict.fromkeys([*(responses or [_only_response(grid, known.free)]), *joined]))
    free = [name for name in known.free if name not in responses]
    notes = [f"Left out as remarks or totals: {_lines(grid.skipped)}."] if grid.skipped else []

    settings, results = settings_and_outcomes(grid, free, responses)
    choices = _possible_settings(grid, settings)
    if not factors:
        found = recognise(choices, results)
        factors = found.factors
        if found.results:
            notes.append(
                f"Taken for results, though they have two values: {', '.join(found.results)}."
            )
    if all(len(name) == 1 for name in factors):
        factors = sorted(factors)

    table = _plain_table(grid)
    for name in responses:
        table[name] = _response(grid, name, notes)
    columns = {n: read_levels(grid, n) for n in (*factors, *groups, *known.roles.values())}
    for name, column in columns.items():
        table[name] = column.values
    notes += _blank_unfinished(table, known.states, responses)
    table = _only_runs(grid, table, factors, responses, notes)
    roles = {role: name for role, name in known.roles.items() if _is_used(role, table[name])}
    groups = [roles.pop("pair"), *groups] if "pair" in roles else groups
    for name in (name for name in choices if name not in (*factors, *results)):
        cells = table[[*factors, *groups, *roles.values()]]
        if _is_another_group(name, choices[name], cells, factors, notes):
            table[name] = choices[name].values
            groups.append(name)
    units = [roles[role] for role in ("block", "whole_plot") if role in roles]
    _require_filled(grid, table, [*groups, *units], responses)
    if "status" in table and "status" not in (*known.states, *factors, *groups, *responses):
        table = table.rename(columns={"status": "Status"})  # or it would say which runs count

    costs = (n for n in _COSTS if n in free and n not in factors and table[n].dtype.kind in "if")
    return table.reset_index(drop=True).infer_objects(), Spec(
        factors=_factors({name: columns[name] for name in factors}, declared, notes),
        responses=tuple(map(response_named, responses)),
        groups=tuple(groups),
        replicate=roles.get("replicate"),
        block=roles.get("block"),
        whole_plot=roles.get("whole_plot"),
        confirm=roles.get("confirm"),
        model="surface" if is_surface(grid) else "auto",
        costs=tuple(costs),
        title=path.name,
        notes=tuple(notes),
    )


def _named(grid: Grid, names: Sequence[str]) -> list[str]:
    """Column names, given one by one or with commas between them."""
    whole = {fold(name) for name in grid.cells}
    parts = ([name] if fold(name) in whole else name.split(",") for name in names)
    return [grid.column(name) for some in parts for name in some if name.strip()]


def _possible_settings(grid: Grid, names: list[str]) -> dict[str, Levels]:
    columns, most = {}, max(_FEW_LEVELS + 1, 0.6 * len(grid.cells))
    for name in (name for name in names if grid.cells[name].nunique() <= most):
        try:
            columns[name] = read_levels(grid, name)
        except UserError:
            if not is_measured(grid.cells[name]):  # a factor must not drop out unnoticed
                raise
    return columns


def _only_response(grid: Grid, names: list[str]) -> str:
    measured = [name for name in names if is_measured(grid.cells[name])]
    if len(measured) > 1:  # factors of many levels repeat them
        measured = [n for n in measured if not _recurs(grid.cells[n])] or measured
    if len(measured) != 1:
        choices = ", ".join(measured or names)
        raise UserError(f"Say which column of {grid.path} to explain, with --response: {choices}.")
    return grid.column(measured[0])


def _recurs(cells: pd.Series) -> bool:
    return bool(cells.nunique() <= _FEW_LEVELS and cells.nunique() + 3 <= len(cells))


def _response(grid: Grid, name: str, notes: list[str]) -> pd.Series:
    """Numbers, or durations as trackers write them: 1.2min, 1h 2m 3s, 0:12:31."""
    cells = grid.cells[name]
    if _TIMED.search(name) and not any(map(is_number, cells)):
        with suppress(ValueError):
            seconds = pd.to_timedelta(cells.mask(cells.map(is_missing))).dt.total_seconds()
            notes.append(f"{name} is in seconds.")
            return seconds
    return grid.notation.parse(cells)


def _is_used(role: str, values: pd.Series) -> bool:
    return bool((values == 1).any() if role == "confirm" else values.nunique() > 1)


def _is_another_group(
    name: str, column: Levels, cells: pd.DataFrame, factors: list[str], notes: list[str]
) -> bool:
    """For a column that could have been a factor. A note says what became of it."""
    kinds, crossed = len(column.levels), crosses(column, cells)
    if crossed and kinds > 2:
        notes.append(
            f"The design is repeated for each {name}, so each is analysed apart. The effect "
            f"of {name} itself is not tested; for that, name it among the --factors."
        )
    elif crossed:
        notes.append(f"{name} also changes, and any effect of it counts as noise.")
    elif 2 < kinds < column.values.count() and not labels(column, cells[factors]):
        notes.append(f"{name} has {kinds} values, and is not taken for a factor.")
    return crossed and kinds > 2


def _plain_table(grid: Grid) -> pd.DataFrame:
    """Each column as numbers if it plainly holds them, and else as its text."""
    columns = {name: cells.map(str) for name, cells in grid.cells.items()}
    for name in columns.keys() - {"run"}:
        with suppress(UserError):
            columns[name] = grid.notation.parse(grid.cells[name])
    return pd.DataFrame(columns)


def _join(grid: Grid, paths: Sequence[Path], decimal: str | None) -> list[str]:
    table = _plain_table(grid).assign(run=grid.cells[grid.column("run")])
    table, added = join_responses(table, Spec(factors=(), responses=()), paths, decimal)
    names = [response.name for response in added.responses]
    for name in names:
        grid.cells[name] = table[name].astype(object).fillna("")
    return names


def _blank_unfinished(table: pd.DataFrame, states: list[str], responses: list[str]) -> list[str]:
    """A crashed run's last value is not a result."""
    finished = pd.Series(True, table.index)
    for name in states:
        finished &= words(table[name]).isin({*FINISHED, ""})
    if "status" in states:
        table["status"] = table["status"].mask(finished, "done")
    unfinished = ~finished & table[list(responses)].notna().any(axis=1)
    if not unfinished.any():
        return []
    for name in responses:
        table[name] = table[name].mask(unfinished)
    return [f"Values of unfinished runs are not used: {_lines(table.index[unfinished])}."]


def _only_runs(
    grid: Grid, table: pd.DataFrame, factors: list[str], responses: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    empty = table[factors].isna()
    other = empty.all(axis=1) | (empty.any(axis=1) & table[list(responses)].isna().all(axis=1))
    if other.any():
        notes.append(f"Left out for lack of factor levels: {_lines(table.index[other])}.")
    _require_filled(grid, table[~other], factors, responses)
    if table.loc[~other, responses[0]].isna().all():
        raise UserError(f"Column {responses[0]!r} of {grid.path} holds no numbers.")
    return table[~other]


def _require_filled(
    grid: Grid, table: pd.DataFrame, names: list[str], responses: Sequence[str]
) -> None:
    for name in names:
        empty = table[name].isna() & table[list(responses)].notna().any(axis=1)
        if empty.any():
            raise UserError(
                f"{grid.path}, {_lines(table.index[empty])}: {name!r} is empty. "
                "Fill it in, or remove the run."
            )


def _factors(
    columns: dict[str, Levels], declared: Sequence[Factor], notes: list[str]
) -> tuple[Factor, ...]:
    given, factors = {factor.name: factor for factor in declared}, []
    for (name, column), factor in zip(columns.items(), factors_of(columns), strict=True):
        if name in given and set(given[name].levels) <= set(column.levels):
            factor = given[name]
        elif len(column.levels) < 2:
            raise UserError(f"{name!r} never changes, so it cannot be a factor.")
        elif column.arbitrary and len(column.levels) == 2:
            low, high = column.levels
            notes.append(f"{name}: {low} is taken as low and {high} as high.")
        if any(word.isalpha() for word in column.words):
            notes.append(f"{name}: {', '.join(column.words)} are coded -1, 0, 1.")
        factors.append(factor)
    return tuple(factors)


def _lines(lines: Sequence[int] | pd.Index) -> str:
    more = f" and {len(lines) - 8} more" if len(lines) > 8 else ""
    return f"{'lines' if len(lines) > 1 else 'line'} {', '.join(map(str, lines[:8]))}{more}"
