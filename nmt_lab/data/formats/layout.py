"""Which two columns of a table hold the pair, judged from its first rows.

The user's setting decides first, then a header, then the layouts of Tatoeba and manythings.org.
Without these, a table must have just two columns of text.
"""

import re
from collections import Counter
from dataclasses import dataclass

from multirun_designs import UserError
from nmt_lab.data.formats import headings
from nmt_lab.data.formats.cells import Row, extent, filled
from nmt_lab.data.inputs import Reading
from nmt_lab.data.languages import words

TITLE_ROWS = 10
NUMBER = re.compile(r"[-+]?\d[\d.,\s]*(?:[eE][-+]?\d+)?")
CREDIT = re.compile(r"CC[- ]?(BY|0)\b.*", re.IGNORECASE)
# What a crawl keeps beside the text: an address, a domain, or a hash or other identifier.
ADDRESS = re.compile(r"https?://\S+|[\w.-]+\.[a-z]{2,}(?:/\S*)?|(?=\S*\d)[\w.:+/#=-]{8,}", re.ASCII)
LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:[_-]\w{2,4})*", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    name: str
    columns: headings.Columns
    width: int
    start: int  # the first row of pairs
    header: list[str] | None = None
    tags: headings.Columns = ()  # the columns that give the languages of each row
    optional_tail: bool = False  # the attribution may be missing


class LayoutFinder:
    def __init__(self, sample: list[Row], separator: str | None, reading: Reading) -> None:
        self.sample, self.separator, self.reading = sample, separator, reading
        self.item, self.pair, self.options = reading.item, reading.pair, reading.options
        extents = Counter(extent(cells) for _, cells in self.sample if filled(cells) > 1)
        self.width = extents.most_common(1)[0][0] if extents else 2
        top = [cells for _, cells in self.sample[: TITLE_ROWS + 1]]
        self.start = next((i for i, cells in enumerate(top) if not self._is_title(cells)), 0)

    def find(self) -> Layout:
        if not self.options.columns and self.width == 4 and self._mostly(LANGUAGE_TAG, 0, 1):
            cells = self.sample[self.start][1]
            headed = not all(LANGUAGE_TAG.fullmatch(cell.strip()) for cell in cells[:2])
            return Layout("Tatoeba Challenge layout", (2, 3), 4, self.start + headed, tags=(0, 1))
        if layout := self._with_header():
            return layout
        if self.start:
            line = self.sample[self.start][0]
            self.reading.warn(f"skipped what stands above line {line} as a title.")
        return self._by_number() if self.options.columns else self._by_content()

    def _is_title(self, cells: list[str]) -> bool:
        return filled(cells) < 2 and (len(cells) < 2 or bool(cells[0].strip()))

    def _error(self, problem: str, index: int | None = None) -> UserError:
        line, cells = self.sample[self.start if index is None else index]
        shown = " | ".join(cell[:30] for cell in cells[:16])
        return self.item.error(line, f"{problem} ({shown}). {headings.COLUMNS_REMEDY}")

    def _mostly(self, pattern: re.Pattern[str], *columns: int) -> bool:
        cells = [cell for index in columns for cell in self._column(index)]
        return 3 * sum(bool(pattern.fullmatch(cell)) for cell in cells) >= 2 * len(cells) > 0

    def _holds_languages(self, index: int) -> bool:
        known = all(self.pair.code_of(cell.lower()) for cell in self._column(index)[:3])
        return known and self._mostly(LANGUAGE_TAG, index)

    def _holds_labels(self, index: int) -> bool:
        """A few single words over and over, such as a domain or a split."""
        cells = self._column(index)
        return 3 * len(set(cells)) <= len(cells) and not any(" " in cell for cell in cells)

    def _column(self, index: int) -> list[str]:
        rows = (cells for _, cells in self.sample[self.start :] if index < len(cells))
        return [cell for cells in rows if (cell := cells[index].strip())]

    def _with_header(self) -> Layout | None:
        pair, columns = self.pair, self.options.columns
        by_name = any(isinstance(column, str) for column in columns or ())
        for index, (line, cells) in enumerate(self.sample[: TITLE_ROWS + 1]):
            languages = {headings.heading_language(cell, pair) for cell in cells} - {None}
            # Below the first row, "en" and "it" in a sentence must not make a header.
            certain = len(languages) > 1 or bool(headings.by_role(cells))
            if not (index <= self.start or certain or by_name):
                continue
            if columns and not (certain or by_name):
                continue
            chosen, tags = headings.choose(cells, line, self.reading)
            below = self.sample[index + 1 :]
            if certain and below and cells[:2] == below[0][1][:2] and self._holds_languages(0):
                return None  # every row starts with its languages, so this is no header
            if below and (tagged := [c + 1 for c in chosen if self._holds_languages(c)]):
                raise self._error(f"column {tagged[0]} holds language codes, not text", index)
            if chosen:
                width = max(extent(cells), min(len(cells), self.width))  # the last may be unnamed
                return Layout("with a header", chosen, width, index + 1, cells, tags)
            if certain and index <= self.start and not columns:
                raise self._error(f"the header does not name both sides of {pair}", index)
        return None

    def _by_number(self) -> Layout:
        chosen = headings.by_option([""] * self.width, self.reading)
        if not chosen:
            wanted = list(self.options.columns or ())
            raise self._error(f"data.read.columns={wanted} names no two of these columns")
        return Layout("no header", chosen, self.width, self.start)

    def _by_content(self) -> Layout:
        first, everything = self.sample[self.start][1], range(self.width)
        credits = [index for index in everything if self._mostly(CREDIT, index)]
        numbers = [index for index in everything if self._mostly(NUMBER, index)]
        texts = [i for i in everything if self._column(i) and i not in credits + numbers]
        unnamed = f"no header names both sides of {self.pair}"
        if tags := [index + 1 for index in texts if self._holds_languages(index)]:
            raise self._error(f"column {tags[0]} holds language codes, and {unnamed}")
        if self.width > 2:
            texts = [index for index in texts if not self._holds_labels(index)]
            if len(texts) > 2 or any("://" in self._column(index)[-1] for index in texts):
                texts = [index for index in texts if not self._mostly(ADDRESS, index)]
        elif not numbers:
            texts = [0, 1]
        if len(texts) != 2:
            raise self._error(f"{len(texts)} of {self.width} columns hold text, and {unnamed}")
        words_over_numbers = any(not NUMBER.fullmatch(c.strip()) for c in _at(first, numbers))
        top, *below = (_at(cells, texts) for _, cells in self.sample[self.start :][:2])
        header_is_likely = (
            words_over_numbers
            or self.separator != "tab"
            or (headings.has_heading_words(top) and not any(map(headings.has_heading_words, below)))
        )
        if headings.hint_at_languages(top, self.pair) or (
            header_is_likely and all(map(headings.is_heading, top))
        ):
            raise self.item.error(
                self.sample[self.start][0],
                f"{unnamed}, and this row ({' | '.join(top)}) may be a header or a pair. Head the "
                f"columns {self.pair.source} and {self.pair.target}; or, if it is a pair, number "
                "the source and the target column: data.read.columns=[1,2].",
            )
        columns = texts[0], texts[1]
        if credits or self._list_language():
            chosen = self._english_first(columns)
            return Layout("manythings.org list", chosen, self.width, self.start, optional_tail=True)
        name = "Tatoeba export" if (texts, numbers) == ([1, 3], [0, 2]) else "no header"
        chosen = headings.directed(columns, self.reading)
        return Layout(name, chosen, self.width, self.start)

    def _list_language(self) -> str | None:
        """The language of a file named like manythings.org's `tur.txt`."""
        name = words(self.item.name)
        code = self.pair.code_of(name[0]) if name[1:] == ["txt"] and len(name[0]) == 3 else None
        return None if code == "en" else code

    def _english_first(self, columns: headings.Columns) -> headings.Columns:
        if "en" not in self.pair.codes or self._list_language() not in (None, *self.pair.codes):
            other = self._list_language() or "another language"
            raise self.item.error(
                self.sample[self.start][0],
                f"a manythings.org list of en and {other}, but the pair is {self.pair}. Set the "
                "right pair; if it is no such list, data.read.columns=[1,2] reads it as it stands.",
            )
        if not self._list_language():
            headings.reversed_by_name(self.reading)  # for other languages
        return columns if self.pair.source.code == "en" else (columns[1], columns[0])


def _at(cells: list[str], columns: list[int]) -> list[str]:
    return [cells[index] for index in columns if index < len(cells)]
