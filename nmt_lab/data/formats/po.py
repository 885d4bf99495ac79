"""gettext catalogues: one, whose messages are the other language, or two, paired by message.

Fuzzy entries are a tool's guesses, and are left out like the untranslated ones.
"""

import polib

from multirun_designs import UserError
from nmt_lab.data.formats.tagged import by_tags
from nmt_lab.data.inputs import Input, Pairs, Reading

CHARSET = r"Content-Type:.*charset=([\w-]+)"
Key = tuple[str | None, str]  # the context and the message


def read(reading: Reading) -> Pairs:
    catalogues = [_catalogue(item, reading) for item in reading.inputs]
    sides = [_texts(catalogue) for catalogue in catalogues]
    tags = str(reading.pair.source), str(reading.pair.target)
    if len(sides) == 1:
        tags = _languages(catalogues[0], reading)
        sides.insert(0, {key: key[1] for key in sides[0]})
    else:  # In the catalogue of their own language, messages need no translation.
        for side, tag, catalogue in zip(sides, tags, catalogues, strict=False):
            if reading.pair.side_of(_messages_language(catalogue)) == tags.index(tag):
                side.update({key: key[1] for other in sides for key in other if not side.get(key)})
    rows = [tuple(side.get(key, "") for side in sides) for key in sides[0]]
    yield from by_tags(((1, tags, row) for row in rows if all(row[:2])), reading)
    if skipped := sum(not all(row[:2]) for row in rows):
        reading.warn(f"skipped {skipped:,} messages that are fuzzy or not translated.")


def _catalogue(item: Input, reading: Reading) -> polib.POFile:
    encoding = item.declared(CHARSET, reading.options.encoding)
    try:
        return polib.pofile(item.whole(encoding) + "\n", encoding="utf-8")
    except OSError as error:
        raise UserError(f"{item} cannot be read: {error}. Mend it there.") from None


def _texts(catalogue: polib.POFile) -> dict[Key, str]:
    texts = {}
    for entry in (entry for entry in catalogue if not entry.obsolete):
        forms = [form for _, form in sorted(entry.msgstr_plural.items())] or [entry.msgstr]
        # Only of one or two forms is it known which is the singular and which the plural.
        forms = forms if len(forms) <= 2 and not entry.fuzzy else [""]
        for message, form in zip((entry.msgid, entry.msgid_plural), forms, strict=False):
            texts[entry.msgctxt, message] = form
    return texts


def _messages_language(catalogue: polib.POFile) -> str:
    return catalogue.metadata.get("X-Source-Language") or "en"


def _languages(catalogue: polib.POFile, reading: Reading) -> tuple[str, str]:
    """The header names the translations' language, or else the file's name or folder does."""
    pair, messages = reading.pair, _messages_language(catalogue)
    named = (tag for label in reading.item.labels for tag in pair.tags(label) if pair.code_of(tag))
    other = pair.source if pair.side_of(messages) == 1 else pair.target
    found = (tag for tag in named if pair.code_of(tag) != pair.code_of(messages))
    return messages, catalogue.metadata.get("Language") or next(found, str(other))
