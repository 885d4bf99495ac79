"""Cut a line that is too long to translate whole, and join what comes back, in any script.

Attention costs the square of a line's length, and a model that has seen only sentences stops
after one. The cuts are made in the text, since one between tokens could fall inside a character.
Every character but spaces is in one piece.
"""

from collections.abc import Iterable, Iterator

import regex

from nmt_lab.data.tokenizer import Tokenizer

CHARACTERS_A_TOKEN = 70  # more than any token has

_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_CJK_MARKS = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f"
_PHRASED = r"\p{Line_Break=Complex_Context}\p{Tibetan}"  # Thai, Lao, Khmer, Burmese …
_CLOSING = r"[\"'\p{Pe}\p{Pf}]"
SENTENCE_END = regex.compile(
    rf"(?<=[\p{{Sentence_Terminal}}…។།]{_CLOSING}?)\s+"
    rf"|(?<=[。！？]{_CLOSING}{{0,2}})(?![。！？]|{_CLOSING})"
)
CUTS = [
    regex.compile(pattern)
    for pattern in (r"(?<=\S)\s|(?<=[、，；：་\u200b])", r"(?<=.)(?<!\u200d)(?=\PM)", r"(?<=.)")
]
"""Between words or phrases if there are any, and else not between a letter and its accent."""
UNSPACED_EDGE = regex.compile(f"[{_CJK}{_CJK_MARKS}]")
WORD = regex.compile(rf"(?:[{_CJK}]{{1,2}}|[{_PHRASED}]{{1,5}})\p{{P}}*|[^\s{_CJK}{_PHRASED}]+")


def count_words(text: str) -> int:
    """Between spaces. Two Chinese or Japanese characters count as one, and five Thai or so."""
    return len(WORD.findall(text))


def ids_within(text: str, tokenizer: Tokenizer, limit: int) -> list[int] | None:
    """None if they are more than `limit`. A text that cannot fit is not even tokenised."""
    if len(text) > limit * CHARACTERS_A_TOKEN:
        return None
    (ids,) = tokenizer.encode([text])
    return ids if len(ids) <= limit else None


def pieces(text: str, tokenizer: Tokenizer, limit: int) -> Iterator[list[int]]:
    """The ids of each sentence, halved until it has at most `limit` tokens or one character."""
    for sentence in SENTENCE_END.split(text):
        yield from filter(None, _halves(sentence, tokenizer, limit))


def joined(translations: Iterable[str]) -> str:
    """With spaces between them, except where Chinese or Japanese would have none."""
    parts: list[str] = []
    for text in filter(None, translations):
        spaced = parts and not UNSPACED_EDGE.search(parts[-1][-1] + text[0])
        parts.append(f" {text}" if spaced else text)
    return "".join(parts)


def _halves(text: str, tokenizer: Tokenizer, limit: int) -> Iterator[list[int]]:
    text = text.strip()
    if len(text) <= 1:
        yield from tokenizer.encode([text])
    elif (ids := ids_within(text, tokenizer, limit)) is not None:
        yield ids
    else:
        found = ([m.start() for m in each.finditer(text) if m.start() < len(text)] for each in CUTS)
        cut = min(next(filter(None, found)), key=lambda at: abs(2 * at - len(text)))
        yield from _halves(text[:cut], tokenizer, limit)
        yield from _halves(text[cut:], tokenizer, limit)
