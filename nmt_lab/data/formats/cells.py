"""Lines into cells.

In tab-separated text a quotation mark is text: CSV rules would swallow every row after a stray
one. In comma-separated text a row that breaks those rules is taken literally, on its own.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice

from nmt_lab.data.inputs import Reading

Row = tuple[int, list[str]]  # the line's number and its cells

SAMPLE = 1000
MAX_COLUMNS = 1000
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
WRAPPED = re.compile(r'"(?:[^"]|"")*+"')
EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)


def rows(reading: Reading) -> tuple[str, Iterator[Row]]:
    """The name of the separator, and the rows that are not blank."""
    lines = enumerate(reading.lines(), 1)
    start = list(islice(((n, line) for n, line in lines if line.strip()), 1))
    start += islice(lines, SAMPLE)
    if start and (hint := EXCEL_HINT.fullmatch(start[0][1].strip())) and hint[1] in SEPARATORS:
        del start[0]
    sample = [line for _, line in start if line.strip()]
    separator, width = _separator(sample, prefer_tabs=reading.item.suffix != ".csv")
    numbered = chain(start, lines)
    if separator == "\t":
        found = _tab_rows(numbered, sample)
    else:
        found = _quoted_rows(numbered, separator, width, reading)
    return SEPARATORS[separator], (row for row in found if any(map(str.strip, row[1])))


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def extent(cells: list[str]) -> int:
    """The number of cells up to the last that holds anything."""
    return max(index for index, cell in enumerate(cells, 1) if cell.strip())


def _separator(sample: list[str], prefer_tabs: bool) -> tuple[str, int]:
    """The separator that cuts the most lines into the same number of cells, and that number."""
    if prefer_tabs and 2 * sum("\t" in line for line in sample) >= len(sample):
        return "\t", 0
    # Prose has commas too, so in place of tabs a separator must fit nearly all lines.
    best = (0.8 * len(sample), "\t", 0) if prefer_tabs else (0, ",", 0)
    for separator in SEPARATORS:
        widths = Counter(len(_cut(line, separator)) for line in sample)
        del widths[1]
        for width, count in widths.most_common(1):
            if count > best[0]:
                best = (count, separator, width)
    return best[1:]


def _parse(record: str, separator: str) -> list[str] | None:
    """The cells of a record by CSV's rules, or None if it breaks them."""
    if '"' not in record:
        return record.split(separator)
    try:
        return next(csv.reader([record.replace("\r", " ")], delimiter=separator, strict=True))
    except csv.Error:
        return None


def _cut(line: str, separator: str) -> list[str]:
    return _parse(line, separator) or line.split(separator)


def _tab_rows(lines: Iterator[tuple[int, str]], sample: list[str]) -> Iterator[Row]:
    """Spreadsheets and pandas wrap a cell in quotes and double those inside; that is undone.

    A file is taken to be written so only while none of its cells shows a bare quote.
    """
    cells = [cell for line in sample for cell in line.split("\t", MAX_COLUMNS)]
    cells = [cell for cell in cells if cell and not cell.isdigit()]
    quoted = [cell for cell in cells if '"' in cell]
    escaped = all(WRAPPED.fullmatch(cell) for cell in quoted)
    with_commas = [cell for cell in cells if "," in cell]
    wraps_plain_text = (
        any('""' in cell[1:-1] for cell in quoted)
        or len(quoted) == len(cells) > 2
        or (len(quoted) > 2 and quoted == with_commas)
    )
    for number, line in lines:
        row = line.split("\t")
        if escaped and '"' in line:
            for index, cell in enumerate(row):
                if WRAPPED.fullmatch(cell) and (wraps_plain_text or '""' in cell[1:-1]):
                    row[index] = cell[1:-1].replace('""', '"')
        yield number, row


def _quoted_rows(
    lines: Iterator[tuple[int, str]], separator: str, width: int, reading: Reading
) -> Iterator[Row]:
    limit = reading.options.max_line
    csv.field_size_limit(max(csv.field_size_limit(), min(2 * limit, 2**31 - 1)))
    ahead: deque[tuple[int, str]] = deque()
    doubtful: list[int] = []
    while current := (ahead.popleft() if ahead else next(lines, None)):
        number, line = current
        cells = _parse(line, separator)
        if cells is None:
            record, used = _continued(line, ahead, lines, limit)
            cells = _parse(record, separator)
            if cells and len(cells) == width:
                parts = [line, *(ahead.popleft()[1] for _ in range(used))]
                if all(len(_literal(part, separator)) == width for part in parts):
                    doubtful.append(number)
            else:
                cells = _literal(line, separator)
        yield number, cells
    if doubtful:
        reading.warn(
            f"{len(doubtful):,} quoted cells, the first at line {doubtful[0]}, "
            "run over lines that could each be a row. They were joined, as CSV's rules say. "
            "If those quotes are strays, remove them."
        )


def _continued(
    line: str, ahead: deque[tuple[int, str]], lines: Iterator[tuple[int, str]], limit: int
) -> tuple[str, int]:
    """`line` and as many more as it takes to pair its quotes, which stay in `ahead`."""
    parts, quotes, size = [line], line.count('"'), len(line)
    while quotes % 2 and size <= limit:
        if len(parts) > len(ahead):
            ahead.extend(islice(lines, 1))
            if len(parts) > len(ahead):
                break
        parts.append(ahead[len(parts) - 1][1])
        quotes += parts[-1].count('"')
        size += len(parts[-1]) + 1
    return " ".join(parts), len(parts) - 1


def _literal(line: str, separator: str) -> list[str]:
    """Cells of a line with a stray quote: only a properly wrapped cell hides a separator."""
    mark = re.escape(separator)
    cell = f'{mark}(?:"((?:[^"]|"")*+)"(?={mark}|$)|([^{mark}]*))'
    found = re.findall(cell, separator + line)
    return [wrapped.replace('""', '"') or bare for wrapped, bare in found]
