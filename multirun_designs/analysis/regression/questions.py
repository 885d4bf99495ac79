"""What a model is asked: sums of its coefficients, each with a meaning in the response's units.

| kind | meaning |
|---|---|
| effect | high minus low; for an interaction, half the change in one effect, as with two levels |
| comparison | one level minus another |
| trend | the rise of the straight line through the levels' means, from the first to the last |
| quadratic | the mean of the fitted parabola's ends minus its middle: negative for a hump |
| interaction | how far one combination of levels lies from what the main effects predict |
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from typing import Any

import numpy as np

from multirun_designs.analysis.layout import Row, partly_aliased
from multirun_designs.analysis.regression.model import Model, Sample
from multirun_designs.design.quadratic import sum_coded, term_columns
from multirun_designs.design.terms import Term

LEAST_LEAK_NAMED = 0.3


@dataclass(frozen=True, eq=False)
class Question:
    term: Term
    name: str
    kind: str
    vector: np.ndarray
    """Over the term's own columns."""
    levels: tuple[Any, ...] = ()
    """Those compared, the later first; in an interaction one a factor, or None for its effect."""


def questions(model: Model) -> list[Question]:
    return [question for term in model.terms for question in of_term(model.sample, term)]


def of_term(sample: Sample, term: Term) -> Iterator[Question]:
    label = sample.label(term)
    if len(set(term)) < len(term):
        yield Question(term, label, "quadratic", np.array([1.0]))
    elif all(_is_simple(sample, index) for index in term):
        yield Question(term, label, "effect", np.array([2.0]))
    elif len(term) == 1:
        yield from _of_levels(sample, term[0])
    elif len(term) == 2:
        yield from _of_cells(sample, term)


def weights_of(model: Model, asked: list[Question]) -> np.ndarray:
    """Times the response, the answers: (questions, runs)."""
    rows = [each.vector @ model.strata.solver[model.columns[each.term]] for each in asked]
    return np.array(rows).reshape(len(asked), len(model.sample.y))


def described(model: Model, asked: list[Question]) -> list[Row]:
    """Each question's row of `Analysis.effects`, labelled with the terms that leak into it."""
    sample = model.sample
    left_out = {
        sample.label(t): term_columns(sample.codings, sample.points, t) for t in model.left_out
    }
    rows = []
    for question, weights in zip(asked, weights_of(model, asked), strict=True):
        scale = np.abs(question.vector).max()
        leaks = {name: max(weights @ own / scale, key=abs) for name, own in left_out.items()}
        rivals = tuple(
            f"-{name}" if leak < 0 else name
            for name, leak in leaks.items()
            if abs(abs(leak) - 1) < 1e-6 and len(question.vector) == left_out[name].shape[1] == 1
        )
        partly = [
            name
            for name, leak in leaks.items()
            if abs(leak) >= LEAST_LEAK_NAMED and not {name, f"-{name}"} & set(rivals)
        ]
        label = " = ".join([question.name, *rivals])
        label = partly_aliased(label, partly)
        rows.append(
            row_of(sample, question) | {"label": label, "aliases": rivals, "rivals": rivals}
        )
    return rows


def row_of(sample: Sample, question: Question) -> Row:
    factors = tuple(sample.names[index] for index in dict.fromkeys(question.term))
    return {
        "term": question.name,
        "label": question.name,
        "kind": question.kind,
        "factors": factors,
        "order": len(factors),
        "aliases": (),
        "rivals": (),
        "levels": question.levels,
        "code": sample.code(question.term),
    }


def trends(sample: Sample, index: int) -> dict[str, np.ndarray]:
    """Over the columns of a numeric factor that is fitted as a category."""
    levels, scale = sample.codings[index].levels, sample.scales[index]
    if not scale.numeric or sample.codings[index].numeric or len(levels) < 3:
        return {}
    x = scale.coded(levels)
    x = (2 * x - x[0] - x[-1]) / (x[-1] - x[0])
    line, parabola = (np.linalg.pinv(np.vander(x, size))[0] for size in (2, 3))
    means = _means(sample, index)
    return {"trend": 2 * line @ means, "quadratic": parabola @ means}


def _is_simple(sample: Sample, index: int) -> bool:
    return sample.codings[index].numeric or len(sample.codings[index].levels) == 2


def _means(sample: Sample, index: int) -> np.ndarray:
    """Each level's mean less the grand mean: (levels, columns)."""
    count = len(sample.codings[index].levels)
    return sum_coded(np.arange(count), count)


def _of_levels(sample: Sample, index: int) -> Iterator[Question]:
    name, levels, means = sample.names[index], sample.codings[index].levels, _means(sample, index)
    for kind, vector in trends(sample, index).items():
        yield Question((index,), f"{name}, {'linear' if kind == 'trend' else kind}", kind, vector)
    for first, second in combinations(range(len(levels)), 2):
        pair = levels[second], levels[first]
        vector = means[second] - means[first]
        yield Question((index,), f"{name}: {pair[0]} vs {pair[1]}", "comparison", vector, pair)


def _of_cells(sample: Sample, term: Term) -> Iterator[Question]:
    names = [sample.names[index] for index in term]
    simple = [_is_simple(sample, index) for index in term]
    rises = [
        np.array([2.0]) if plain else trends(sample, index).get("trend")
        for index, plain in zip(term, simple, strict=True)
    ]
    if rises[0] is not None and rises[1] is not None:
        yield Question(
            term, f"{sample.label(term)}, linear", "trend", np.kron(rises[0], rises[1]) / 2
        )
    sides: list[dict[Any, np.ndarray]] = [
        {None: np.array([2.0])}
        if plain
        else dict(zip(sample.codings[index].levels, _means(sample, index), strict=True))
        for index, plain in zip(term, simple, strict=True)
    ]
    for levels in product(*sides):
        parts = (
            n if level is None else f"{n}={level}" for n, level in zip(names, levels, strict=True)
        )
        vector = reduce(np.kron, (side[level] for side, level in zip(sides, levels, strict=True)))
        yield Question(term, " × ".join(parts), "interaction", vector, levels)
