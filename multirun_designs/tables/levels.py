"""A column's cells as the levels of a factor, low first, and which of them are centre points."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import isclose

import pandas as pd

from multirun_designs.design.scales import coding
from multirun_designs.spec import Factor, Level, Scale
from multirun_designs.tables.grid import Grid, fold
from multirun_designs.tables.numbers import is_number

_RANKED_WORDS = {
    -1: "- − – low lo l min small short less few off no n false without none null old cold slow "
    "dusuk alt az kucuk kisa yok hayir kapali yanlis bas niedrig",
    0: "0 centre center mid middle medium orta merkez",
    1: "+ high hi h max large big long more many on yes y true with new hot fast "
    "yuksek ust cok buyuk uzun var evet acik dogru haut hoch",
}
_RANK = {word: rank for rank, words in _RANKED_WORDS.items() for word in words.split()}
_NUMBER = re.compile(r"((?<![^\s(=])-?\d+(?:[.,]\d+)?(?:e-?\d+)?|\d+)")
_SCALES: tuple[Scale, ...] = ("linear", "log")


@dataclass(frozen=True)
class Levels:
    values: pd.Series
    """The column with one spelling for each level, and NaN for an empty cell."""
    levels: tuple[Level, ...]
    """Every value that it has, low first."""
    arbitrary: bool = False
    """Whether only the alphabet says which level is low."""
    words: tuple[str, ...] = ()
    """What the file calls -1, 0 and 1, where it has words for a centre."""

    @property
    def numeric(self) -> bool:
        return not any(isinstance(level, str) for level in self.levels)

    @cached_property
    def counts(self) -> list[int]:
        return list(self.values.value_counts().reindex(self.levels))

    @cached_property
    def centre_scale(self) -> Scale | None:
        """The scale on which the second of three numbers is the centre, exactly or as rounded."""
        if len(self.levels) != 3 or not self.numeric:
            return None
        middle, scales = float(self.levels[1]), _SCALES[: 1 + (float(self.levels[0]) > 0)]
        codings = [coding("", self.levels[::2], scale) for scale in scales]
        fits = [c for c in codings if isclose(c.coded([middle])[0], 0, abs_tol=1e-6)]
        fits += [c for c in codings if c.real(0) == middle]
        return fits[0].scale if fits else None

    def coded(self) -> pd.Series:
        """-1 and +1 at the ends, and 0 between them and for empty cells."""
        return (self.values == self.levels[-1]).astype(int) - (self.values == self.levels[0])


def read_levels(grid: Grid, name: str) -> Levels:
    cells = grid.cells[name]
    cells = cells[~cells.isin(["", "*", "•"])]
    if all(map(is_number, cells)):
        numbers = grid.notation.parse(cells)
        values = numbers.astype(object).reindex(grid.cells.index)
        return Levels(values, tuple(sorted(set(numbers.tolist()))))
    keys = cells.map(lambda cell: fold(str(cell)))
    spelling = cells.map(str).groupby(keys).agg(lambda texts: texts.mode().iloc[0])
    ranks = [_RANK.get(key) for key in spelling.index]
    if None not in ranks and len(set(ranks)) == len(ranks) == 3:
        words = tuple(sorted(spelling, key=lambda text: _RANK[fold(text)]))
        return Levels(keys.map(_RANK).reindex(grid.cells.index), (-1, 0, 1), words=words)
    values = keys.map(spelling).astype(object).reindex(grid.cells.index)
    order = sorted(spelling, key=lambda text: (_RANK.get(fold(text), 0), _natural(text)))
    stems = {_NUMBER.sub("", fold(text)) for text in order}
    return Levels(values, tuple(order), arbitrary=len(set(ranks)) == 1 and len(stems) > 1)


def with_centre_points(columns: dict[str, Levels]) -> list[str]:
    """The columns that have two levels and a centre, rather than three levels.

    Such columns are at their centres in the same runs. One alone, beside factors of text, has a
    centre unless that is run as often as its ends.
    """
    together = defaultdict(list)
    for name, column in columns.items():
        if column.centre_scale:
            together[frozenset(column.values.index[column.values == column.levels[1]])].append(name)
    for names in together.values():
        signs = [columns[name].coded() for name in names]
        if any((signs[0] * other).nunique() == 3 for other in signs):
            return names
        others = [c for name, c in columns.items() if name not in names and len(c.levels) == 2]
        alone = len(together) == 1 and others and not any(other.numeric for other in others)
        if alone and len(set(columns[names[0]].counts)) > 1:
            return names
    return []


def factors_of(columns: dict[str, Levels]) -> tuple[Factor, ...]:
    """With all their levels, unless these form a two-level design with centre points."""
    centred = with_centre_points(columns)
    if any(len(column.levels) > 2 for name, column in columns.items() if name not in centred):
        centred = []
    return tuple(
        Factor(name=name, levels=c.levels[::2], scale="log" if c.centre_scale == "log" else None)
        if name in centred
        else Factor(name=name, levels=c.levels)
        for name, c in columns.items()
    )


def _natural(text: str) -> list[str | float]:
    """A sort key under which "8 heads" comes before "16 heads"."""
    parts = _NUMBER.split(text.casefold())
    return [float(part.replace(",", ".")) if i % 2 else part for i, part in enumerate(parts)]
