"""Which of a table's headings, or of a record's keys, are the source and the target."""

import re
from collections.abc import Sequence

from multirun_designs import UserError
from nmt_lab.data.inputs import Reading
from nmt_lab.data.languages import Language, Pair, words

# For the source and the target: the usual headings, and those that count in their absence.
USUAL = (
    {"src", "source", "input", "kaynak"},
    {"tgt", "trg", "target", "translation", "output", "reference", "hedef"},
)
ROLES = (
    USUAL[0] | {"sources", "inputs", "original", "orig", "orijinal", "ausgangstext", "原文"},
    USUAL[1]
    | {"targets", "translations", "translated", "outputs", "ref", "references", "çeviri"}
    | {"übersetzung", "zieltext", "traduction", "译文"},
)
FILLERS = {"text", "texts", "sentence", "sentences", "word", "words", "phrase", "phrases", "column"}
VAGUE = {"col", "segment", "line", "lang", "language", "left", "right", "from", "to", "mt", "metin"}
NOT_TEXT = {"id", "ids", "len", "length", "count", "score", "lang", "language", "author", "url"}
NUMBERED_REFERENCE = re.compile(r"ref(?:erence)?[ _.-]?(?:\d\d?|[a-d])", re.IGNORECASE)
LANGUAGE = {"lang", "language"}
REGION = re.compile(r"(?<=^[a-z]{2})[_-][A-Z]{2}$|(?<=^[a-z]{3})_[A-Z][a-z]{3}$")  # fr-FR, fra_Latn
COLUMNS_REMEDY = (
    "Name the source and the target column, by heading or by number from 1: "
    "data.read.columns=[1,2]."
)

Columns = tuple[int, ...]  # the source's, and that of each reference


def is_heading(cell: str) -> bool:
    return len(cell) <= 60 and len(words(cell)) <= 4 and not cell.rstrip().endswith(tuple(".?!"))


def heading_language(cell: str, pair: Pair) -> str | None:
    """The language that a heading consists of, fillers aside."""
    ignored = FILLERS | ROLES[0] | ROLES[1]
    label = [word for word in words(REGION.sub("", cell.strip())) if word not in ignored]
    return pair.code_of(label[0]) if len(label) == 1 and is_heading(cell) else None


def has_heading_words(cells: Sequence[str]) -> bool:
    """Whether a cell is nothing but the words of headings: Translation, text_a, Column 1."""
    known = FILLERS | VAGUE | ROLES[0] | ROLES[1]
    labels = [set(re.findall(r"[^\W\d_]{2,}", " ".join(words(cell)))) for cell in cells]
    return all(map(is_heading, cells)) and any(label and label <= known for label in labels)


def hint_at_languages(cells: Sequence[str], pair: Pair) -> bool:
    """Whether two cells that make no clear header may still say which language is where."""
    if len(cells) != 2 or any(len(c) > 60 or c.rstrip().endswith(tuple(".?!")) for c in cells):
        return False
    named = {heading_language(cell, pair) for cell in cells}
    return (len(named) > 1 and not named.isdisjoint(pair.codes)) or any(
        pair.source.mentioned_in(first) and pair.target.mentioned_in(second)
        for first, second in (cells, cells[::-1])
    )


def _named(headings: Sequence[str], language: Language) -> list[int]:
    labels = {index: words(cell) for index, cell in enumerate(headings) if is_heading(cell)}
    found = [
        index
        for index, label in labels.items()
        if language.named_in(label) and (NOT_TEXT - language.spellings).isdisjoint(label)
    ]
    found = [index for index in found if not language.is_borrowed(headings[index])] or found
    plain = [index for index in found if set(labels[index]) <= language.spellings | FILLERS]
    return plain or found


def _in_role(headings: Sequence[str], role: set[str]) -> list[int]:
    return [
        index
        for index, cell in enumerate(headings)
        if is_heading(cell) and (label := set(words(cell)) - FILLERS) and label <= role
    ]


def choose(headings: Sequence[str], line: int, reading: Reading) -> tuple[Columns, Columns]:
    """The columns of the text, and those that give each row's languages. Either may be empty."""
    if reading.options.columns:
        chosen = by_option(headings, reading)
        _note_contradiction(headings, chosen, reading)
        return chosen, ()
    if chosen := _by_language(headings, line, reading):
        return chosen, ()
    roles = by_role(headings)
    return _settle_roles(headings, roles, line, reading) if roles else ((), ())


def _by_language(headings: Sequence[str], line: int, reading: Reading) -> Columns:
    languages = reading.pair.source, reading.pair.target
    sides = [_named(headings, language) for language in languages]
    if not all(sides) or sides[0] == sides[1]:
        return ()
    for found, language in zip(sides, languages, strict=True):
        if len(found) > 1:
            names = " and ".join(repr(headings[index]) for index in found)
            problem = f"{names} could each be the {language} text. {COLUMNS_REMEDY}"
            raise reading.item.error(line, problem)
    return sides[0][0], sides[1][0]


def by_role(headings: Sequence[str]) -> Columns:
    source, target = (
        _in_role(headings, usual) or _in_role(headings, role)
        for usual, role in zip(USUAL, ROLES, strict=True)
    )
    further = [i for i, cell in enumerate(headings) if NUMBERED_REFERENCE.fullmatch(cell.strip())]
    is_clear = len(source) == 1 and len(target) <= 1 and bool(target or further)
    return (*source, *target, *further) if is_clear else ()


def _settle_roles(
    headings: Sequence[str], roles: Columns, line: int, reading: Reading
) -> tuple[Columns, Columns]:
    """The text columns, and `src_lang` and `tgt_lang` if there are such.

    Beside `text` or `english`, a `source` column may only say where the sentence was found.
    """
    pair, labels = reading.pair, [set(words(cell)) for cell in headings]
    for index, (cell, label) in enumerate(zip(headings, labels, strict=True)):
        is_text = (label and label <= FILLERS) or heading_language(cell, pair) in pair.codes
        if is_text and index not in roles:
            first, second = (headings[role] for role in roles[:2])
            raise reading.item.error(
                line, f"{cell!r}, {first!r} and {second!r} could each be text. {COLUMNS_REMEDY}"
            )
    tags = by_role([" ".join(label - LANGUAGE) if label & LANGUAGE else "" for label in labels])
    return (roles, tags) if tags else (directed(roles, reading), ())


def _note_contradiction(headings: Sequence[str], chosen: Columns, reading: Reading) -> None:
    """`data.read.columns` applies to all files, and may have been meant for another."""
    pair = reading.pair
    if [_named(headings, side) for side in (pair.target, pair.source)] == [[c] for c in chosen]:
        reading.warn(
            f"data.read.columns reads {headings[chosen[0]]!r} as {pair.source} and "
            f"{headings[chosen[1]]!r} as {pair.target}. The setting applies to all your files."
        )


def by_option(headings: Sequence[str], reading: Reading) -> Columns:
    names = [cell.strip().casefold() for cell in headings]
    found = []
    for column in reading.options.columns or ():
        if isinstance(column, int) and column <= len(names):
            found.append(column - 1)
        elif isinstance(column, str) and names.count(column.strip().casefold()) == 1:
            found.append(names.index(column.strip().casefold()))
    return tuple(found) if len(set(found)) == 2 else ()


def reversed_by_name(reading: Reading) -> bool:
    """Whether the file's name, or else its folder's, puts the target first."""
    item, pair = reading.item, reading.pair
    for label in item.labels:
        stated = pair.stated_in(label)
        if stated and set(stated) == set(pair.codes):
            return stated[0] != pair.source.code
        if stated and label == item.name:
            raise UserError(
                f"{item} is named as {'-'.join(stated)} text, but the pair is {pair}. Give each "
                f"pair its own files, as data.pairs.{pair}.train=PATH, or set the right pair. "
                "If the name misleads, data.read.columns=[1,2] reads the file as it stands."
            )
        if stated:
            reading.warn(
                f"it is read as {pair}, though it lies in {label}, which suggests "
                f"{'-'.join(stated)}. Check the pair."
            )
    return False


def directed(columns: Columns, reading: Reading) -> Columns:
    """Columns that state no language are in the order of the file's name, or else of the pair."""
    if not reversed_by_name(reading):
        return columns
    reading.warn(
        f"it is read backwards for {reading.pair}, as its name or folder puts "
        f"{reading.pair.target} first. If that misleads, rename it, or set data.read.columns for "
        "a table."
    )
    return columns[1], columns[0]
