"""TMX: translation units, each of which may hold any number of languages."""

from nmt_lab.data.formats.markup import Element, children, elements, text_of
from nmt_lab.data.inputs import Pairs, Reading
from nmt_lab.data.languages import Language

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read(reading: Reading) -> Pairs:
    pair = reading.pair
    known: dict[tuple[str, ...], list[str | None]] = {}
    kept = skipped = 0
    for unit in elements(reading, "tu"):
        segments: dict[str, Element] = {}
        for variant in children(unit, "tuv"):
            for segment in children(variant, "seg"):
                segments.setdefault(variant.get(XML_LANG) or variant.get("lang", ""), segment)
        tags = tuple(segments)
        if tags not in known:
            known[tags] = [_tag(tags, side, unit, reading) for side in (pair.source, pair.target)]
        source, target = known[tags]
        if source is None or target is None:
            skipped += 1
        else:
            kept += 1
            yield text_of(segments[source]), text_of(segments[target])
    if skipped and not kept:
        found = ", ".join(sorted({tag for tags in known for tag in tags}))
        problem = f"no unit holds both sides of {pair}, only {found}. Check the pair."
        raise reading.item.error(1, problem)
    if skipped:
        reading.warn(f"skipped {skipped:,} units that lack a side of {pair}.")


def _tag(tags: tuple[str, ...], language: Language, unit: Element, reading: Reading) -> str | None:
    found = [tag for tag in tags if language.is_tag(tag)]
    found = [tag for tag in found if not language.is_borrowed(tag)] or found
    found = [tag for tag in found if tag.isalpha()] or found
    if len(found) > 1:
        raise reading.item.error(
            unit.sourceline,
            f"this unit holds {' and '.join(found)}. Choose one in the pair, "
            f"as {found[0].replace('-', '_')}.",
        )
    return found[0] if found else None
