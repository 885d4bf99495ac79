"""XML, streamed an element at a time. No entity is expanded, and no other file is read."""

import html
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from nmt_lab.data.inputs import BOM, Reading, too_long

Element = Any  # lxml has no public name for the type

CHUNK = 1 << 16
RUN_IN_LINES = 20  # XLIFF may embed a whole document, so text that is no segment gets more room
CODES = {"bpt", "ept", "it", "ph", "ut"}  # these hold the original document's formatting
DECLARED = r"""^\s*<\?xml[^>]*encoding=["']([\w.-]+)"""
# Translation tools write these, though XML forbids them.
CONTROLS = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:[xX]0*(?:[0-8bcefBCEF]|1[\da-fA-F])|0*(?:[0-8]|1[124-9]|2\d|3[01]));"
)


def elements(reading: Reading, *names: str) -> Iterator[Element]:
    """The elements of these names, in any namespace. Each is dropped when the next is asked for."""
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{spelling}" for name in names for spelling in (name, name.upper())],
        encoding="utf-8",
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for chunk in _chunks(reading):
            parser.feed(chunk.encode())
            for _, element in parser.read_events():
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        parser.close()
    except etree.XMLSyntaxError as error:
        raise reading.item.error(
            error.lineno or 1,
            f"not well-formed XML: {error.msg}. Mend it there; a bare & is written &amp;.",
        ) from None


def children(element: Element, name: str) -> list[Element]:
    return list(element.iterchildren(f"{{*}}{name}", f"{{*}}{name.upper()}"))


def text_of(element: Element) -> str:
    """The text, with that of inline elements but without formatting codes."""
    parts = [element.text or ""]
    for child in element:
        if child.tag is etree.Entity:
            parts.append(html.unescape(child.text))
        elif child.tag.rpartition("}")[2].lower() not in CODES:
            parts.append(text_of(child))
        parts.append(child.tail or "")
    return "".join(parts)


def _chunks(reading: Reading) -> Iterator[str]:
    item, options = reading.item, reading.options
    start = item.start(options.encoding)
    if "<!ENTITY" in start:
        raise item.error(
            1 + start.partition("<!ENTITY")[0].count("\n"),
            "declares XML entities, which can expand without bound or read other files. "
            "Remove the <!ENTITY> declarations and write their text in place.",
        )
    line, run, started = 1, 0, False
    with item.text(item.declared(DECLARED, options.encoding)) as text:
        while chunk := text.read(CHUNK):
            if "&" in chunk[-10:]:
                chunk += text.read(10)
            run = 0 if "<" in chunk or "\n" in chunk else run + len(chunk)
            if run > RUN_IN_LINES * options.max_line:
                raise item.error(line, too_long(options))
            line += chunk.count("\n")
            if chunk := chunk if started else chunk.lstrip(BOM).lstrip():
                started = True
                yield CONTROLS.sub(" ", chunk)
