"""TSV and CSV: the pair in each row, once `layout.py` has settled the columns."""

from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter

from nmt_lab.data.formats.cells import MAX_COLUMNS, SAMPLE, Row, extent, rows
from nmt_lab.data.formats.layout import Layout, LayoutFinder
from nmt_lab.data.formats.tagged import by_tags
from nmt_lab.data.inputs import Input, Pairs, Reading


def read_text(reading: Reading) -> Pairs:
    separator, found = rows(reading)
    reading.notes.layout = f"{separator}-separated"
    return read_rows(found, separator, reading)


def read_rows(found: Iterator[Row], separator: str | None, reading: Reading) -> Pairs:
    """`separator` is None for the rows of a sheet."""
    sample = []
    for number, cells in islice(found, SAMPLE):
        if (width := extent(cells)) > MAX_COLUMNS:
            problem = f"{width:,} columns, and at most {MAX_COLUMNS:,} are read. Keep those of"
            raise reading.item.error(number, f"{problem} {reading.pair}.")
        sample.append((number, cells))
    if not sample:
        return
    layout = LayoutFinder(sample, separator, reading).find()
    reading.notes.layout += f", {layout.name}"
    body = _checked(chain(sample[layout.start :], found), layout, separator, reading.item)
    texts = itemgetter(*layout.columns)
    if layout.tags:
        tags = itemgetter(*layout.tags)
        yield from by_tags(((number, tags(row), texts(row)) for number, row in body), reading)
    else:
        source, *targets = (str(column + 1) for column in layout.columns)
        reading.notes.layout += (
            f"; {reading.pair.source} in column {source}, "
            f"{reading.pair.target} in {' and '.join(targets)}"
        )
        yield from (texts(cells) for _, cells in body)


def _checked(
    body: Iterator[Row], layout: Layout, separator: str | None, item: Input
) -> Iterator[Row]:
    """A line of another width may have its cells in the wrong columns, so it stops the reading."""
    width = layout.width
    needed = max(layout.columns) + 1 if layout.optional_tail else width
    for number, cells in body:
        if separator is None:
            cells = cells + [""] * (width - len(cells))
        elif len(cells) != width and (len(cells) < needed or extent(cells) > width):
            remedy = (
                "Give each pair one line, with a tab between the sentences and none inside them."
                if separator == "tab"
                else f"Put a sentence that holds a {separator} in quotes, and double those inside."
            )
            found = f"{len(cells)} {separator}-separated cells" if cells[1:] else f"no {separator}"
            raise item.error(number, f"{found}, where {width} cells belong. {remedy}")
        if cells != layout.header:  # files joined with `cat` repeat it
            yield number, cells
