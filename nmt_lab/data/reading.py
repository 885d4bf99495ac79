"""The one way in for parallel text, whatever its layout.

A sentence comes out as it was written, except that it is one line: tabs and line breaks inside it
become spaces and its ends are trimmed, so no later writer or reader can shift the alignment.
"""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from multirun_designs.errors import UserError
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.formats.aligned import read_aligned, read_sgml
from nmt_lab.data.formats.headings import directed
from nmt_lab.data.formats.records import read_json, read_parquet
from nmt_lab.data.formats.table import read_table
from nmt_lab.data.formats.tmx import read_tmx
from nmt_lab.data.inputs import Notes, Pairs, Segment
from nmt_lab.data.languages import Pair
from nmt_lab.data.locate import Source, locate
from nmt_lab.data.normalise import one_line

TWO_FILES = {"aligned": read_aligned, "sgml": read_sgml}
ONE_FILE = {"table": read_table, "json": read_json, "parquet": read_parquet, "tmx": read_tmx}


def read_pairs(paths: Sequence[str | Path], pair: str, options: ReadConfig, notes: Notes) -> Pairs:
    """(source, target) from each of `paths` in turn, before any cleaning. Show the warnings."""
    languages = Pair.parse(pair)
    for source in locate(paths, languages, options):
        yield from read_source(source, languages, options, notes)


def streams(segments: Sequence[Segment]) -> tuple[list[str], list[str], list[list[str | None]]]:
    """The sources, the references, and further references with None where a source has fewer."""
    sources, references, *more = zip_longest(*segments)
    return list(sources), list(references), [[text or None for text in each] for each in more]


def read_source(source: Source, pair: Pair, options: ReadConfig, notes: Notes) -> Pairs:
    if source.kind in TWO_FILES:
        order = directed((0, 1), source.inputs[0], pair, notes) if source.by_role else (0, 1)
        first, second = (source.inputs[index] for index in order)
        pairs = TWO_FILES[source.kind](first, second, options, notes)
    else:
        pairs = ONE_FILE[source.kind](source.inputs[0], pair, options, notes)
    complete = False
    for left, right in pairs:
        left, right = one_line(left), one_line(right)
        if left and right:
            complete = True
        if left or right:
            yield left, right
    if not complete:
        raise UserError(
            f"{' and '.join(map(str, source.inputs))}: no {pair} sentence pair from line 1 to the "
            f"end{f' (read as {notes.layout})' if notes.layout else ''}. Check that this is the "
            "file you mean, and that both sides hold text."
        )
