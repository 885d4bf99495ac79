"""A synthetic treebank from a small grammar of English, for a first try without any download.

Whether a prepositional phrase belongs to the noun or to the verb is partly left to chance, which
keeps every model short of a perfect score.
"""

import random
from collections.abc import Iterator

from nmt_lab.trees.penn import read_tree
from nmt_lab.trees.tree import Tree

RULES = {
    "TOP": {"S-MAIN": 1},
    "S-MAIN": {"NP VP .": 8, "PP , NP VP .": 1, "SBAR-ADV , NP VP .": 1, "S , CC S .": 1},
    "S": {"NP VP": 1},
    "SBAR": {"IN-THAT S": 1},
    "SBAR-ADV": {"IN-WHEN S": 1},
    "SBAR-REL": {"WHNP S-GAP": 1},
    "WHNP": {"WDT": 1},
    "S-GAP": {"VP": 1},
    "NP": {"DT NN": 6, "DT JJ NN": 3, "NNS": 2, "JJ NNS": 1, "PRP": 2, "NP-BASE PP": 3}
    | {"NP-BASE SBAR-REL": 1, "NP-BASE CC NP-BASE": 1},
    "NP-BASE": {"DT NN": 3, "DT JJ NN": 1, "NNS": 1},
    "VP": {"VBD NP": 6, "VBD NP PP": 2, "VBD-ALONE": 1, "VBD-ALONE ADVP": 1, "VBD-ALONE PP": 1}
    | {"VBD-SAY SBAR": 1, "VBD-BE ADJP": 1},
    "PP": {"IN NP": 1},
    "ADJP": {"JJ": 2, "RB-VERY JJ": 1},
    "ADVP": {"RB": 1},
}
"""Each symbol's expansions with their weights. What follows a hyphen is no part of the label."""
WORDS = {
    "DT": "the a this every",
    "NN": "baker child doctor farmer fox garden horse kitchen letter map river sailor window",
    "NNS": "apples birds books neighbours boats soldiers stones students",
    "JJ": "old quiet red small strange tired young",
    "PRP": "it you",
    "VBD": "carried found followed painted saw visited watched",
    "VBD-ALONE": "arrived fell slept waited",
    "VBD-SAY": "heard knew said",
    "VBD-BE": "became seemed",
    "IN": "behind from in near with",
    "IN-THAT": "that",
    "IN-WHEN": "after because while",
    "WDT": "that which",
    "RB": "again early quietly",
    "RB-VERY": "rather very",
    "CC": "and or",
    ",": ",",
    ".": ".",
}
MOST_WORDS = 40


def generate(seed: int) -> Iterator[Tree]:
    """Trees without end. No sentence comes twice."""
    chance, seen = random.Random(seed), set()

    def expand(symbol: str) -> str:
        if symbol in WORDS:
            return f"({symbol.partition('-')[0]} {chance.choice(WORDS[symbol].split())})"
        (parts,) = chance.choices(list(RULES[symbol]), list(RULES[symbol].values()))
        return f"({symbol} {' '.join(map(expand, parts.split()))})"

    while True:
        tree = read_tree(expand("TOP"))
        if len(tree.words) <= MOST_WORDS and tree.words not in seen:
            seen.add(tree.words)
            yield tree
