"""Named contrasts as weights on the runs, so that they are judged like any effect.

A setting that names every factor is the mean of its own runs. One that names some is the model's
mean over the others. What else the weights hold is found by applying them to every short term.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from multirun_designs.analysis.expressions import Part, Parts, parse
from multirun_designs.analysis.layout import Layout, Row, partly_aliased, term_row
from multirun_designs.design.terms import Term, columns, term_name
from multirun_designs.spec import Contrast, Factor


class NotEstimableError(Exception):
    """Its text is the reason, as a clause."""


class Asked(NamedTuple):
    terms: list[Row]
    weights: np.ndarray
    """(terms, runs)."""
    lost: list[Row]


@dataclass(frozen=True)
class Questions:
    """What is asked of every group: the design's terms, and then the named contrasts."""

    factors: tuple[Factor, ...]
    contrasts: tuple[Contrast, ...]

    def of(self, layout: Layout) -> Asked:
        return _asked(self, layout)


@lru_cache(maxsize=64)
def _asked(questions: Questions, layout: Layout) -> Asked:
    terms, weights, lost = list(layout.terms), [layout.contrasts], list(layout.lost)
    for contrast in questions.contrasts:
        row = term_row(contrast.name, "contrast", ())
        try:
            own, aliases = weigh(contrast.expression, questions.factors, layout)
        except NotEstimableError as why:
            lost.append(
                {key: row[key] for key in ("term", "label", "order")} | {"reason": str(why)}
            )
        else:
            terms.append(
                row | {"label": partly_aliased(contrast.name, aliases), "aliases": aliases}
            )
            weights.append(own[None])
    return Asked(terms, np.vstack(weights), lost)


@lru_cache(maxsize=1024)
def weigh(
    expression: str, factors: tuple[Factor, ...], layout: Layout
) -> tuple[np.ndarray, tuple[str, ...]]:
    """A weight for each run, and the terms of one or two factors that the sum also holds."""
    parts = parse(expression, factors)
    weights = np.sum([n * _weights(part, factors, layout) for part, n in parts.items()], axis=0)
    if np.abs(weights).max() < 1e-9 * max(map(abs, parts.values())):
        raise NotEstimableError("its terms are aliased, and cancel")
    if layout.structure is None:
        return weights, ()
    names = [factor.name for factor in factors]
    short = [term for order in (1, 2) for term in combinations(range(len(names)), order)]
    beside = weights @ columns(layout.points, short) - [_meant(parts, term) for term in short]
    return weights, tuple(term_name(short[i], names) for i in np.flatnonzero(np.abs(beside) > 1e-7))


def _weights(part: Part, factors: tuple[Factor, ...], layout: Layout) -> np.ndarray:
    if layout.structure is None and not part.levels and len(part.term) == 1:
        # One factor changes at a time, so its effect is its row minus the reference.
        every = tuple(range(len(factors)))
        row, reference = (Part(every, tuple(n * (i in part.term) for i in every)) for n in (1, 0))
        return _weights(row, factors, layout) - _weights(reference, factors, layout)
    chains = layout.structure.chains if layout.structure else ()
    members = [((1, chain.term), *chain.aliases) for chain in chains]
    if not part.levels:
        for chain, weights in zip(members, layout.contrasts, strict=False):
            if sign := next((sign for sign, term in chain if term == part.term), 0):
                return sign * weights
        name = term_name(part.term, [factor.name for factor in factors])
        raise NotEstimableError(f"the finished runs cannot estimate {name}")
    codes = 2 * np.array(part.levels) - 1 if layout.structure else part.levels
    here = (layout.points[:, list(part.term)] == codes).all(axis=1)
    if not here.any():
        named = zip((factors[index] for index in part.term), part.levels, strict=True)
        setting = ", ".join(f"{factor.name} = {factor.levels[level]}" for factor, level in named)
        raise NotEstimableError(f"no finished run has {setting}")
    first = layout.base.shape[1]
    if layout.structure is None or len(part.term) == len(factors):
        mean = here / np.bincount(layout.settings)[layout.settings]
        mean /= mean.sum()
        return mean - mean @ layout.base[:, 1:] @ layout.solver[1:first]
    readings = [
        next((sign * level for sign, term in chain if (level := _level(part, term))), 0)
        for chain in members
    ]
    return layout.solver[0] + np.array(readings) @ layout.solver[first:][: len(members)]


def _level(setting: Part, term: Term) -> int:
    """A term's coded level at a setting; zero if it has a factor that is averaged over."""
    codes = dict(zip(setting.term, setting.levels, strict=True))
    return prod(2 * codes[index] - 1 if index in codes else 0 for index in term)


def _meant(parts: Parts, term: Term) -> float:
    """How many times the contrast is meant to hold the term's coefficient."""
    return sum(
        weight * (_level(part, term) if part.levels else 2 * (part.term == term))
        for part, weight in parts.items()
    )
