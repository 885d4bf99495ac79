"""A column's cells as the levels of a factor, low first."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from multirun_designs.spec import Level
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


@dataclass(frozen=True)
class Levels:
    values: pd.Series
    """The column with one spelling for each level, and NaN for an empty cell."""
    levels: tuple[Level, ...]
    """Low first. A centre between two levels is not among them."""
    centred: bool
    arbitrary: bool
    """Whether only the alphabet says which level is low."""
    words: tuple[str, ...] = ()
    """What the file calls -1, 0 and 1, where it has words for a centre."""

    def coded(self) -> pd.Series:
        """-1 and +1, with 0 at the centre and for empty cells."""
        return (self.values == self.levels[-1]).astype(int) - (self.values == self.levels[0])


def read_levels(grid: Grid, name: str) -> Levels:
    cells = grid.cells[name]
    cells = cells[~cells.isin(["", "*", "•"])]
    if all(map(is_number, cells)):
        numbers = grid.notation.parse(cells)
        levels = sorted(set(numbers.tolist()))
        values = numbers.astype(object).reindex(grid.cells.index)
        middle = len(levels) == 3 and np.isclose(2 * levels[1], levels[0] + levels[2], 1e-6, 1e-15)
        return Levels(values, tuple(levels[::2] if middle else levels), bool(middle), False)
    keys = cells.map(lambda cell: fold(str(cell)))
    spelling = cells.map(str).groupby(keys).agg(lambda texts: texts.mode().iloc[0])
    ranks = [_RANK.get(key) for key in spelling.index]
    if None not in ranks and len(set(ranks)) == len(ranks) == 3:
        words = tuple(sorted(spelling, key=lambda text: _RANK[fold(text)]))
        return Levels(keys.map(_RANK).reindex(grid.cells.index), (-1, 1), True, False, words)
    values = keys.map(spelling).astype(object).reindex(grid.cells.index)
    order = sorted(spelling, key=lambda text: (_RANK.get(fold(text), 0), _natural(text)))
    stems = {_NUMBER.sub("", fold(text)) for text in order}
    return Levels(values, tuple(order), False, len(set(ranks)) == 1 and len(stems) > 1)


def _natural(text: str) -> list[str | float]:
    """A sort key under which "8 heads" comes before "16 heads"."""
    parts = _NUMBER.split(text.casefold())
    return [float(part.replace(",", ".")) if i % 2 else part for i, part in enumerate(parts)]
