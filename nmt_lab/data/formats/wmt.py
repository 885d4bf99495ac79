"""The test sets of WMT and IWSLT: a file of SGML a language, or since 2021 one XML file.

Segments are paired by document and number, not by position, and every reference is kept.
"""

import re
from collections.abc import Iterator
from xml.sax.saxutils import unescape

from nmt_lab.data.formats.markup import Element, children, elements, text_of
from nmt_lab.data.formats.tagged import Tagged, by_tags
from nmt_lab.data.inputs import Input, Pairs, Reading

TAG = re.compile(r"<(doc|seg|refset)\b([^>]*)>|</seg\s*>", re.IGNORECASE)
ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
UNCLOSED = "this <seg> is never closed. Add its </seg>."

Key = tuple[str, str]  # the document and the segment
Segments = dict[Key, tuple[int, dict[str, str]]]  # the line, and the text of each translator


def read_xml(reading: Reading) -> Pairs:
    return by_tags(_xml_rows(reading), reading)


def _xml_rows(reading: Reading) -> Tagged:
    def texts(side: Element) -> dict[str, str]:
        return {seg.get("id", str(n)): text_of(seg) for n, seg in enumerate(side.iter("{*}seg"), 1)}

    skipped = 0
    for document in elements(reading, "doc"):
        references: dict[str, list[dict[str, str]]] = {}
        for reference in children(document, "ref"):
            references.setdefault(reference.get("lang", ""), []).append(texts(reference))
        skipped += not references
        for source in children(document, "src"):
            for language, versions in references.items():
                for number, text in texts(source).items():
                    row = (text, *(version.get(number, "") for version in versions))
                    yield document.sourceline, (source.get("lang", ""), language), row
    if skipped:
        reading.warn(f"skipped {skipped:,} documents that have no reference.")


def read_sgml(reading: Reading) -> Pairs:
    files = {item: _segments(item, reading) for item in reading.inputs}
    for item, segments in files.items():
        for other, others in files.items():
            for document, segment in (key for key in segments if key not in others):
                raise item.error(
                    segments[document, segment][0],
                    f"segment {segment} of document {document} is not in {other}. "
                    "Give the source and the reference file of the same test set.",
                )
    sources, *targets = files.values()
    for key, (_, versions) in sources.items():
        references = (text for target in targets for text in target[key][1].values())
        yield next(iter(versions.values())), *references


def _segments(item: Input, reading: Reading) -> Segments:
    segments: Segments = {}
    for line, key, translator, text in _scanned(item.whole(reading.options.encoding), item):
        versions = segments.setdefault(key, (line, {}))[1]
        if translator in versions:
            raise item.error(
                line,
                f"segment {key[1]} of document {key[0]} stands twice. "
                "If these are two references, give each its own sysid.",
            )
        versions[translator] = unescape(text, {"&quot;": '"', "&apos;": "'"})
    return segments


def _scanned(content: str, item: Input) -> Iterator[tuple[int, Key, str, str]]:
    """The line, key, translator and text of each segment. No XML parser: & and < stand bare."""
    document = segment = translator = ""
    line, seen, count, opened, start = 1, 0, 0, 0, 0
    for tag in TAG.finditer(content):
        line, seen = line + content.count("\n", seen, tag.start()), tag.start()
        if not tag[1]:
            if opened:
                yield opened, (document, segment), translator, content[start : tag.start()]
            opened = 0
            continue
        if opened:
            raise item.error(opened, UNCLOSED)
        found = {name.lower(): "".join(value) for name, *value in ATTRIBUTE.findall(tag[2])}
        translator = found.get("sysid") or found.get("refid") or translator
        identifier = found.get("docid") or found.get("id") or str(count + 1)
        if tag[1].lower() == "doc":
            document = identifier
        elif tag[1].lower() == "seg":
            segment, opened, start, count = identifier, line, tag.end(), count + 1
    if opened:
        raise item.error(opened, UNCLOSED)
