"""The second-order model that response-surface designs are built for, and analysed with.

A term lists factor positions, so `(0,)` is A, `(0, 0)` its square and `(0, 1)` an interaction.
Terms come in tiers, and a tier enters a model whole or not at all: any part would be arbitrary.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from multirun_designs.design.estimable import independent
from multirun_designs.design.scales import Coding
from multirun_designs.design.terms import Term
from multirun_designs.spec import Setting

LEAST_SPARE = 3


def coded_points(codings: Sequence[Coding], settings: Sequence[Setting]) -> np.ndarray:
    """(settings, factors)."""
    return np.column_stack(
        [each.coded([row[index] for row in settings]) for index, each in enumerate(codings)]
    )


def sum_coded(positions: np.ndarray, count: int) -> np.ndarray:
    """A column for each of `count` categories but the first, which is -1 in all."""
    at = (positions[:, None] == np.arange(count)).astype(float)
    return np.asarray(at[:, 1:] - at[:, :1])


def crossed(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Every product of one column from each part."""
    result = parts[0]
    for part in parts[1:]:
        result = (result[:, :, None] * part[:, None, :]).reshape(len(part), -1)
    return result


def term_columns(codings: Sequence[Coding], points: np.ndarray, term: Term) -> np.ndarray:
    return crossed(
        [
            points[:, [index]]
            if codings[index].numeric
            else sum_coded(points[:, index], len(codings[index].levels))
            for index in term
        ]
    )


def model_matrix(
    codings: Sequence[Coding], points: np.ndarray, terms: Sequence[Term]
) -> np.ndarray:
    """The constant's column, and then those of `terms`."""
    parts = [term_columns(codings, points, term) for term in terms]
    return np.hstack([np.ones((len(points), 1)), *parts])


def tied_factors(codings: Sequence[Coding], points: np.ndarray) -> list[int]:
    """Factors that earlier ones fix by a sum or a product, as d_k + d_v = 64 fixes d_v."""
    numeric = [i for i, each in enumerate(codings) if each.numeric and np.ptp(points[:, i])]
    tied: set[int] = set()
    real = {index: codings[index].exact(points[:, index]) for index in numeric}
    logs = {index: np.log(values) for index, values in real.items() if values.min() > 0}
    for values in (real, logs):
        if len(np.unique(points, axis=0)) > len(values) > 1:
            standard = np.column_stack([(v - v.mean()) / v.std() for v in values.values()])
            tied |= {i for i, own in zip(values, independent(standard), strict=True) if not own}
    return sorted(tied)


def sharing_a_centre(codings: Sequence[Coding], points: np.ndarray) -> list[int]:
    """Factors that are at their centre only all together, so that they have one curve between
    them, as in a two-level design with centre runs."""
    tied, centres = tied_factors(codings, points), {}
    for index, column in enumerate(points.T):
        if codings[index].numeric and index not in tied and len(values := np.unique(column)) == 3:
            centres[index] = (column == values[1]).tobytes()
    return [index for index, rows in centres.items() if list(centres.values()).count(rows) > 1]


def tiers(codings: Sequence[Coding], points: np.ndarray) -> list[list[Term]]:
    """Main effects, squares, the interactions of the curved factors, and all other interactions."""
    tied = tied_factors(codings, points)
    counts = [len(np.unique(column)) for column in points.T]
    varied = [index for index, count in enumerate(counts) if count > 1 and index not in tied]
    curved = [index for index in varied if codings[index].numeric and counts[index] > 2]
    shared = sharing_a_centre(codings, points)
    among: list[Term] = list(combinations([i for i in curved if i not in shared], 2))
    return [
        [(index,) for index in varied],
        [(index, index) for index in curved],
        among,
        [pair for pair in combinations(varied, 2) if pair not in among],
    ]


def supported_terms(codings: Sequence[Coding], points: np.ndarray, base: np.ndarray) -> list[Term]:
    """The terms that these runs can estimate beside the columns of `base`, such as blocks.

    Main effects and squares enter one by one. Interactions with a factor that is not curved must
    leave three degrees of freedom for the error.
    """

    def spare(terms: list[Term]) -> int:
        matrix = np.hstack([base, model_matrix(codings, points, terms)])
        return len(matrix) - matrix.shape[1] if independent(matrix).all() else -1

    mains, squares, *interactions = tiers(codings, points)
    terms: list[Term] = []
    for term in mains + squares:
        if (len(term) == 1 or term[:1] in terms) and spare([*terms, term]) >= 0:
            terms.append(term)
    for tier, least in zip(interactions, (0, LEAST_SPARE), strict=True):
        tier = [pair for pair in tier if pair[:1] in terms and pair[1:] in terms]
        if spare(terms + tier) < least:
            break
        terms += tier
    return terms


def block_columns(blocks: Sequence[int] | np.ndarray) -> np.ndarray:
    """As in Minitab, the last block is -1 in all."""
    numbers, positions = np.unique(blocks, return_inverse=True)
    return sum_coded((positions + 1) % max(1, len(numbers)), len(numbers))
