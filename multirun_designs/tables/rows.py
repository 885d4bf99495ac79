"""From a file to its rows of cells, within limits.

Size is checked before a file is read or unpacked, and shape before any cell is looked at, so that
a file which is no table of runs is refused at once.
"""

import csv
import io
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from multirun_designs.console import printable_line
from multirun_designs.errors import UserError
from multirun_designs.safe_csv import unguard
from multirun_designs.tables.numbers import Cell

Rows = dict[int, list[Cell]]
"""By line number, without the empty ones. An empty cell is ""."""

MOST_MEGABYTES = 25
MOST_ROWS = 100_000
MOST_COLUMNS = 5_000
MOST_CELLS = 2_000_000
MOST_CHARACTERS = 131_072
"""Of a cell. It is csv's own limit too, but other code in the process may have raised that."""

_SAMPLE_CHARACTERS, _SAMPLE_ROWS, _SAMPLE_COLUMNS = 1_000_000, 100, 300
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, RuntimeError)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    _limit(path, len(data) / 10**6, MOST_MEGABYTES, "MB")
    return data


def decode(path: Path, data: bytes) -> str:
    """By its byte-order mark, else as UTF-8, else as Western Windows with the Turkish letters."""
    text = UnicodeDammit(data or b" ", user_encodings=["utf-8", "cp1254"]).unicode_markup or ""
    if "\0" in text:
        raise UserError(f"{path} is not CSV, TSV or xlsx. Save it as one of those.")
    return text


def sample_rows(text: str, separator: str) -> Rows:
    """The top left of the table: enough to judge a separator by."""
    rows = []
    with suppress(csv.Error):
        for line, row in islice(_split(text[:_SAMPLE_CHARACTERS], separator), _SAMPLE_ROWS):
            rows.append((line, row[:_SAMPLE_COLUMNS]))
    return _cleaned(rows)


def text_rows(path: Path, text: str, separator: str) -> Rows:
    try:
        rows = _within_limits(path, _split(text, separator))
    except csv.Error:
        raise UserError(
            f"{path} has a cell of more than {MOST_CHARACTERS:,} characters. "
            "Look for a quotation mark that is never closed."
        ) from None
    return _cleaned((line, list(map(unguard, row))) for line, row in rows)


def workbook_rows(path: Path, data: bytes) -> dict[str, Rows]:
    """By sheet. The limits are for all sheets together."""
    from openpyxl import load_workbook  # slow to import

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = [part for part in archive.infolist() if "/media/" not in part.filename]
            size = sum(part.file_size for part in parts)
            _limit(path, size / 10**6, MOST_MEGABYTES, "MB when unpacked")
            for part in parts:
                with archive.open(part) as file:
                    _limit_xml(path, file.read(size))
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets, cells = {}, 0
        for page in book.worksheets:
            page.reset_dimensions()  # or every row is padded to the size that the file claims
            lines = enumerate(islice(page.iter_rows(values_only=True), 2**20), start=1)
            rows = _within_limits(path, ((line, row) for line, row in lines if row))
            width = max((len(row) for _, row in rows), default=0)
            cells += width * len(rows)
            _limit(path, cells, MOST_CELLS, "cells")
            sheets[page.title] = [(n, [*row, *[None] * (width - len(row))]) for n, row in rows]
    except (*_DAMAGED, SyntaxError, TypeError, ValueError):
        raise UserError(f"{path} is not an xlsx workbook. Save it as xlsx or CSV.") from None
    return {printable_line(name): _cleaned(rows) for name, rows in sheets.items()}


def filled(row: list[Cell]) -> int:
    return len(row) - row.count("")


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in filter(any, reader):
        if max(map(len, row)) > MOST_CHARACTERS:
            raise csv.Error
        yield reader.line_num, row


def _within_limits(
    path: Path, rows: Iterable[tuple[int, Sequence[Any]]]
) -> list[tuple[int, Sequence[Any]]]:
    kept, width = [], 0
    for line, row in rows:
        kept.append((line, row))
        width = max(width, len(row))
        _limit(path, width, MOST_COLUMNS, "columns")
        _limit(path, len(kept), MOST_ROWS, "rows")
        _limit(path, width * len(kept), MOST_CELLS, "cells")
    return kept


def _limit_xml(path: Path, xml: bytes) -> None:
    """By counting tags, which is far quicker than parsing them."""
    _limit(path, xml.count(b"</row>"), MOST_ROWS, "rows")
    _limit(path, xml.count(b"<") - xml.count(b"</"), MOST_CELLS, "cells")
    for row in xml.split(b"</row>"):
        _limit(path, sum(map(row.count, (b"<c ", b"<c>", b"<c/"))), MOST_COLUMNS, "columns")


def _limit(path: Path, amount: float, most: int, unit: str) -> None:
    if amount > most:
        raise UserError(
            f"{path} has more than {most:,} {unit}, which is the limit for a table. "
            "Keep one row for each run, and only the columns that the analysis needs."
        )


def _cleaned(rows: Iterable[tuple[int, Sequence[Any]]]) -> Rows:
    cleaned = ((line, list(map(_clean, row))) for line, row in rows)
    return {line: row for line, row in cleaned if filled(row)}


def _clean(cell: Any) -> Cell:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell
    text = "" if cell is None else printable_line(str(cell))
    return unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b").strip()
