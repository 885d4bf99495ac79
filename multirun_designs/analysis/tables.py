"""The tables that every analysis has, whichever model judges its responses."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from multirun_designs.analysis.cautions import changed_directions, note_failures
from multirun_designs.analysis.family import Family, T
from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.results import COLUMNS
from multirun_designs.analysis.runs import OFF_DESIGN, Runs
from multirun_designs.spec import Response, Setting

Tables = dict[str, list[Row]]


def collected(
    runs: Runs,
    judge: Callable[[str, Sequence[int]], Family[T]],
    of_group: Callable[[Response, str, Family[T]], Tables],
) -> tuple[Family[T], dict[str, Any]]:
    """The primary response's family, and the fields that every `Analysis` fills alike.

    `judge` takes a response's name, and rows of the table to leave out.
    """
    tables: Tables = defaultdict(list)

    def add(new: Tables, **keys: str) -> None:
        for table, rows in new.items():
            tables[table] += [keys | row for row in rows]

    for response in runs.spec.responses:
        name, family = response.name, judge(response.name, ())
        for group in family.fits:
            add(of_group(response, group, family), response=name, group=group)
        add({"joint": family.joint, "differences": family.differences}, response=name)
        if response is runs.spec.responses[0]:
            primary = family
            if outlying := [row["row"] for row in tables["outliers"]]:
                changed = changed_directions(family.rows, judge(name, outlying).rows)
                add({"without_outliers": changed}, response=name)
            note_failures(runs, name)
    frames = {name: pd.DataFrame(tables[name], columns=list(COLUMNS[name])) for name in COLUMNS}
    notes = runs.notes.sentences()
    return primary, {"groups": runs.groups, "looks": runs.looks, "notes": notes, **frames}


def residual_rows(runs: Runs, rows: np.ndarray, y: np.ndarray, left: np.ndarray) -> list[Row]:
    return [
        {"row": row, "run": runs.ids[row], "observed": y, "fitted": y - error, "residual": error}
        for row, y, error in sorted(zip(rows.tolist(), y.tolist(), left.tolist(), strict=True))
    ]


def confirmations(runs: Runs, response: str, group: str) -> dict[Setting, np.ndarray]:
    """The responses of the runs that were kept out of the fit, by setting."""
    if not runs.confirming.any():
        return {}
    y, found = runs.values(response), defaultdict(list)
    fresh = runs.confirming & (runs.states == "done") & (runs.labels == group) & ~np.isnan(y)
    for row in np.flatnonzero(fresh & (runs.points != OFF_DESIGN).all(axis=1)):
        found[tuple(runs.setting(runs.points[row]).values())].append(y[row])
    return {setting: np.array(values) for setting, values in found.items()}
