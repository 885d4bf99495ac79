"""The tokens of a parser: one for each word, and two for each label.

A rare word is read as its shape and ending, such as <Aa0> or <a…ing>. That tells its part of
speech, which is most of what a parser needs, and a treebank is too small to teach more.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from nmt_lab.trees.tree import PLACEHOLDER

UNKNOWN_WORD = "<unk>"
UNKNOWN_LABEL = "X"
"""The Penn Treebank's own name for a constituent of no known kind."""
FEWEST = 3
"""Occurrences of a spelling that gets a token."""
ENDINGS = (3, 2, 1)
SHAPE = 4


def spellings(word: str) -> Iterator[str]:
    """From the most exact on. A word is read as the first that has a token."""
    yield f" {word}"  # The space keeps words apart from all other tokens.
    yield f" {word.lower()}"
    shape = "".join(kind for kind, _ in groupby(map(_kind, word)))[:SHAPE]
    yield from (f"<{shape}…{word[-letters:].lower()}>" for letters in ENDINGS)
    yield f"<{shape}>"
    yield UNKNOWN_WORD


def word_tokens(counts: Counter[str], size: int) -> list[str]:
    """At most `size`. Each kind of spelling takes up to half of the room that is left, and is
    counted on the words that have no token yet, so that every token is trained."""
    tokens, left = {UNKNOWN_WORD}, {word: spellings(word) for word in counts}
    while left:
        offered, found = {word: next(rest) for word, rest in left.items()}, Counter[str]()
        for word, spelling in offered.items():
            found[spelling] += counts[word]
        new = (s for s, count in found.items() if count >= FEWEST and s not in tokens)
        tokens.update(sorted(new, key=lambda s: (-found[s], s))[: (size - len(tokens)) // 2])
        left = {word: rest for word, rest in left.items() if offered[word] not in tokens}
    return sorted(tokens)


def bracket_tokens(symbols: Iterable[str]) -> list[str]:
    """In the order that `nmt_lab.symbols` lays down."""
    labels = {symbol[1:] for symbol in symbols if symbol != PLACEHOLDER} | {UNKNOWN_LABEL}
    return [PLACEHOLDER, *(bracket + label for label in sorted(labels) for bracket in "()")]


def _kind(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else "-"
