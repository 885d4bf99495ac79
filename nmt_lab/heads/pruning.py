"""Orders in which to remove heads, how far each can go, and what that costs on other sentences.

Orders and stopping points come from one sample, and are scored on another.
"""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from multirun_designs import UserError
from nmt_lab.heads.ablation import importance
from nmt_lab.heads.evaluation import Evaluation
from nmt_lab.heads.names import ALL, KINDS, Head
from nmt_lab.heads.options import Options
from nmt_lab.heads.surgery import heads_of, without

IMPORTANCE, RANDOM = "importance", "random"
RERANKINGS = 10
"""Importance is measured anew each time a tenth of the model's heads has gone."""
STEPS = 20
"""The score is tried after each head, or after each twentieth of them if there are many."""
SHARES = (0, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)
"""The points of a curve, besides the chosen one."""


@dataclass(frozen=True, eq=False)
class Limit:
    """How far an order goes before the score first falls by the tolerance."""

    removed: list[Head]
    share: float
    """Where the line from that step to the next meets the tolerance; NaN if the score is lower."""


@dataclass(frozen=True, eq=False)
class Pruning:
    orders: pd.DataFrame
    """The heads of each type in the order of importance."""
    limits: pd.DataFrame
    """What can go on the first sample, and its cost on the second. At random, of all heads."""
    curves: pd.DataFrame


def chosen(valid: Evaluation, scope: str, options: Options, share: float | None) -> list[Head]:
    """What `prune` removes: `share` of the heads of `scope`, or as many as the tolerance allows."""
    if not (size := len(heads_in(valid, scope))):
        raise UserError(f"{valid.sample.run.folder} has no {scope} heads left.")
    order, tolerance = by_importance(valid, scope, normalised=options.normalised), options.tolerance
    if share:
        if not (count := int(share * size + 0.5)):
            raise UserError(f"--share {share:g} of {size} heads rounds to none.")
        return list(islice(order, count))
    found, label = limit(valid, order, size, tolerance), valid.metric.label
    if math.isnan(found.share):
        raise UserError(
            f"The whole model scores {valid.score():.2f} {label}, so a fall of {tolerance:g} "
            "cannot tell where to stop. Give --share."
        )
    if not found.removed:
        raise UserError(
            f"The first step already costs {tolerance:g} {label} on validation, so nothing was "
            "written. Raise --tolerance, or give --share."
        )
    return found.removed


def heads_in(evaluation: Evaluation, scope: str) -> list[Head]:
    return [head for head in heads_of(evaluation.model) if scope in (ALL, head.kind)]


def by_importance(
    evaluation: Evaluation, scope: str = ALL, *, normalised: bool = False
) -> Iterator[Head]:
    """The least important first. A head's worth depends on which others are left.

    Normalising hides that one layer matters more than another, which with few heads a layer is
    most of what there is to know. So the raw score is the default.
    """
    left, removed = heads_in(evaluation, scope), list[Head]()
    step = max(1, len(heads_of(evaluation.model)) // RERANKINGS)
    while left:
        if len(left) > 1:
            scores = importance(without(evaluation.model, removed), evaluation.sample)
            keys = {head: score if normalised else score[::-1] for head, score in scores.items()}
            left.sort(key=keys.__getitem__)
        yield from left[:step]
        removed, left = removed + left[:step], left[step:]


def at_random(heads: list[Head], draws: int) -> list[list[Head]]:
    return [random.Random(f"{heads[0]} {n}").sample(heads, len(heads)) for n in range(draws)]


def limit(evaluation: Evaluation, order: Iterable[Head], size: int, tolerance: float) -> Limit:
    """`order` has `size` heads, and is read no further than is needed."""
    if evaluation.score() <= tolerance:  # It could not fall so far, whatever was removed.
        return Limit([], math.nan)
    rest, removed, before = iter(order), list[Head](), 0.0
    while more := list(islice(rest, max(1, size // STEPS))):
        fall = evaluation.score() - evaluation.score(removed + more)
        if fall >= tolerance:
            further = len(more) * (tolerance - before) / (fall - before)
            return Limit(removed, (len(removed) + further) / size)
        removed, before = removed + more, fall
    return Limit(removed, 1.0)


def pruning(valid: Evaluation, test: Evaluation, options: Options) -> Pruning:
    orders, limits, curves = [], [], []
    for scope in (ALL, *KINDS):
        if not (heads := heads_in(valid, scope)):
            continue
        size, best = len(heads), list(by_importance(valid, scope, normalised=options.normalised))
        orders += [{"type": scope, "step": n, "head": str(head)} for n, head in enumerate(best, 1)]
        counts = {round(size * share) for share in SHARES}
        for draw, order in enumerate([best, *at_random(heads, options.draws)]):
            row = {"type": scope, "order": RANDOM if draw else IMPORTANCE, "draw": draw or None}
            if scope == ALL or not draw:
                found = limit(valid, order, size, options.tolerance)
                limits.append(row | _scored(found, size, valid, test))
            if not draw:  # Chance is shown at this very point too.
                counts.add(len(found.removed))
            for count in sorted(counts):
                score, name = test.score(order[:count]), f"test_{test.metric.name}"
                scores = {name: score, f"{name}_change": score - test.score()}
                curves.append(row | _removed(count, size) | scores)
    tables = (pd.DataFrame(rows).astype({"draw": "Int64"}) for rows in (limits, curves))
    return Pruning(pd.DataFrame(orders), *tables)


def _scored(found: Limit, size: int, valid: Evaluation, test: Evaluation) -> dict[str, float]:
    return (
        _removed(len(found.removed), size)
        | {"prunable_share": found.share}
        | {f"valid_{valid.metric.name}_change": valid.score(found.removed) - valid.score()}
        | {f"test_{name}": value for name, value in test.change(found.removed).items()}
    )


def _removed(count: int, size: int) -> dict[str, float]:
    return {"removed": count, "of": size, "share": count / size}
