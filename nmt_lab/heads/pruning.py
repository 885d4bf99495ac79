"""Orders in which to remove heads, how far each can go, and what that costs on other sentences.

Orders and stopping points come from one sample, and are scored on another.
"""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from nmt_lab.heads.causes import importance
from nmt_lab.heads.judging import Judge
from nmt_lab.heads.names import ALL, KINDS, Head
from nmt_lab.heads.surgery import heads_of, without

IMPORTANCE, RANDOM = "importance", "random"
STEPS = 20
"""Heads go one at a time, or a twentieth at a time if there are many."""
POINTS = 8
"""On a curve, after the whole model."""


@dataclass(frozen=True, eq=False)
class Limit:
    """How far an order goes before BLEU first falls by the tolerance."""

    removed: list[Head]
    share: float
    """Where the line from that step to the next meets the tolerance; NaN if BLEU is below it."""


@dataclass(frozen=True, eq=False)
class Pruning:
    orders: pd.DataFrame
    """The heads of each type in the order of importance."""
    limits: pd.DataFrame
    """A row for each order: what can go on the first sample, and its cost on the second."""
    curves: pd.DataFrame


def heads_in(judge: Judge, scope: str) -> list[Head]:
    return [head for head in heads_of(judge.model) if scope in (ALL, head.kind)]


def by_importance(judge: Judge, scope: str = ALL) -> Iterator[Head]:
    """The least important first. A head's worth depends on the others, so each step asks anew."""
    left, removed = heads_in(judge, scope), list[Head]()
    step = _step(len(left))
    while left:
        if len(left) > 1:
            scores = importance(without(judge.model, removed), judge.sample)
            left.sort(key=scores.__getitem__)
        yield from left[:step]
        removed, left = removed + left[:step], left[step:]


def limit(judge: Judge, order: Iterable[Head], size: int, tolerance: float) -> Limit:
    """`order` has `size` heads, and is read no further than is needed."""
    if judge.bleu() <= tolerance:  # It could not fall so far, whatever was removed.
        return Limit([], math.nan)
    rest, removed, before = iter(order), list[Head](), 0.0
    while more := list(islice(rest, _step(size))):
        fall = judge.bleu() - judge.bleu(removed + more)
        if fall >= tolerance:
            further = len(more) * (tolerance - before) / (fall - before)
            return Limit(removed, (len(removed) + further) / size)
        removed, before = removed + more, fall
    return Limit(removed, 1.0)


def pruning(chooser: Judge, scorer: Judge, *, tolerance: float, draws: int) -> Pruning:
    orders, limits, curves = [], [], []
    for scope in (ALL, *KINDS):
        if not (heads := heads_in(chooser, scope)):
            continue
        size, best = len(heads), list(by_importance(chooser, scope))
        orders += [{"type": scope, "step": n, "head": str(head)} for n, head in enumerate(best, 1)]
        shuffled = [random.Random(f"{scope} {n}").sample(heads, size) for n in range(draws)]
        counts = {round(size * point / POINTS) for point in range(POINTS + 1)}
        for draw, order in enumerate([best, *shuffled]):
            row = {"type": scope, "order": RANDOM if draw else IMPORTANCE, "draw": draw or None}
            found = limit(chooser, order, size, tolerance)
            limits.append(
                row
                | _removed(len(found.removed), size)
                | {"prunable_share": found.share}
                | {"valid_bleu_change": chooser.bleu(found.removed) - chooser.bleu()}
                | {f"test_{k}": v for k, v in scorer.bleu_change(found.removed).items()}
            )
            if not draw:  # Chance is shown at this very point too.
                counts.add(len(found.removed))
            for count in sorted(counts):
                bleu = scorer.bleu(order[:count])
                scores = {"test_bleu": bleu, "test_bleu_change": bleu - scorer.bleu()}
                curves.append(row | _removed(count, size) | scores)
    tables = (pd.DataFrame(rows).astype({"draw": "Int64"}) for rows in (limits, curves))
    return Pruning(pd.DataFrame(orders), *tables)


def _removed(count: int, size: int) -> dict[str, float]:
    return {"removed": count, "of": size, "share": count / size}


def _step(size: int) -> int:
    return max(1, size // STEPS)
