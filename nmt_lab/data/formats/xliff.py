"""XLIFF 1.2 and 2: a pair for each translated segment."""

from collections.abc import Iterator

from nmt_lab.data.formats.markup import Element, children, elements, text_of
from nmt_lab.data.formats.tagged import Tagged, by_tags
from nmt_lab.data.inputs import Pairs, Reading

UNTRANSLATED = ("new", "needs-translation")  # the target of such a unit is a copy of its source
LANGUAGES = (("source-language", "srcLang"), ("target-language", "trgLang"))


def read(reading: Reading) -> Pairs:
    return by_tags(_rows(reading), reading)


def _rows(reading: Reading) -> Tagged:
    skipped = 0
    for unit in elements(reading, "trans-unit", "segment"):
        around = {k: v for each in [*unit.iterancestors()][::-1] for k, v in each.attrib.items()}
        if unit.get("translate", around.get("translate")) == "no":
            continue
        source, target = (around.get(old) or around.get(new, "") for old, new in LANGUAGES)
        # Stating the target's language is optional.
        other = reading.pair.source if reading.pair.side_of(source) == 1 else reading.pair.target
        found = [texts for texts in _segments(unit) if texts[1].strip()]
        skipped += not found
        yield from ((unit.sourceline, (source, target or str(other)), texts) for texts in found)
    if skipped:
        reading.warn(f"skipped {skipped:,} units that are not translated.")


def _segments(unit: Element) -> Iterator[tuple[str, str]]:
    for source, target in zip(children(unit, "source"), children(unit, "target"), strict=False):
        if target.get("state") in UNTRANSLATED:
            return
        sources, targets = _marked(children(unit, "seg-source")), _marked([target])
        if sources and targets:  # Trados and memoQ cut a paragraph into sentences
            yield from ((text, targets.get(mark, "")) for mark, text in sources.items())
        else:
            yield text_of(source), text_of(target)


def _marked(parents: list[Element]) -> dict[str, str]:
    marks = (mark for parent in parents for mark in parent.iter("{*}mrk"))
    return {mark.get("mid"): text_of(mark) for mark in marks if mark.get("mtype") == "seg"}
