"""A tree as its words and the sequence of Vinyals et al. 2015 (arXiv 1412.7449).

    (TOP (S (NP (DT The) (NN cat)) (VP (VBD sat))))        (S (NP XX XX )NP (VP XX )VP )S

A placeholder stands for each word with its tag, and the outer bracket is implied. The sequence is
the only form that a tree has here, so nothing recurses.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

PLACEHOLDER = "XX"
ROOT = "TOP"
ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"})


def words_of(sentence: str) -> list[str]:
    """What stands between spaces, with round brackets as a treebank spells them."""
    return sentence.translate(ESCAPES).split()


@dataclass(frozen=True)
class Tree:
    sequence: tuple[str, ...]
    words: tuple[str, ...]
    tags: tuple[str, ...]

    @classmethod
    def over(cls, sentence: str, sequence: Sequence[str]) -> Self:
        """A parser's tree, whose tags are placeholders.

        A search finds no sequence if the weights are not numbers. The tree is then flat.
        """
        words = tuple(words_of(sentence))
        tags = (PLACEHOLDER,) * len(words)
        return cls(tuple(sequence) or tags, words, tags)

    @classmethod
    def right_branching(cls, sentence: str) -> Self:
        """The usual baseline: an S, and a VP from each later word but the last to the end."""
        labels = ["S", *["VP"] * (len(words_of(sentence)) - 2)]
        opening = [symbol for label in labels for symbol in (f"({label}", PLACEHOLDER)]
        last = [PLACEHOLDER] * (len(words_of(sentence)) - len(labels))
        return cls.over(sentence, [*opening, *last, *(f"){label}" for label in reversed(labels))])

    @property
    def sentence(self) -> str:
        return " ".join(self.words)

    def constituents(self) -> Iterator[tuple[str, int, int]]:
        """The label of each, the position of its first word, and that after its last."""
        starts, position = [], 0
        for symbol in self.sequence:
            if symbol == PLACEHOLDER:
                position += 1
            elif symbol[0] == "(":
                starts.append(position)
            else:
                yield symbol[1:], starts.pop(), position

    def __str__(self) -> str:
        """Penn Treebank brackets on one line."""
        leaves, parts = zip(self.tags, self.words, strict=True), [f"({ROOT}"]
        for symbol in self.sequence:
            if symbol == PLACEHOLDER:
                parts.append(" ({} {})".format(*next(leaves)))
            else:
                parts.append(f" {symbol}" if symbol[0] == "(" else ")")
        # NLTK would take a word's last backslash for the escape of the bracket after it.
        return "".join([*parts, ")"]).replace("\\)", "\\ )")
