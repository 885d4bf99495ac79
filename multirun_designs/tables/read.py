"""Anyone's table as a study: a DataFrame with real values, and a Spec that says what they mean.

A choice that was made for the user goes into `Spec.notes`, which all outputs show.
"""

from collections.abc import Sequence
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
    is_study,
    known_columns,
    outcomes,
    words,
)
from multirun_designs.tables.levels import Levels, read_levels
from multirun_designs.tables.numbers import is_number
from multirun_designs.tables.recognise import crosses, recognise

_MOST_LEVELS = 5
_COSTS = ("params", "seconds")


def read_table(
    path: Path,
    *,
    responses: Sequence[str] = (),
    factors: Sequence[str] = (),
    groups: Sequence[str] = (),
    join: Sequence[Path] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    declared: Sequence[Factor] = (),
) -> tuple[pd.DataFrame, Spec]:
    """The first response is primary. What is not named is recognised.

    A `declared` factor keeps its order of levels, if the table has those levels.
    """
    grid = read_grid(path, sheet=sheet, decimal=decimal)
    joined = _join(grid, join, decimal) if join else []
    responses, factors, groups = (_named(grid, names) for names in (responses, factors, groups))
    named = [*responses, *factors, *groups]
    if twice := {name for name in named if named.count(name) > 1}:
        raise UserError(f"{min(twice)!r} is named twice: a column can have only one role.")
    known = known_columns(grid, named)
    responses = list(dict.fromkeys([*(responses or [_only_response(grid, known.free)]), *joined]))
    free = [name for name in known.free if name not in responses]
    notes = [f"Left out as remarks or totals: {_lines(grid.skipped)}."] if grid.skipped else []

    results = outcomes(grid, free, responses)
    settings = [name for name in free if not (is_study(grid) and name in results)]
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
        table[name] = grid.notation.parse(grid.cells[name])
    numbering = (known.pair, known.block, known.replicate)
    columns = {n: read_levels(grid, n) for n in (*factors, *groups, *filter(None, numbering))}
    for name, column in columns.items():
        table[name] = column.values
    notes += _blank_unfinished(table, known.states, responses)
    table = _only_runs(grid, table, factors, responses, notes)
    pair, block, replicate = (n if n and table[n].nunique() > 1 else None for n in numbering)
    groups = [*filter(None, [pair]), *groups]
    for name in (name for name in choices if name not in (*factors, *results)):
        cells = table[[*factors, *groups, *filter(None, [block, replicate])]]
        kinds, crossed = choices[name].values.nunique(), crosses(choices[name], cells)
        if crossed and kinds > 2:
            notes.append(
                f"The design is repeated for each {name}, so each is analysed apart. The effect "
                f"of {name} itself is not tested; for that, name it among the --factors."
            )
            table[name] = choices[name].values
            groups.append(name)
        elif crossed:
            notes.append(f"{name} also changes, and any effect of it counts as noise.")
        elif 2 < kinds <= min(_MOST_LEVELS, len(table) / 2):
            notes.append(f"{name} has {kinds} values, and is not taken for a factor.")
    _require_filled(grid, table, [*groups, *filter(None, [block])], responses)
    if "status" in table and "status" not in (*known.states, *factors, *groups, *responses):
        table = table.rename(columns={"status": "Status"})  # or it would say which runs count

    given = {(factor.name, frozenset(factor.levels)): factor for factor in declared}
    described = tuple(
        given.get((name, frozenset(columns[name].levels)))
        or _factor(name, columns[name], table, factors, notes)
        for name in factors
    )
    costs = (n for n in _COSTS if n in free and n not in factors and table[n].dtype.kind in "if")
    return table.reset_index(drop=True).infer_objects(), Spec(
        factors=described,
        responses=tuple(map(response_named, responses)),
        groups=tuple(groups),
        replicate=replicate,
        block=block,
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
    columns = {}
    for name in names:
        try:
            columns[name] = read_levels(grid, name)
        except UserError:
            if not is_measured(grid.cells[name]):  # a factor must not drop out unnoticed
                raise
    return columns


def _only_response(grid: Grid, names: list[str]) -> str:
    measured = [name for name in names if is_measured(grid.cells[name])]
    if len(measured) != 1:
        choices = ", ".join(measured or names)
        raise UserError(f"Say which column of {grid.path} to explain, with --response: {choices}.")
    return grid.column(measured[0])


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


def _factor(
    name: str, column: Levels, table: pd.DataFrame, factors: list[str], notes: list[str]
) -> Factor:
    levels = column.levels
    if len(levels) < 2:
        raise UserError(f"{name!r} never changes, so it cannot be a factor.")
    if column.centred:
        middle = table[~table[name].isin(levels)]
        numeric = [other for other in factors if other != name and is_number(table[other].iloc[0])]
        if len(factors) == 1 or any(middle[other].nunique() > 1 for other in numeric):
            levels = tuple(sorted(set(table[name])))
    if any(word.isalpha() for word in column.words):
        notes.append(f"{name}: {', '.join(column.words)} are coded -1, 0, 1.")
    if column.arbitrary and len(levels) == 2:
        notes.append(f"{name}: {levels[0]} is taken as low and {levels[1]} as high.")
    return Factor(name=name, levels=levels)


def _lines(lines: Sequence[int] | pd.Index) -> str:
    more = f" and {len(lines) - 8} more" if len(lines) > 8 else ""
    return f"{'lines' if len(lines) > 1 else 'line'} {', '.join(map(str, lines[:8]))}{more}"
