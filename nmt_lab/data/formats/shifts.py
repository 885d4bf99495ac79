"""Whether the lines of two files are shifted against each other.

A sentence and its translation have like lengths, and the same digits and question marks. Each line
is a bet that it fits a neighbour of its partner better than the partner itself. In aligned files
that bet is at best fair, so by Ville's inequality winnings of W have a chance below 1 / W from any
one line on. This needs no knowledge of either language or script.
"""

import math
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

OFFSETS = [sign * size for size in range(1, 9) for sign in (1, -1)]
FALSE_ALARM = 1e-3  # the chance, at most, in one block of aligned lines
LENGTH_SLACK = 3
MARKS_COST = 0.3  # other digits or marks count as much as this error in the log of the length
SCALE, STAKE = 0.25, 0.9
NO_MARKS = bytes(set(range(256)) - set(b"0123456789?!"))


@dataclass(frozen=True)
class Shift:
    start: int  # the index of the first shifted line of the first file
    size: int  # the number of such lines
    offset: int  # its translation stands this much further down in the second file


class Profile:
    """All that is kept of each line of a block of one file."""

    def __init__(self) -> None:
        self.lengths, self.marks = array("I"), array("I")

    def add(self, line: str) -> None:
        self.lengths.append(len(line))
        self.marks.append(zlib.crc32(line.encode().translate(None, NO_MARKS)))


def find_shift(first: Profile, second: Profile) -> Shift | None:
    """The stretch that is most surely shifted, if chance cannot explain it."""
    found, most = None, math.log(len(OFFSETS) * (len(first.lengths) + 1) / FALSE_ALARM)
    for offset, gains in zip(OFFSETS, _gains(first, second, *OFFSETS), strict=True):
        wealth = np.concatenate([[0], np.log1p(STAKE * gains).cumsum()])
        won = wealth - np.minimum.accumulate(wealth)
        end = int(won.argmax())
        if won[end] > most:
            start = end - int(wealth[end::-1].argmin())
            found, most = Shift(start, end - start, offset), won[end]
    return found


def odds(first: Profile, second: Profile, suspect: Shift) -> tuple[float, float]:
    """The log of the winnings from betting for, and against, a shift that something suggests."""
    gains = next(_gains(first, second, suspect.offset))[suspect.start :][: suspect.size]
    return np.log1p(STAKE * gains).sum(), np.log1p(-STAKE * gains).sum()


def _gains(first: Profile, second: Profile, *offsets: int) -> Iterator[NDArray[np.float64]]:
    """From -1 to 1: how much better each line fits the line so far below its partner."""
    left, right = (np.log(np.array(side.lengths) + LENGTH_SLACK) for side in (first, second))
    expected, marks = left + (right - left).mean(), np.array(first.marks)

    def cost(offset: int) -> NDArray[np.float64]:
        differs = np.roll(second.marks, -offset) != marks
        return np.abs(np.roll(right, -offset) - expected) + MARKS_COST * differs

    as_paired = cost(0)
    return (np.tanh((as_paired - cost(offset)) / SCALE) for offset in offsets)
