"""Lines from a terminal, a pipe or a file, as many at a time as have arrived.

Lines end as in `data/inputs.py`: at a line feed, or at CR in a text without any. The text is UTF-8,
or UTF-16 if its BOM says so.
"""

import codecs
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from multirun_designs import UserError
from nmt_lab.data.inputs import Input

CHUNK = 1 << 18
LONGEST_LINE = 1_000_000
"""Characters: a book without line breaks."""
REMEDY = "Save it as UTF-8, or convert it on the way, as with iconv -f cp1254 -t utf-8."


def file_line_groups(path: Path) -> Iterator[list[str]]:
    with Input(path).open() as stream:
        yield from line_groups(stream.read, str(path))


def line_groups(read: Callable[[int], bytes], name: str) -> Iterator[list[str]]:
    """`read` gives up to so many bytes, and none at the end. Lines before a bad one come out."""
    done = 0
    try:
        for lines in _split(_decoded(read)):
            good = next((n for n, line in enumerate(lines) if len(line) > LONGEST_LINE), len(lines))
            if not done and "\0" in lines[0]:
                raise UserError(f"{name}, line 1: zero bytes: UTF-16, or not text. {REMEDY}")
            if good:
                yield [line.lstrip("\ufeff").rstrip("\r") for line in lines[:good]]
            done += good
            if good < len(lines):
                raise UserError(
                    f"{name}, line {done + 1}: more than {LONGEST_LINE:,} characters, the limit "
                    "for a line. Put each sentence or paragraph on a line of its own."
                )
    except UnicodeDecodeError as error:
        problem = f"not {error.encoding.upper()} text"
        raise UserError(f"{name}, line {done + 1}: {problem}. {REMEDY}") from None


def _decoded(read: Callable[[int], bytes]) -> Iterator[str]:
    first = read(CHUNK)
    wide = first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    rest = iter(lambda: read(CHUNK), b"") if first else ()
    try:
        yield from codecs.iterdecode(chain([first], rest), "utf-16" if wide else "utf-8")
    except UnicodeDecodeError as error:
        yield error.object[: error.start].decode(error.encoding)
        raise


def _split(texts: Iterator[str]) -> Iterator[list[str]]:
    """Holds back no more than the longest line: what is longer comes out as it stands."""
    rest, ending = "", ""
    for text in texts:
        rest += text
        ending = ending or ("\n" if "\n" in text else "\r" if len(rest) > LONGEST_LINE else "")
        if ending:
            *lines, rest = rest.split(ending)
            if lines := [*lines, rest] if len(rest) > LONGEST_LINE else lines:
                yield lines
    if rest:
        yield [rest] if ending else rest.removesuffix("\r").split("\r")
