"""UTF-8 lines from a terminal, a pipe or a file, as many at a time as have arrived.

Lines end as in `data/inputs.py`: at a line feed, or at CR in a text without any.
"""

from collections.abc import Callable, Iterator

from multirun_designs.errors import UserError

CHUNK = 1 << 18
REMEDY = "Save it as UTF-8, or convert it on the way, as with iconv -f cp1254 -t utf-8."


def line_groups(read: Callable[[int], bytes], name: str) -> Iterator[list[str]]:
    """`read` gives up to so many bytes, and none at the end. Lines before a bad one come out."""
    done = 0
    for group in _byte_lines(read):
        lines: list[str] = []
        problem = ""
        for line in group:
            if done == 0 and not lines and b"\0" in line:
                problem = "zero bytes: UTF-16, or not text"
                break
            try:
                lines.append(line.decode("utf-8-sig").rstrip("\r"))
            except UnicodeDecodeError:
                problem = "not UTF-8 text"
                break
        done += len(lines)
        if lines:
            yield lines
        if problem:
            raise UserError(f"{name}, line {done + 1}: {problem}. {REMEDY}")


def _byte_lines(read: Callable[[int], bytes]) -> Iterator[list[bytes]]:
    unfinished: list[bytes] = []
    has_line_feeds = False
    while chunk := read(CHUNK):
        head, line_feed, tail = chunk.rpartition(b"\n")
        if line_feed:
            has_line_feeds = True
            yield b"".join([*unfinished, head]).split(b"\n")
            unfinished = []
        unfinished.append(tail)
    if rest := b"".join(unfinished):
        yield [rest] if has_line_feeds else rest.removesuffix(b"\r").split(b"\r")
