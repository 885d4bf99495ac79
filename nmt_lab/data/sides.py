"""Which files are the two sides of a file pair, judged by their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from multirun_designs import UserError
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.formats import LINES, TABLE, Format, by_suffix, format_of
from nmt_lab.data.inputs import Input
from nmt_lab.data.languages import Pair

ROLES = {"src": 0, "source": 0, "tgt": 1, "trg": 1, "target": 1, "ref": 1, "reference": 1}
# What tells one reference from another: test.ref0.de, test.ref.A.de, test.refB.de, test.de.1
REFERENCE_MARK = re.compile(
    r"(?:(?<=ref)|(?<=reference))[._-]?(?:\d\d?|[a-d])(?![a-z\d])|(?<=[a-z])[._-]?\d\d?(?=(\.txt)?$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    """One file that holds both languages, or the source's file and one for each reference."""

    format: Format
    inputs: tuple[Input, ...]
    by_role: bool = False  # a.src and a.tgt, which state no language

    def __str__(self) -> str:
        return " + ".join(item.member or item.path.name for item in self.inputs)


@dataclass(frozen=True)
class Half:
    """One side of a file pair. Its partner has the same `stem` and the other `side`."""

    input: Input
    side: int
    stem: tuple[str, ...]
    loose: bool  # pt_BR where pt was asked for, or cmn for zh: good only if there is no better
    by_role: bool
    numbered: bool = False  # one of several references


def halves_of(items: Sequence[Input], pair: Pair) -> list[Half]:
    items = [item for item in items if (by_suffix(item) or LINES).files != "one"]
    named = {item: half_of(item, pair) for item in items}
    sources = {half.stem for half in named.values() if half and half.side == 0}
    for item, half in named.items():
        # A number that a source has too is that of a shard, and not of a reference.
        if not (half and half.stem in sources) and REFERENCE_MARK.search(item.name):
            unmarked = half_of(item, pair, REFERENCE_MARK.sub("", item.name))
            if unmarked and unmarked.side == 1 and unmarked.stem in sources:
                named[item] = replace(unmarked, numbered=True)
    halves = [half for half in named.values() if half]
    exact = {(half.side, half.stem) for half in halves if not half.loose}
    return [half for half in halves if not (half.loose and (half.side, half.stem) in exact)]


def half_of(item: Input, pair: Pair, name: str | None = None) -> Half | None:
    """A file's side, from the last language in its name, its role or its folder."""
    tags = pair.tags(name or item.name)
    stem = [tag for tag in tags if tag not in ROLES]
    stated = pair.stated_in(item.name)
    ours = [index for index, tag in enumerate(stem) if pair.side_of(tag) is not None]
    of_both = len(ours) == 2 and stated is not None  # corpus.en-tr.src
    loose = by_role = False
    if ours and not of_both:
        if ours[-1] < len(stem) - 1 and pair.code_of(stem[-1]):  # corpus.en-fr.fr
            return None
        tag = stem.pop(ours[-1])
        side = pair.side_of(tag)
        language = pair.target if side else pair.source
        loose = ("_" in tag and not language.variant) or language.is_borrowed(tag)
    elif roles := [ROLES[tag] for tag in tags if tag in ROLES]:
        if not of_both and any(pair.code_of(tag) for tag in stem[-2:]):  # news-ref.fra.txt
            return None
        side, by_role = roles[-1], True
    else:
        folder = pair.tags(item.labels[1])
        side = pair.side_of(folder[0]) if len(folder) == 1 else None
    return None if side is None else Half(item, side, tuple(stem), loose, by_role)


def partners(half: Half, candidates: Sequence[Half]) -> list[Half]:
    """The files of the other side with the same name: those of its own folder, if any."""
    found = [other for other in candidates if other.side != half.side and other.stem == half.stem]
    return [other for other in found if other.input.path.parent == half.input.path.parent] or found


def choices(half: Half, candidates: Sequence[Half]) -> list[list[Half]]:
    """The file pairs that a file could form unasked. Beside a.de, a.de.1 may be an old copy."""
    found = partners(half, candidates)
    if plain := [[half, other] for other in found if not other.numbered]:
        return plain
    return [[half, *found]] if found else []


def join(halves: Sequence[Half], pair: Pair, options: ReadConfig) -> Source:
    ordered = sorted(halves, key=lambda half: (half.side, half.numbered, half.input.name))
    inputs = tuple(half.input for half in ordered)
    return Source(common_format(inputs, pair, options), inputs, all(h.by_role for h in halves))


def common_format(inputs: Sequence[Input], pair: Pair, options: ReadConfig) -> Format:
    """In one side of a file pair, a tab is only part of a sentence."""
    first, *others = (
        LINES if (found := format_of(item, pair, options)) is TABLE else found for item in inputs
    )
    for item, other in zip(inputs[1:], others, strict=True):
        if other != first or first.files == "one":
            raise UserError(
                f"{inputs[0]} ({first.name}) and {item} ({other.name}) make no file pair. Give two "
                "files of one language each in the same format, or one that holds both languages."
            )
    return first
