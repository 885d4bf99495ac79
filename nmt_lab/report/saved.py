"""Saved `results.csv` files as one study, without their folders.

The tables of a two-level design and its fold-overs become one table, and those of a fixed
d_k + d_v another. Their fingerprints must show the same corpus and the same other settings.
The budgets of `train.extend` become groups, as in a study.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pandas as pd

from multirun_designs import Factor, Spec, UserError
from multirun_designs.app import (
    BLOCK,
    CODE,
    COLUMN,
    MIXED_CODE,
    Levels,
    factors_of,
    fold,
    listing,
    part_name,
    read_fingerprint,
    read_grid,
)
from nmt_lab.config import FACTORS, RunConfig
from nmt_lab.identity import EXTEND
from nmt_lab.metrics import COSTS, METRICS
from nmt_lab.papers.claims.rules import KEY, VALUE
from nmt_lab.papers.claims.verdicts import Runs
from nmt_lab.study.corpora import DIGESTS, TEXT
from nmt_lab.study.sentences import TEST, response
from nmt_lab.tasks import TASKS

SIX = list(FACTORS)
IDENTITY = ["pair", "seed", *SIX]
RUN = [*IDENTITY, EXTEND]
TEXTS = ("run", "status", "pair", "cause", "note", COLUMN)
TESTED = [TEST + name for name, metric in METRICS.items() if metric.of_translations]
RESPONSES = tuple(map(response, [*METRICS, *TESTED]))
COUNTS = ("train_pairs", "steps", "train_tokens")
NUMBERS = [*(each.name for each in RESPONSES), *COSTS, *COUNTS]
NODES = {"scale", "experiment", *(field.name for field in fields(RunConfig))} - {*IDENTITY}
OF_THE_CORPUS = {part_name(key) for key in DIGESTS}


@dataclass(frozen=True, eq=False)
class Saved:
    path: Path
    table: pd.DataFrame
    """Indexed by line."""
    varied: tuple[str, ...]
    """Its columns for other settings, where they change."""

    @property
    def is_split(self) -> bool:
        table = self.table
        fixed = table[SIX].assign(**{KEY: table[KEY] + table[VALUE], VALUE: 0})
        equal = table[KEY] == table[VALUE]
        return len(fixed.drop_duplicates()) == 1 and equal.any() and not equal.all()


def join(paths: Sequence[Path], spec: Spec) -> tuple[Runs | None, Runs | None]:
    """The design's runs, and those of the splits. `spec` has the responses and the rules."""
    saved = [_read(path, spec.responses[0].name) for path in paths]
    notes = [
        sentence
        for each in saved
        for note in each.table["note"].unique()
        for sentence in re.split(r"(?<=\.) ", note)
    ]
    budgets = _budgets(saved)
    for budget in budgets:
        notes += _refuse_mixing(
            [replace(s, table=s.table[s.table[EXTEND] == budget]) for s in saved]
        )
    if len(budgets) > 1:
        spec = replace(spec, groups=(*spec.groups, EXTEND), scoring=(EXTEND,))
    spec = replace(spec, notes=tuple(filter(None, dict.fromkeys(notes))))
    design, splits = ([each for each in saved if each.is_split == kind] for kind in (False, True))
    return _stacked(design, spec) if design else None, _stacked(splits, spec) if splits else None


def primary_of(path: Path) -> str:
    """The default response of the task whose table this is."""
    grid = read_grid(_file(path))
    return next(filter(grid.has, (task.primary for task in TASKS)), TASKS[0].primary)


def _file(path: Path) -> Path:
    return path / "results.csv" if path.is_dir() else path


def _read(path: Path, primary: str) -> Saved:
    grid = read_grid(_file(path))
    needed = ("status", *IDENTITY, primary)
    table = pd.DataFrame(index=grid.cells.index)
    for name in dict.fromkeys([*TEXTS, "seed", *SIX, EXTEND, BLOCK, *NUMBERS]):
        read, absent = (grid.text, "") if name in TEXTS else (grid.numbers, float("nan"))
        table[name] = read(name) if name in needed or grid.has(name) else absent
    table[EXTEND] = table[EXTEND].fillna(1).convert_dtypes()
    for name in ("status", "pair", COLUMN):
        table[name] = table[name].str.lower()
    for name in [*IDENTITY, "status"]:
        if len(lines := table.index[table[name].isna() | (table[name] == "")]):
            raise UserError(f"{grid.path}, line {lines[0]}: {name!r} is empty.")
    if table[primary][table["status"] == "done"].isna().all():
        raise UserError(f"{grid.path} has no finished run with a value for {primary}.")
    if grid.skipped:
        table["note"] += f" Lines of {grid.path.name} that hold remarks or totals are left out."
    others = (name for name in grid.cells if fold(name).partition(".")[0] in NODES)
    varied = (name for name in others if fold(name) != EXTEND and grid.cells[name].nunique() > 1)
    return Saved(grid.path, table, tuple(varied))


def _budgets(saved: list[Saved]) -> list[float]:
    """All tables need the same: fingerprints can be compared only at one budget."""
    each = {one.path: sorted(set(one.table[EXTEND])) for one in saved}
    if any(budgets != each[saved[0].path] for budgets in each.values()):
        shown = "; ".join(f"{listing(list(map(str, own)))} in {path}" for path, own in each.items())
        raise UserError(f"The tables have different values of {EXTEND}: {shown}.")
    return each[saved[0].path]


def _refuse_mixing(saved: list[Saved]) -> list[str]:
    """Returns a note if only the code differs."""
    corpora: dict[str, str] = {}
    first: tuple[str, dict[str, str]] | None = None
    by_pair: dict[str, tuple[str, dict[str, str]]] = {}
    codes = set()
    for each in saved:
        done = each.table[each.table["status"] == "done"]
        if len(saved) == 1 and not done[COLUMN].any():
            _refuse_other_factors(each)
            return []
        for line, row in done.drop_duplicates(["pair", COLUMN]).iterrows():
            where, pair = f"{each.path}, line {line}", row["pair"]
            try:
                parts = read_fingerprint(row[COLUMN])
            except UserError as error:
                raise UserError(
                    f"{where}: {error} Tables are joined only where they show the same settings. "
                    "The command that ran a study writes its table again, and trains nothing."
                ) from None
            codes.add(parts.pop(CODE, ""))
            corpus = {name: parts.pop(name, "") for name in sorted(OF_THE_CORPUS)}
            first = first or (where, parts)
            if names := _differing(first[1], parts):
                raise UserError(
                    f"{first[0]} and {where} differ in their settings under {', '.join(names)}. "
                    "Only the pair, the seed and the six factors may vary."
                )
            there, known = by_pair.setdefault(pair, (where, corpus))
            if known != corpus:
                raise UserError(
                    f"{there} and {where} differ in the corpus of {pair}: in its training, "
                    "validation or test text, or in the tokens learned from it."
                )
            if (other := corpora.setdefault(corpus[part_name(TEXT)], pair)) != pair:
                raise UserError(f"{where}: {pair} was trained on the same text as {other}.")
    return [MIXED_CODE] if len(codes) > 1 else []


def _differing(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return [name for name in one | other if one.get(name) != other.get(name)]


def _refuse_other_factors(each: Saved) -> None:
    """Without fingerprints, only other columns and repeated rows can show what else was varied."""
    runs = each.table.drop_duplicates([*IDENTITY, "run"])
    if each.varied or runs.duplicated(IDENTITY).any():
        names = f" ({', '.join(each.varied)})" if each.varied else ""
        raise UserError(
            f"{each.path} varies more than the pair, the seed and the six factors{names}. Report "
            "on its study's folder, or use multirun-designs analyze."
        )


def _stacked(saved: list[Saved], spec: Spec) -> Runs:
    for name in SIX:
        spans = {each.path: (each.table[name].min(), each.table[name].max()) for each in saved}
        if len(set(spans.values())) > 1:
            shown = "; ".join(f"{low} to {high} in {path}" for path, (low, high) in spans.items())
            raise UserError(f"The tables have different levels of {name}: {shown}.")
    table = pd.concat([each.table for each in saved], ignore_index=True)
    # A corner takes the first block of its setting. Centre runs are in every block, and stay.
    centre = (table[SIX].gt(table[SIX].min()) & table[SIX].lt(table[SIX].max())).any(axis=1)
    first = table.groupby(SIX)[BLOCK].transform("min")
    table[BLOCK] = table[BLOCK].where(centre, first).fillna(1).astype(int)
    table = table.sort_values("status", key=lambda s: s != "done", kind="stable")
    done = table[table["status"] == "done"]
    if (done.groupby(RUN)[spec.responses[0].name].nunique() > 1).any():
        note = "Some runs are listed twice with different results; the first of each counts."
        spec = replace(spec, notes=(*spec.notes, note))
    table = table.drop_duplicates(RUN).sort_values(["pair", EXTEND, "seed", BLOCK, *SIX[::-1]])
    table = table if EXTEND in spec.groups else table.drop(columns=EXTEND)
    blocked = table[BLOCK].nunique() > 1
    table = table.drop(columns=["note", COLUMN] if blocked else ["note", COLUMN, BLOCK])
    table = table.dropna(axis=1, how="all").reset_index(drop=True)
    factors = _factors(table, saved[0].is_split)
    if not factors:
        raise UserError(f"None of the six factors changes in {saved[0].path}.")
    return table, replace(
        spec,
        factors=factors,
        responses=tuple(each for each in spec.responses if each.name in table),
        costs=tuple(name for name in spec.costs if name in table),
        block=BLOCK if blocked else None,
        model="list" if saved[0].is_split else "auto",
    )


def _factors(table: pd.DataFrame, split: bool) -> tuple[Factor, ...]:
    levels = {name: sorted(set(table[name].tolist())) for name in SIX}
    levels = {name: each for name, each in levels.items() if len(each) > 1}
    if not split:
        return factors_of({name: Levels(table[name], tuple(each)) for name, each in levels.items()})
    equal = table[KEY][table[KEY] == table[VALUE]].iloc[0]  # the reference
    return tuple(
        Factor(name=name, levels=tuple(sorted(each, key=lambda level: level != equal)))
        for name, each in levels.items()
    )
