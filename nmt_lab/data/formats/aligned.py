"""Files of one language each, in which line n translates line n."""

import math
import re
from collections.abc import Iterator
from itertools import zip_longest

from multirun_designs import UserError
from nmt_lab.data.formats.shifts import Profile, Shift, find_shift, odds
from nmt_lab.data.inputs import Input, Pairs, Reading

Lines = Iterator[tuple[int, str]]

BLOCK = 100_000  # pairs that are checked for a shift at a time
SLIP = 0.01  # of a block. Automatic alignment slips for a shorter while in most large corpora.
NEAR_LINES = 30
CLEARED, CONVICTED = math.log(20), math.log(500)  # the odds that settle a blank line's case
TALK_METADATA = re.compile(
    r"\s*</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator|transcript)\b"
)
OVERRIDE = "If the files are right as they are, set data.read.check_alignment=false."


def read_lines(reading: Reading) -> Pairs:
    return _aligned(reading, [enumerate(item.lines(reading.options), 1) for item in reading.inputs])


def read_talks(reading: Reading) -> Pairs:
    """IWSLT's train.tags files, in which lines of metadata stand around each talk."""
    return _aligned(reading, [_spoken(item.lines(reading.options)) for item in reading.inputs])


def _spoken(lines: Iterator[str]) -> Lines:
    speaking = False
    for number, line in enumerate(lines, 1):
        if line.strip():
            speaking = not TALK_METADATA.match(line)
        if speaking:
            yield number, line


def _aligned(reading: Reading, files: list[Lines]) -> Pairs:
    checks = [_Check(reading, target) for target in reading.inputs[1:]]
    for row in zip_longest(*files, fillvalue=(0, "")):
        texts = tuple([line.strip() for _, line in row])
        if any(texts):
            for index, check in enumerate(checks, 1):
                check.add((row[0][0], row[index][0]), texts[0], texts[index])
            yield texts
    for check in checks:
        check.finish()


class _Check:
    """Watches the source and one reference file, and stops the reading where they part."""

    def __init__(self, reading: Reading, target: Input) -> None:
        self.reading, self.files = reading, (reading.item, target)
        self.checked = 0
        self._start_block()

    def _start_block(self) -> None:
        self.profiles = Profile(), Profile()
        self.numbers: list[tuple[int, int]] = []  # of the lines; 0 is past a file's end
        self.blanks: tuple[list[int], list[int]] = ([], [])  # where only that side is blank

    def add(self, numbers: tuple[int, int], left: str, right: str) -> None:
        if not (left and right):
            if not (left or right):
                return
            if 0 in numbers:
                raise self._unequal(numbers)
            self.blanks[bool(left)].append(len(self.numbers))
        self.numbers.append(numbers)
        self.profiles[0].add(left)
        self.profiles[1].add(right)
        if len(self.numbers) == BLOCK:
            self._refuse(self._shift())
            self.checked = BLOCK
            self._start_block()

    def finish(self) -> None:
        if self.numbers:
            self._refuse(self._stray_blank() or self._shift() or self._lone_blank())

    def _refuse(self, suspicion: str | None) -> None:
        if suspicion and self.reading.options.check_alignment:
            raise UserError(
                f"{self.files[0]} and {self.files[1]} seem shifted against each other. {suspicion} "
                f"Add or remove the line where they part. {OVERRIDE}"
            )
        if suspicion:
            self.reading.warn(f"it seems shifted against {self.files[1].name}. {suspicion}")

    def _line(self, index: int, side: int) -> str:
        number = self.numbers[min(max(index, 0), len(self.numbers) - 1)][side]
        return f"line {number} of {self.files[side].name}"

    def _shift(self) -> str | None:
        shift = find_shift(*self.profiles)
        if shift is None:
            return None
        where = "below" if shift.offset > 0 else "above"
        said = (
            f"From about {self._line(shift.start, 0)}, {shift.size:,} lines fit the line "
            f"{abs(shift.offset)} {where} their partner better than the partner."
        )
        side = int(shift.offset > 0)
        if near := [at for at in self.blanks[side] if abs(at - shift.start) < NEAR_LINES]:
            said += f" The blank {self._line(near[0], side)} may be the cause."
        if shift.size >= SLIP * (self.checked or len(self.numbers)):
            return said
        self.reading.warn(f"a few lines are shifted against {self.files[1].name}. {said}")
        return None

    def _stray_blank(self) -> str | None:
        """Each file has as many blank lines, as if they stood between sentences, not for one."""
        if not len(self.blanks[0]) == len(self.blanks[1]) > 0:
            return None
        first, second = self.blanks[0][0], self.blanks[1][0]
        between = Shift(
            min(first, second) + 1, abs(first - second) - 1, -1 if first < second else 1
        )
        if odds(*self.profiles, between)[1] > CLEARED:
            return None
        return (
            f"They have equally many blank lines, but in different places: {self._line(first, 0)} "
            f"and {self._line(second, 1)}."
        )

    def _lone_blank(self) -> str | None:
        """A blank last line may hide that one was lost, and another may push the rest down."""
        last = len(self.numbers) - 1
        for side, blanks in enumerate(self.blanks):
            down, start = 1 if side else -1, max(0, last - NEAR_LINES)
            before = Shift(start, last - start, -down)
            if blanks[-1:] == [last] and odds(*self.profiles, before)[1] <= CLEARED:
                return f"The last line, {self._line(last, side)}, is blank, and its partner is not."
            for at in blanks[-1:]:
                if odds(*self.profiles, Shift(at + 1, last - at - 1, down))[0] > CONVICTED:
                    return f"The blank {self._line(at, side)} pushes the lines after it down."
        return None

    def _unequal(self, numbers: tuple[int, int]) -> UserError:
        counts = [sum(1 for _ in file.lines(self.reading.options)) for file in self.files]
        longer = int(numbers[0] == 0)
        hint = self._shift() if self.numbers else None
        if not hint and self.blanks[longer]:
            hint = f"The blank {self._line(self.blanks[longer][0], longer)} may be the cause."
        return UserError(
            f"{self.files[0]} has {counts[0]} lines and {self.files[1]} has {counts[1]}, so line "
            f"{numbers[longer]} of {self.files[longer].name} has no partner. "
            + (f"{hint} " if hint else "")
            + "Line n of one file must translate line n of the other: add or remove the line "
            "where they part."
        )
