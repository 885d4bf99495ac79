"""Cut a line that is too long to translate whole. Every character but spaces is in one piece.

Attention costs the square of a line's length, and a model that has seen only sentences stops
after one. The cuts are made in the text, since one between tokens could fall inside a character.
"""

import re
from collections.abc import Iterator

from nmt_lab.data.tokenizer import Tokenizer

SENTENCE_END = re.compile(
    r"(?<=[.!?…؟।])\s+|(?<=[.!?…][\"'”’»)])\s+|(?<=[。！？])(?![」』”）。！？])"
)
CHARACTERS_A_TOKEN = 70  # more than any token has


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


def _halves(text: str, tokenizer: Tokenizer, limit: int) -> Iterator[list[int]]:
    text = text.strip()
    if len(text) <= 1:
        yield from tokenizer.encode([text])
    elif (ids := ids_within(text, tokenizer, limit)) is not None:
        yield ids
    else:
        middle = len(text) // 2
        spaces = (text.rfind(" ", 0, middle), text.find(" ", middle))
        cut = min((at for at in spaces if at > 0), key=lambda at: abs(at - middle), default=middle)
        yield from _halves(text[:cut], tokenizer, limit)
        yield from _halves(text[cut:], tokenizer, limit)
