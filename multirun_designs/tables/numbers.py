"""Numbers as spreadsheets write them: 45.5, 45,5, 1.234,5, −1, (1), 1E-03, 45%.

"1,234" is either of two numbers. Its column decides, then the rest of the file, then the
separator; if none of them can, the user is asked, because a wrong guess would look right.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import pandas as pd

from multirun_designs.errors import UserError

Cell = str | int | float

MISSING = frozenset(
    {"", "*", "-", "--", "–", "—", "•", "?", ".", "na", "n/a", "nan", "null", "none", "<na>"}
    | {"inf", "-inf", "infinity", "-infinity", "#n/a", "#yok", "#div/0!", "#value!", "#num!"}
)
_GAPS = " \u00a0\u202f\u2009'’"
_AS_ASCII = str.maketrans("−–－＋．０１２３４５６７８９", "---+.0123456789")


def _pattern(point: str, other: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{other}{_GAPS}][0-9]{{3}})+"
    digits = rf"(?:{whole})(?:[{point}][0-9]*)?|[{point}][0-9]+"
    return re.compile(rf"(%?)([+-]?(?:{digits})(?:[eE][+-]?[0-9]+)?)\s*(%?)")


_PLAIN = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")
_ACCOUNTING = re.compile(r"^(?:\(([0-9.,]+)\)|([0-9.,]+)-)$")
_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@lru_cache(maxsize=65536)
def _readings(text: str) -> dict[str, float]:
    """The value of `text` under each decimal mark that can explain it."""
    if _PLAIN.fullmatch(text):  # most cells, and far quicker
        return {".": float(text)}
    found, text = {}, _ACCOUNTING.sub(r"-\1\2", text.translate(_AS_ASCII))
    for point, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            digits = re.sub(rf"[^0-9eE+{point}-]", "", match[2]).replace(point, ".")
            found[point] = float(digits) / (100 if match[1] or match[3] else 1)
    return found


def is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(_readings(cell))


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lower() in MISSING


def _marks(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks that some cell proves."""
    readings = (_readings(cell) for cell in cells if isinstance(cell, str))
    return {next(iter(found)) for found in readings if len(found) == 1}


@dataclass(frozen=True, eq=False)
class Notation:
    cells: pd.DataFrame
    separator: str
    chosen: str | None

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks seen anywhere in the file."""
        columns = (column.tolist() for _, column in self.cells.items())
        numeric = (c for c in columns if all(is_number(x) or is_missing(x) for x in c))
        return set().union(*map(_marks, numeric))

    def parse(self, column: pd.Series) -> pd.Series:
        """A column as numbers, with NaN for missing cells. UserError names any other cell."""
        cells = column.tolist()
        marks = {self.chosen} if self.chosen else _marks(cells)
        values = []
        for line, cell in zip(column.index, cells, strict=True):
            try:
                values.append(self._value(cell, marks))
            except ValueError as error:
                raise UserError(f"Line {line}, column {column.name!r}: {cell!r} {error}") from None
        if len({"%" in str(cell) for cell in cells if not is_missing(cell)}) > 1:
            raise UserError(f"Column {column.name!r} mixes percentages and plain numbers.")
        numbers = pd.Series(values, index=column.index, name=column.name, dtype=float)
        whole = (numbers % 1 == 0).all() and (numbers.abs() < 2**53).all()
        return numbers.astype(int) if whole else numbers

    def _value(self, cell: Cell, marks: set[str]) -> float:
        if not isinstance(cell, str):
            return cell
        if is_missing(cell):
            return math.nan
        found = _readings(cell)
        if not found:
            raise ValueError("is not a number. Correct it, or leave it empty for a failed run.")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        marks = marks or self.marks
        if len(marks) == 1:
            return found[next(iter(marks))]
        if not marks and ("," in cell) == (self.separator == ";"):
            return found["," if "," in cell else "."]
        raise ValueError(
            f"could be {found['.']:g} or {found[',']:g}. "
            "Say which mark is the decimal one, with --decimal . or --decimal ,"
        )
