"""From a CSV, TSV or xlsx file to named columns of cells, as people really save them.

Cells stay text here (numbers from xlsx stay numbers): what "-" or "1,024" means depends on the
column's role, which is decided later. Rows keep their line numbers, for messages.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from multirun_designs.errors import UserError
from multirun_designs.tables.numbers import Cell, Notation, is_number
from multirun_designs.tables.rows import (
    Rows,
    decode,
    filled,
    read_bytes,
    sample_rows,
    text_rows,
    workbook_rows,
)

_SEPARATORS = ("\t", ";", ",", "|", " ")
_MINITAB_COLUMN = re.compile(r"C\d+(-[TD])?")
_SUMMARY_ROW = re.compile(
    r"((grand|sub|genel) ?)?(totals?|sum|mean|average|avg|median|toplam|ortalama):?", re.IGNORECASE
)


@dataclass(frozen=True)
class Grid:
    path: Path
    cells: pd.DataFrame
    """Indexed by line number; an empty cell is ""."""
    notation: Notation
    skipped: tuple[int, ...]
    """Lines below the header that are remarks, units or totals."""

    def column(self, name: str) -> str:
        """The column that the user means by `name`, whatever its letter case."""
        names = list(self.cells.columns)
        found = [name] if name in names else [n for n in names if fold(n) == fold(name)]
        if len(found) != 1:
            raise UserError(f"{self.path} has no column {name!r}. It has: {', '.join(names)}.")
        if f"{found[0]} (2)" in names:
            raise UserError(f"{self.path} has two columns named {found[0]!r}: rename one.")
        return str(found[0])

    def has(self, name: str) -> bool:
        return fold(name) in map(fold, self.cells)

    def text(self, name: str) -> pd.Series:
        return self.cells[self.column(name)].map(str)

    def numbers(self, name: str) -> pd.Series:
        """For one of several files, so that a message names it."""
        cells = self.cells[self.column(name)]
        try:
            return self.notation.parse(cells)
        except UserError as error:
            raise UserError(f"{self.path}: {error}") from None


def fold(text: str) -> str:
    """A key that ignores case, accents, spacing and the dots of Turkish i."""
    bare = unicodedata.normalize("NFKD", text.replace("ı", "i")).casefold()
    return "".join(c for c in bare if not (unicodedata.combining(c) or c.isspace() or c == "_"))


def read_grid(path: Path, *, sheet: str | None = None, decimal: str | None = None) -> Grid:
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        separator, rows = "", _sheet(path, workbook_rows(path, data), sheet)
    else:
        text = decode(path, data)
        separator = max(_SEPARATORS, key=lambda each: _agreement(sample_rows(text, each)))
        rows = text_rows(path, text, separator)
    top = _header_line(rows)
    if top is None:
        raise UserError(
            f"{path} holds no table: it needs a row of column names, then a row for each run."
        )
    header = rows[top]
    body = {line: row for line, row in rows.items() if line > top and row != header}
    skipped = _remarks(body)
    for line in skipped:
        del body[line]
    for line, row in body.items():
        if separator and len(row) > len(header) and filled(row[len(header) :]):
            raise UserError(
                f"{path}, line {line}: more cells than the {len(header)} column names. "
                f"Quote any cell that holds {separator!r}, or save with another separator."
            )
    padded = [(row + [""] * len(header))[: len(header)] for row in body.values()]
    cells = pd.DataFrame(padded, index=list(body), columns=range(len(header)), dtype=object)
    cells = cells.loc[:, [name != "" or (cells[i] != "").any() for i, name in enumerate(header)]]
    cells.columns = _names([header[i] or f"column {i + 1}" for i in cells.columns])
    return Grid(path, cells, Notation(cells, separator, decimal), tuple(skipped))


def _agreement(rows: Rows) -> tuple[bool, int]:
    """How well a separator explains the file: rows as wide as the header, then the width."""
    top = _header_line(rows)
    if top is None:
        return False, 0
    below = [row for line, row in rows.items() if line > top and any(map(is_number, row))]
    alike = sum(len(row) == len(rows[top]) for row in below)
    return 2 * alike > len(below), sum(is_number(cell) for row in below for cell in row)


def _sheet(path: Path, tables: dict[str, Rows], sheet: str | None) -> Rows:
    if sheet is not None:
        if sheet not in tables:
            raise UserError(f"{path} has no sheet {sheet!r}. It has: {', '.join(tables)}.")
        return tables[sheet]
    full = [name for name, rows in tables.items() if len(rows) > 2 and _header_line(rows)]
    if len(full) > 1:
        raise UserError(f"{path} has several tables ({', '.join(full)}): choose with --sheet.")
    return tables[full[0]] if full else next(iter(tables.values()), {})


def _header_line(rows: Rows) -> int | None:
    """The fullest row of words above the first row that looks like a run."""
    numeric = [row for row in rows.values() if filled(row) > 1 and any(map(is_number, row))]
    if not numeric:
        return None
    usual = Counter(map(filled, numeric)).most_common(1)[0][0]
    above: dict[int, int] = {}
    for line, row in rows.items():
        numbers, width = sum(map(is_number, row)), filled(row)
        if numbers and above and 2 * width > usual and 2 * max(above.values()) > usual:
            break
        if width > 1 and not numbers:
            above[line] = len({cell for cell in row if cell != ""})
    named = [
        line
        for line in above
        if not all(_MINITAB_COLUMN.fullmatch(str(cell)) for cell in rows[line] if cell != "")
    ]
    top = max(named or above, key=above.__getitem__, default=None)
    return None if top is None or top == max(rows) else top


def _remarks(body: Rows) -> list[int]:
    """Rows that share nothing with the runs (units, footnotes), and rows of totals."""
    seen = Counter((i, cell) for row in body.values() for i, cell in enumerate(row))
    lines = []
    for line, row in body.items():
        places = [(i, cell) for i, cell in enumerate(row) if cell != ""]
        alone = all(seen[place] == 1 for place in places) and not any(map(is_number, row))
        total = seen[places[0]] == 1 and _SUMMARY_ROW.fullmatch(str(places[0][1]))
        if alone or total or len(places) == 1:
            lines.append(line)
    return lines


def _names(header: list[Cell]) -> list[str]:
    counts: Counter[str] = Counter()
    names = []
    for cell in header:
        name = " ".join(str(cell).split())
        counts[name] += 1
        names.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return names
