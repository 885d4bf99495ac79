"""Text for a terminal: the one table, and the one escape of control characters."""

import re
import sys
from collections.abc import Collection, Sequence

from wcwidth import ljust, rjust, width

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(text: str) -> str:
    """With a space for each character by which a stranger's text could steer a terminal, reverse
    a line or break XML and LaTeX. Newlines stay."""
    return _CONTROL.sub(" ", text)


def printable_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def text_table(
    rows: Sequence[Sequence[str]], *, right: Collection[int] = (), indent: str = ""
) -> str:
    """Aligned columns, two spaces apart. Those whose index is in `right` are flush right."""
    columns = []
    for index, column in enumerate(zip(*rows, strict=True)):
        cells = [printable_line(cell) for cell in column]
        pad, size = rjust if index in right else ljust, max(map(width, cells))
        columns.append([pad(cell, size) for cell in cells])
    return "\n".join(indent + "  ".join(row).rstrip() for row in zip(*columns, strict=True))


def warn(text: str) -> None:
    print(f"Warning: {printable(text)}", file=sys.stderr, flush=True)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def duration(seconds: float) -> str:
    seconds = round(seconds)
    if seconds < 60:
        return f"{seconds} s"
    if seconds < 3600:
        return f"{seconds // 60} min {seconds % 60:02} s"
    return f"{seconds // 3600} h {seconds // 60 % 60:02} min"


def brief(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
