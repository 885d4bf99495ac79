"""Rows that each state their two languages, so that one file may mix directions and pairs."""

from collections import Counter
from collections.abc import Iterator

from nmt_lab.data.inputs import Pairs, Reading, Segment

Tagged = Iterator[tuple[int, tuple[str, str], Segment]]  # the line, the languages, the texts


def by_tags(rows: Tagged, reading: Reading) -> Pairs:
    pair = reading.pair
    others: Counter[str] = Counter()
    sides: dict[tuple[str, str], tuple[int | None, int | None]] = {}
    first = 0
    for number, tags, texts in rows:
        if tags not in sides:
            sides[tags] = pair.side_of(tags[0]), pair.side_of(tags[1])
        if sides[tags] == (0, 1):
            yield texts
        elif sides[tags] == (1, 0):
            yield texts[1], texts[0]
        else:
            others["-".join(tags)] += 1
            first = first or number
    names = ", ".join(name for name, _ in others.most_common(3))
    if others and len(others) == len(sides):
        raise reading.item.error(first, f"its rows are {names}, not {pair}. Set the right pair.")
    if others:
        reading.warn(
            f"skipped {others.total():,} rows of other languages ({names}), "
            f"the first at line {first}."
        )
