"""Checks that a study's data can answer its questions."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from multirun_designs import UserError
from nmt_lab.data.corpus import Corpus, Split

NEARLY_THE_SAME = 0.05  # of the pairs that the higher level keeps


def pairs_kept(corpus: Corpus, seq_len: float) -> int:
    return int((corpus.train.lengths <= seq_len).sum())


def length_warning(corpus: Corpus, low: float, high: float) -> str | None:
    """A warning if two levels of `seq_len` would train on nearly the same pairs, or on none."""
    low, high = sorted([low, high])
    few, many, total = pairs_kept(corpus, low), pairs_kept(corpus, high), len(corpus.train)
    if few and many - few >= NEARLY_THE_SAME * many:
        return None
    median = int(np.median(corpus.train.lengths))
    remedy = f"Half of the pairs have at most {median} tokens: try levels.seq_len.low={median}."
    if not few:
        return f"seq_len={low} keeps none of the {corpus.pair} training pairs. {remedy}"
    return (
        f"seq_len={low} and seq_len={high} keep nearly the same {corpus.pair} training pairs "
        f"({few / total:.1%} and {many / total:.1%}), so this factor tests nothing. {remedy}"
    )


def refuse_same_data(corpora: Mapping[str, Corpus]) -> None:
    """Two pairs must not share a split's text, unless one is the other read backwards."""
    for (first, one), (second, other) in combinations(corpora.items(), 2):
        same = {
            "train": one.text_digest == other.text_digest,
            "valid": _same_text(one.valid, other.valid),
            "test": _same_text(one.test, other.test),
        }
        if split := next((name for name in same if same[name]), None):
            raise UserError(
                f"pair={first} and pair={second} would use the same {split} text, which cannot be "
                f"in the languages of both. Give each its own: data.pairs.{first}.{split}=PATH "
                f"data.pairs.{second}.{split}=PATH."
            )


def _same_text(one: Split | None, other: Split | None) -> bool:
    if one is None or other is None:
        return False
    return (one.source_text, one.references) == (other.source_text, other.references)
