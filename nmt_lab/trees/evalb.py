"""Labelled brackets, counted as Sekine and Collins's EVALB does with COLLINS.prm.

EVALB leaves a sentence out where the two trees tag its punctuation differently, which flatters the
score. Here the gold tags say what is punctuation in both trees, so a parse needs no tags and
every sentence counts.
"""

from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from nmt_lab.trees.tree import ROOT, Tree

PUNCTUATION = frozenset([",", ":", ".", "``", "''"])
UNCOUNTED = PUNCTUATION | {ROOT}
EQUAL_LABELS = {"PRT": "ADVP"}
SHORT = 40
"""The most words, with punctuation, of the sentences that are also scored apart."""
SIGNATURE = "evalb:COLLINS.prm|punctuation:gold"


class Counts(NamedTuple):
    """Of the brackets of one sentence, or summed over many. Scores are in per cent."""

    parsed: float
    gold: float
    matched: float

    @property
    def recall(self) -> float:
        return 100 * self.matched / self.gold if self.gold else 0.0

    @property
    def precision(self) -> float:
        return 100 * self.matched / self.parsed if self.parsed else 0.0

    @property
    def f1(self) -> float:
        return 200 * self.matched / (self.gold + self.parsed) if self.matched else 0.0


def count(gold: Tree, parsed: Tree) -> Counts:
    """`parsed` has the words of `gold`, or none if the parser failed."""
    positions = [0, *accumulate(tag not in PUNCTUATION for tag in gold.tags)]
    wanted, found = (
        Counter(
            (EQUAL_LABELS.get(label, label), positions[start], positions[end])
            for label, start, end in tree.constituents()
            if positions[start] < positions[end] and label not in UNCOUNTED
        )
        for tree in (gold, parsed)
    )
    return Counts(found.total(), wanted.total(), (wanted & found).total())
