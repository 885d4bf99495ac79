"""Reads Penn Treebank brackets, however they are laid out, into the trees that parsers learn.

As is usual, function tags and indices (NP-SBJ-1) are cut off, and traces (-NONE-) are dropped with
the constituents that hold nothing else. Whatever outer bracket a tree has is dropped too. NLTK's
reader is not used, since it knows no line numbers and skips or flattens a malformed tree.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from nmt_lab.symbols import DEEPEST
from nmt_lab.trees.tree import PLACEHOLDER, ROOT, Tree

TOKEN = re.compile(r"[()]|[^() \t\r\n\f\v]+")
"""Other spaces, as in 10 000, are part of a word."""
FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")
OUTER = ("", ROOT, "ROOT", "S1")
TRACE = "-NONE-"
REMARK = re.compile(r"\s*(\*x\*|[#;%]|<(?!.*\([^()]*\())")
"""Between trees, such a line is a licence, a comment, or SGML with no tree in it."""


class Malformed(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass
class _Bracket:
    label: str | None = None
    """None until the token after the bracket has been read."""
    word: str | None = None
    children: bool = False
    sequence: list[str] = field(default_factory=list)


class _Reader:
    """Of one tree, which starts on `line`."""

    def __init__(self, line: int) -> None:
        self.line = self._here = line
        self._open: list[_Bracket] = []
        self._words: list[str] = []
        self._tags: list[str] = []

    def take(self, token: str, line: int) -> Tree | None:
        """The tree, if `token` ends it."""
        self._here = line
        if token == "(":
            self._begin()
        elif token != ")":
            self._name("_".join(token.split()) or "_")
        else:
            sequence = self._end(self._open.pop())
            if not self._open:
                return Tree(tuple(sequence), tuple(self._words), tuple(self._tags))
            self._open[-1].sequence += sequence
        return None

    def _begin(self) -> None:
        if self._open:
            parent = self._open[-1]
            if parent.word is not None:
                raise self._untagged(parent.word)
            parent.label, parent.children = parent.label or "", True
            if not parent.label and len(self._open) > 1:
                raise self._fault("holds a bracket without a label, or is not closed before it")
            if len(self._open) - (self._open[0].label in OUTER) > DEEPEST:
                raise self._fault(f"is nested more than {DEEPEST} deep, which is the limit")
        self._open.append(_Bracket())

    def _name(self, token: str) -> None:
        bracket = self._open[-1]
        if bracket.label is None:
            bracket.label = token
        elif bracket.children or bracket.word is not None:
            raise self._untagged(token)
        else:
            bracket.word = token

    def _end(self, bracket: _Bracket) -> list[str]:
        label = bracket.label or ""
        if bracket.word is not None:
            if label == TRACE:
                return []
            self._words.append(bracket.word)
            self._tags.append(label)
            return [PLACEHOLDER]
        if label not in OUTER and not bracket.children:
            raise self._fault(f"has nothing in ({label:.40})")
        # Some files have several outer brackets, as in ( (TOP …) ).
        if not bracket.sequence or (label in OUTER and all(b.label in OUTER for b in self._open)):
            return bracket.sequence
        label = FUNCTION_TAGS.sub("", label)
        return [f"({label}", *bracket.sequence, f"){label}"]

    def _untagged(self, word: str) -> Malformed:
        return self._fault(f"has the word {word:.40} without a tag of its own, as in (NN cat)")

    def _fault(self, problem: str) -> Malformed:
        where = "" if self._here == self.line else f" (see line {self._here})"
        return Malformed(self.line, f"the tree that starts here {problem}{where}.")


def read_trees(lines: Iterable[str]) -> Iterator[tuple[int, Tree]]:
    """Each tree with the line that it starts on. One such as (()) has no words."""
    reader = None
    for number, line in enumerate(lines, 1):
        if reader is None and REMARK.match(line):
            continue
        for token in TOKEN.findall(line):
            if reader is None and token != "(":
                found = "a closing bracket too many" if token == ")" else f"the text {token:.40}"
                raise Malformed(number, f"{found} stands outside any tree, such as (S (NN cat)).")
            reader = reader or _Reader(number)
            if (tree := reader.take(token, number)) is not None:
                yield reader.line, tree
                reader = None
    if reader:
        raise Malformed(reader.line, "the tree that starts here lacks a closing bracket.")


def read_tree(text: str) -> Tree:
    """The one tree of a line."""
    found = [tree for _, tree in read_trees([text])]
    if len(found) > 1:
        raise Malformed(1, f"{len(found)} trees stand where one should.")
    return found[0] if found else Tree((), (), ())
