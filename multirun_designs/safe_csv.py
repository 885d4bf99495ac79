"""CSV in which text stays text.

A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@` as a formula, so such text gets a
leading apostrophe. So does text that only looks guarded, which lets `unguard` undo it exactly.
"""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multirun_designs.console import printable
from multirun_designs.files import write_text

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def guard(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def with_notes(table: "pd.DataFrame", notes: Sequence[str]) -> "pd.DataFrame":
    """A spreadsheet has no place for a remark but a column."""
    if notes:
        table = table.copy()
        table.insert(table.shape[1], "note", " ".join(notes), allow_duplicates=True)
    return table


def write_csv(path: Path, table: "pd.DataFrame | Sequence[Mapping[str, Any]]") -> None:
    """Write atomically. Floats keep every digit; missing cells are empty."""
    if isinstance(table, Sequence):
        names = list(dict.fromkeys(name for row in table for name in row))
        rows = [[row.get(name) for name in names] for row in table]
    else:
        names = list(table.columns)
        rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    text = io.StringIO()
    csv.writer(text).writerows(map(_written, row) for row in (names, *rows))
    write_text(path, text.getvalue())


def _written(cell: Any) -> Any:
    if isinstance(cell, str):
        return guard(printable(cell))
    return None if cell != cell else cell
