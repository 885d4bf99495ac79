"""The one way in for parallel text, whatever its layout.

A sentence comes out as it was written, except that it is one line: tabs and line breaks inside it
become spaces and its ends are trimmed, so no later writer or reader can shift the alignment.
"""

from collections.abc import Sequence
from itertools import zip_longest

from multirun_designs import UserError
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.formats.headings import directed
from nmt_lab.data.inputs import Notes, Pairs, Reading, Segment, too_long
from nmt_lab.data.languages import Pair
from nmt_lab.data.normalise import one_line
from nmt_lab.data.sides import Source


def read_source(source: Source, pair: Pair, options: ReadConfig, notes: Notes) -> Pairs:
    """Each source sentence with its references, before any cleaning. Show the notes' warnings."""
    notes.layout = source.format.name
    reading = Reading(source.inputs, pair, options, notes)
    if source.by_role and directed((0, 1), reading) != (0, 1):
        reading.inputs = source.inputs[1::-1]
    files = " and ".join(map(str, source.inputs))
    complete = False
    for number, texts in enumerate(source.format.read(reading), 1):
        if max(map(len, texts)) > options.max_line:
            raise UserError(f"{files}, sentence pair {number}: {too_long(options)}")
        segment = tuple(map(one_line, texts))
        if len(segment) > 2:  # a missing first reference must not hide the others
            segment = (segment[0], *sorted(segment[1:], key=lambda text: not text))
        if segment[0] and segment[1]:
            complete = True
        if segment[0] or segment[1]:
            yield segment
    if not complete:
        raise UserError(
            f"{files}: no {pair} sentence pair from line 1 to the end (read as {notes.layout}). "
            "Check that this is the file you mean, and that both sides hold text."
        )


def streams(segments: Sequence[Segment]) -> tuple[list[str], list[str], list[list[str | None]]]:
    """The sources, the references, and further references with None where a source has fewer."""
    sources, references, *more = zip_longest(*segments)
    return list(sources), list(references), [[text or None for text in each] for each in more]
