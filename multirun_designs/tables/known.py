"""Columns that are known by their name or place: Minitab's, JMP's, a tracker's, a study's own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from multirun_designs.tables.grid import Grid, fold
from multirun_designs.tables.numbers import is_missing, is_number

FINISHED = frozenset({"done", "finished", "completed", "complete", "ok", "success"})

_ROLES = {
    "block": {"blocks", "block", "blok", "bloklar"},
    "whole_plot": {"wp", "wholeplot", "wholeplots", "whole-plot"},
    "pair": {"pair"},
}
_REPLICATES = ("seed", "replicate", "replication", "rep", "repeat", "tekrar")
_SEED = re.compile(r"[._/ ]seed$", re.IGNORECASE)
_GROUP = re.compile(r"(.*[./])?(lang|language|languagepair|dataset|corpus|task|benchmark|domain)")
_ORDERING = {"stdorder", "runorder", "centerpt", "pttype", "spacetype", "run"}
_COUNTERS = {"id", "no", "#", "order", "std", "number", "index", "runid", "jobid", "trialid"}
_WANDB = {"name", "state", "notes", "user", "tags", "created", "runtime", "sweep"}
_ONLY_TRACKERS = {"runid", "trialid", "experimentid", "starttime", "sourcetype", "datetimestart"}
_BOOKKEEPING = re.compile(
    r"group|job(type|id)|host(name)?|gpu(count|type)|updated|endtime|duration|id|(run|source)name"
)
_SETTING = re.compile(r"(params|parameters|hparams|config)[._/]")


@dataclass(frozen=True)
class Known:
    roles: dict[str, str]
    """The column for each of block, whole_plot, pair, replicate and confirm, if there is one."""
    states: list[str]
    """Columns that say whether a run finished."""
    free: list[str]
    """The user's own columns that have no role yet."""


def known_columns(grid: Grid, taken: Sequence[str], given: dict[str, str]) -> Known:
    """`given` has the roles that the user named."""
    names = [name for name in grid.cells if name not in taken]
    wanted = _ROLES | ({"confirm": {"confirm"}} if is_study(grid) else {})
    found = {role: [name for name in names if fold(name) in each] for role, each in wanted.items()}
    seeds = [name for name in names if fold(name) in _REPLICATES]
    seeds += [name for name in names if _SEED.search(name)]
    found["replicate"] = [name for name in seeds if grid.cells[name].nunique() > 1]
    roles = {role: each[0] for role, each in found.items() if each} | given
    states = [
        name
        for name in names
        if fold(name) in ("status", "state") and words(grid.cells[name]).isin(FINISHED).any()
    ]
    tracked = _from_tracker(grid)
    free = [
        name
        for name in names
        if name not in (*roles.values(), *states)
        and not (fold(name) in _ORDERING or name.startswith("_"))
        and not (tracked and _is_bookkeeping(fold(name)))
        and not (fold(name) in _COUNTERS and is_measured(grid.cells[name]))
    ]
    return Known(roles, states, free)


def is_study(grid: Grid) -> bool:
    """Whether this is a study's results.csv, in which no factor follows a result."""
    return list(grid.cells.columns[:2]) == ["run", "status"]


def is_group(name: str) -> bool:
    """Whether it names a kind of data, on which a design is repeated rather than tested."""
    return bool(_GROUP.fullmatch(fold(name)))


def is_surface(grid: Grid) -> bool:
    """Whether Minitab's PtType marks axial (-1) or edge (2) points."""
    return grid.has("PtType") and bool(grid.numbers("PtType").isin([-1, 2]).any())


def settings_and_outcomes(
    grid: Grid, free: Sequence[str], responses: Sequence[str]
) -> tuple[list[str], set[str]]:
    """The columns that may be settings, and those that stand where results usually do."""
    names, first, tracked = list(grid.cells), list(responses), _from_tracker(grid)
    if tracked and (marked := list(filter(_SETTING.match, free))):
        return marked, set(names).difference(marked)
    if is_study(grid) or tracked:
        varied = (name for name in free if 2 * grid.cells[name].nunique() > len(grid.cells))
        first += [n for n in varied if _has_fractions(grid.cells[n]) and is_measured(grid.cells[n])]
    outcomes = set(names[min(map(names.index, first)) :])
    return [name for name in free if not (is_study(grid) and name in outcomes)], outcomes


def is_measured(cells: pd.Series) -> bool:
    """Mostly numbers, and of more values than a two-level factor with its centre has."""
    present = [cell for cell in cells if not is_missing(cell)]
    return len(set(present)) > 3 and 2 * sum(map(is_number, present)) > len(present)


def words(cells: pd.Series) -> pd.Series:
    return cells.map(lambda cell: fold(str(cell)))


def _has_fractions(cells: pd.Series) -> bool:
    return bool(cells.map(str).str.contains(r"[.,]\d").any())


def _is_bookkeeping(key: str) -> bool:
    return key in _WANDB | _ONLY_TRACKERS or bool(_BOOKKEEPING.fullmatch(key))


def _from_tracker(grid: Grid) -> bool:
    """An export of W&B, MLflow, Optuna or Ray Tune."""
    names = set(map(fold, grid.cells))
    wandb = len(_WANDB & names) >= 3 and {"name", "state"} <= names
    marked = any(map(_SETTING.match, grid.cells))
    return wandb or len(_ONLY_TRACKERS & names) >= (1 if marked else 2)
