"""From a table of real values to the coded, independent runs of each response and group.

Copies of a run agree too well, and as replicates they would make every effect look certain. So
they count once. Runs are put in one order, so that the order of the rows changes nothing.
"""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from multirun_designs.analysis.checks import check_table
from multirun_designs.analysis.codes import centre_code, group_labels, level_position, number
from multirun_designs.analysis.contrasts import Questions
from multirun_designs.analysis.estimates import ROUNDING, Fit
from multirun_designs.analysis.layout import Point, layout_of, numbered
from multirun_designs.analysis.looks import looks_at
from multirun_designs.console import count
from multirun_designs.spec import Factor, Level, Spec

OFF_DESIGN = -9


class Notes:
    """Sentences for the reader. One that holds for several responses is said once."""

    def __init__(self) -> None:
        self._responses: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, sentence: str, response: str = "") -> None:
        self._responses[sentence][response] = None

    def sentences(self) -> tuple[str, ...]:
        return tuple(
            f"{', '.join(names)}: {sentence}" if any(names) else sentence
            for sentence, names in self._responses.items()
        )


class Runs:
    def __init__(self, table: pd.DataFrame, spec: Spec, notes: Notes) -> None:
        self.table, self.spec, self.notes = table, spec, notes
        self.is_list = is_list(table, spec)
        self.states = self._states()
        self.confirming = self.values(spec.confirm or "") > 0
        done = (self.states == "done") & ~self.confirming
        check_table(table, spec, any_done=bool(done.any()))
        self.unfinished = int((~done & ~self.confirming).sum())
        self._centres: dict[str, tuple[float, float]] = {}
        """Of each factor that has centre runs: their value, and its code."""
        self.points = np.column_stack([self._coded(factor) for factor in spec.factors])
        placed = self.placed = self._on_design(done) & ~self.confirming
        self.usable = done & placed
        self.listed: tuple[Point, ...] = ()
        if self.is_list:
            self.listed = tuple(sorted(set(map(tuple, self.points[placed].tolist()))))
        self.blocks = self._numbers(spec.block) + 1
        self.labels = group_labels(table, spec.groups)
        self.groups = tuple(sorted(set(self.labels[placed]), key=_by_value)) or ("",)
        self.settings = numbered(self.points)
        self._seeds = self._numbers(spec.replicate)
        self._centre = (self.points == 0).any(axis=1) & (not self.is_list)
        self.ids = table["run"].to_numpy(object) if "run" in table else np.full(len(table), None)
        self.questions = Questions(spec.factors, spec.contrasts)
        self.paired_groups = not set(spec.scoring).isdisjoint(spec.groups)
        self._resamples: dict[str, np.ndarray | None] = {}

    @cached_property
    def looks(self) -> int:
        """How often a study that grows until it is sure may look at its results."""
        if self.spec.run_budget is None or not self.placed.any():
            return 1
        first = self.placed & (self.blocks == self.blocks[self.placed].min())
        size = len(set(zip(self.settings[first], self.labels[first], strict=True)))
        return len(looks_at(self.spec.run_budget // size))

    @property
    def alpha(self) -> float:
        """The error rate of one look."""
        return self.spec.alpha / self.looks

    def without(self, rows: list[int]) -> "Runs":
        fewer = copy(self)
        fewer.usable, fewer.notes = self.usable & ~np.isin(range(len(self.table)), rows), Notes()
        return fewer

    def resampled(self, response: str) -> np.ndarray | None:
        """(rows of the table, draws): how each score moves when the evaluation data are
        resampled. NaN for a row without resamples, or with those of another number."""
        if response not in self._resamples:
            known = self.spec.resamples.get(response, {})
            scores = [known.get(run, ()) for run in self.ids]
            draws, moves = max(map(len, scores), default=0), None
            if draws > 1:
                moves = np.array(
                    [s if len(s) == draws else [np.nan] * draws for s in scores], float
                )
                means = moves.mean(axis=1)
                moves = (moves - means[:, None]) * np.sqrt(draws / (draws - 1))
                values = self.values(response)
                moves[np.abs(means - values) > 3 * moves.std(axis=1) + 1e-4 * abs(values)] = np.nan
            self._resamples[response] = moves
        return self._resamples[response]

    def values(self, column: str) -> np.ndarray:
        """A column as numbers, with NaN for whatever is not a finite number."""
        if column not in self.table:
            return np.full(len(self.table), np.nan)
        numbers = pd.to_numeric(self.table[column], errors="coerce")
        values = numbers.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(values), values, np.nan)

    def fits(self, response: str) -> dict[str, Fit]:
        y = self.values(response)
        if blank := int((self.usable & np.isnan(y)).sum()):
            self.notes.add(f"left out {count(blank, 'run')} without a finite number.", response)
        fits = {}
        for group in self.groups:
            rows = np.flatnonzero(self.usable & ~np.isnan(y) & (self.labels == group))
            rows = rows[np.lexsort((y[rows], self.blocks[rows], self.settings[rows]))]
            if len(rows):
                fits[group] = self.fit(*self._independent(rows, y[rows], response), response)
            elif group:
                finished = (self.usable & (self.labels == group)).any()
                lack = "finished runs, but none with a value" if finished else "no finished run"
                self.notes.add(f"{group} has {lack}.", response)
        return fits

    def fit(self, rows: np.ndarray, y: np.ndarray, response: str = "") -> Fit:
        spec = self.spec
        centre = tuple(self._centres.get(factor.name, (0, 0.0))[1] for factor in spec.factors)
        layout = layout_of(spec.factors, self.points[rows], self.blocks[rows], self.listed, centre)
        moves = self.resampled(response)
        if moves is not None and np.isnan(moves := moves[rows]).any():
            moves = None
            self.notes.add(
                "some runs have no resamples of their score, so their groups' intervals leave out "
                "the sampling of the evaluation data.",
                response,
            )
        scored = [factor.name in spec.scoring for factor in spec.factors]
        split = spec.whole_plot or np.ptp(layout.points[:, scored], axis=0).any()
        models = self._models[rows] if self.paired_groups else None
        return Fit(layout, y, rows, moves, models, independent=not split)

    @cached_property
    def _models(self) -> np.ndarray:
        """Rows share a number where they differ only in groups that score."""
        names = [name for name in self.spec.groups if name not in self.spec.scoring]
        trained = group_labels(self.table, names)
        keys = pd.DataFrame({"setting": self.settings, "seed": self._seeds, "group": self.labels})
        repeat = keys.groupby(list(keys)).cumcount()
        return numbered(
            np.column_stack([self.settings, self._seeds, pd.factorize(trained)[0], repeat])
        )

    def setting(self, point: Iterable[int]) -> dict[str, Level]:
        """A coded point in real values."""
        real: dict[str, Level] = {}
        for factor, code in zip(self.spec.factors, map(int, point), strict=True):
            if self.is_list or code:
                real[factor.name] = factor.levels[code if self.is_list else code > 0]
            else:
                middle = self._centres[factor.name][0]
                real[factor.name] = int(middle) if middle.is_integer() else middle
        return real

    def _independent(
        self, rows: np.ndarray, y: np.ndarray, response: str
    ) -> tuple[np.ndarray, np.ndarray]:
        cells = list(zip(self.settings[rows].tolist(), self.blocks[rows].tolist(), strict=True))
        if len({setting for setting, _ in cells}) == len(rows):
            return rows, y
        same: dict[Any, list[int]] = defaultdict(list)
        for position, row in enumerate(rows):
            copies = same[self._identity(row, y[position], position)]
            if not copies or cells[copies[0]] == cells[position]:  # never average over blocks
                copies.append(position)
        if len(same) < len(rows):
            self.notes.add(
                "rows that repeat a run, or a setting with the same seed, count as one run.",
                response,
            )
        rows = rows[[positions[0] for positions in same.values()]]
        cells = [cells[positions[0]] for positions in same.values()]
        y = np.array([sum(y[p] for p in positions) / len(positions) for positions in same.values()])
        scale = ROUNDING * np.abs(y).max() or 1.0
        equal: dict[Any, list[int]] = defaultdict(list)
        for position, (cell, value) in enumerate(zip(cells, np.round(y / scale), strict=True)):
            equal[cell, value].append(position)
        no_spread = len(equal) == len(set(cells))
        all_twice = not self.spec.replicate and all(len(twins) > 1 for twins in equal.values())
        pasted = all_twice and len({len(twins) for twins in equal.values()}) == 1
        if len(equal) < len(rows) and (no_spread or pasted):
            self.notes.add(
                "repeats of a setting agree exactly, so they measure no noise and count once.",
                response,
            )
            first = [positions[0] for positions in equal.values()]
            return rows[first], y[first]
        return rows, y

    def _identity(self, row: int, value: float, position: int) -> tuple[Any, ...]:
        """Equal for rows that are one run. Centre runs may share a seed's number."""
        setting, seed = self.settings[row], self._seeds[row]
        if self.spec.replicate and seed >= 0:
            return setting, seed, value if self._centre[row] else None
        if not pd.isna(self.ids[row]):
            return setting, self.ids[row], value
        return (position,)

    def _states(self) -> np.ndarray:
        named = {item.name for item in self.spec.factors} | set(self.spec.groups)
        if "status" not in self.table or "status" in named:
            return np.full(len(self.table), "done")
        states = [str(state).strip().lower() for state in self.table["status"].fillna("no status")]
        done = np.array([state == "done" for state in states], dtype=bool)
        if not done.all():
            kinds = ", ".join(f"{states.count(s)} {s}" for s in sorted(set(states) - {"done"}))
            self.notes.add(
                f"Only {done.sum()} of {count(len(done), 'run')} are done; left out: {kinds}."
            )
        return np.array(states, dtype=str)

    def _coded(self, factor: Factor) -> np.ndarray:
        positions, cells = pd.factorize(self.table[factor.name])
        levels = [level_position(cell, factor) for cell in cells]
        codes = [OFF_DESIGN if i is None else i if self.is_list else 2 * i - 1 for i in levels]
        counts = np.bincount(positions[positions >= 0], minlength=len(cells))
        for index in () if self.is_list else np.argsort(-counts, kind="stable"):
            if codes[index] == OFF_DESIGN and (at := centre_code(cells[index], factor)) is not None:
                centre = self._centres.setdefault(factor.name, (number(cells[index]), at))
                codes[index] = 0 if centre[1] == at else OFF_DESIGN
        return np.array([*codes, OFF_DESIGN])[positions]

    def _on_design(self, done: np.ndarray) -> np.ndarray:
        off = self.points == OFF_DESIGN
        if not self.is_list and len(off):
            middle = (self.points == 0) & ~off.any(axis=1, keepdims=True)
            centre = max(middle.tolist(), key=lambda row: (sum(row), row))
            off |= middle & (middle != centre).any(axis=1, keepdims=True)
        if left := int(off[done].any(axis=1).sum()):
            names = [
                f.name for f, bad in zip(self.spec.factors, off[done].T, strict=True) if any(bad)
            ]
            self.notes.add(
                f"Left out {count(left, 'run')} with {', '.join(names)} at no level of the design."
            )
        placed = ~off.any(axis=1)
        for column in self.spec.groups:
            blank = self.table[column].isna().to_numpy()
            if left := int((blank & done & placed).sum()):
                self.notes.add(f"Left out {count(left, 'run')} without a value for {column}.")
            placed &= ~blank
        return placed

    def _numbers(self, column: str | None) -> np.ndarray:
        """Each row's rank among a column's values, or -1 where it is blank."""
        if column is None:
            return np.zeros(len(self.table), dtype=int)
        return pd.factorize(self.table[column], sort=True)[0]


def is_list(table: pd.DataFrame, spec: Spec) -> bool:
    """Whether rows are compared with a reference row: where a factor has more than two levels,
    and where each listed point changes one factor of several."""
    if any(len(factor.levels) > 2 for factor in spec.factors):
        return True
    if not spec.listed or len(spec.factors) < 2 or any(f.name not in table for f in spec.factors):
        return False
    changed = [[level_position(cell, f) != 0 for cell in table[f.name]] for f in spec.factors]
    return set(np.sum(changed, axis=0).tolist()) == {0, 1}


def _by_value(label: str) -> tuple[float, str]:
    """A sort key under which 8 comes before 16."""
    return float(np.nan_to_num(number(label))), label
