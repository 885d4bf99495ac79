"""Subtitles of one film in two languages. Cues are paired by when they are shown."""

import pysubs2

from multirun_designs import UserError
from nmt_lab.data.inputs import Input, Pairs, Reading

SAME_TIME = 0.7  # of the time that either cue is shown
ENOUGH = 0.5  # of the cues. Fewer meet by chance in files that were timed for other cuts.


def read(reading: Reading) -> Pairs:
    sources, *targets = (_cues(item, reading) for item in reading.inputs)
    found = [_simultaneous(sources, target) for target in targets]
    paired, most = len(found[0]), max(len(sources), len(targets[0]))
    if paired < ENOUGH * most:
        raise UserError(
            f"Only {paired:,} of {most:,} cues of {reading.item} and {reading.inputs[1]} are shown "
            "at the same time. Synchronise the subtitles, or align their sentences and give those."
        )
    for index in found[0]:
        yield _text(sources[index]), *(texts.get(index, "") for texts in found)
    if paired < most:
        reading.warn(f"skipped {most - paired:,} cues that have no partner at the same time.")


def _cues(item: Input, reading: Reading) -> list[pysubs2.SSAEvent]:
    try:
        cues = pysubs2.SSAFile.from_string(item.whole(reading.options.encoding).lstrip())
    except (pysubs2.Pysubs2Error, ValueError):
        raise UserError(f"{item} is not SRT, WebVTT or SubStation subtitles. Check it.") from None
    return sorted(cue for cue in cues if cue.is_text and _text(cue))


def _text(cue: pysubs2.SSAEvent) -> str:
    return " ".join(cue.plaintext.split())


def _simultaneous(
    sources: list[pysubs2.SSAEvent], targets: list[pysubs2.SSAEvent]
) -> dict[int, str]:
    """By the index of a source's cue, the text of its partner."""
    found, i, j = {}, 0, 0
    while i < len(sources) and j < len(targets):
        one, other = sources[i], targets[j]
        both = min(one.end, other.end) - max(one.start, other.start)
        either = max(one.end, other.end) - min(one.start, other.start)
        if both >= SAME_TIME * either:
            found[i], i, j = _text(other), i + 1, j + 1
        elif one.end < other.end:
            i += 1
        else:
            j += 1
    return found
