"""Designs of any size, for mixed levels, constrained regions and runs that exist already."""

from collections.abc import Collection, Sequence
from itertools import accumulate, product
from math import prod

import numpy as np

from multirun_designs.design.exchange import d_optimal
from multirun_designs.design.quadratic import (
    LEAST_SPARE,
    block_columns,
    coded_points,
    model_matrix,
    tiers,
)
from multirun_designs.design.scales import Coding
from multirun_designs.design.surfaces import SurfaceDesign, curved_factors
from multirun_designs.errors import UserError
from multirun_designs.spec import Level, Setting

SPARE_RUNS = 5
"""Beyond the model's coefficients, where the size is not given."""
RUNS_FOR_A_NEW_TERM = 4
MOST_RUNS = 512
MOST_CANDIDATES = 20_000
MOST_WHOLE_VALUES = 257


def candidate_grid(
    codings: Sequence[Coding], *, curved: Collection[str] = (), steps: int | None = 3
) -> list[Setting]:
    """All combinations of `steps` values of each range, or a seeded sample of 20,000.

    With None, a range of whole numbers takes them all, as an equation between factors needs, and
    any other takes 21 values. Filter the result to impose a constraint.
    """
    ranges = curved_factors(codings, curved, "optimal")
    values = [
        _values(each, steps) if index in ranges else each.levels
        for index, each in enumerate(codings)
    ]
    if prod(map(len, values)) <= MOST_CANDIDATES:
        return list(product(*values))
    drawn = np.random.default_rng(0).integers(
        [len(v) for v in values], size=(MOST_CANDIDATES, len(values))
    )
    return [
        tuple(own[position] for own, position in zip(values, row, strict=True))
        for row in np.unique(drawn, axis=0)
    ]


def optimal(
    codings: Sequence[Coding],
    *,
    curved: Collection[str] = (),
    runs: int | None = None,
    candidates: Sequence[Setting] | None = None,
    existing: Sequence[Setting] = (),
    existing_blocks: Sequence[int] = (),
) -> SurfaceDesign:
    """The `existing` settings, and the candidates that add most to them, `runs` in all.

    If the existing runs are in several blocks, the new ones form another. Given its own result as
    `existing`, it adds nothing.
    """
    pool = list(candidate_grid(codings, curved=curved) if candidates is None else candidates)
    if len(set(pool)) < 2:
        raise UserError(
            f"The constraints leave {len(set(pool))} of the settings, so there is nothing to "
            "compare. Loosen them, or widen the factors' ranges."
        )
    old = len(existing)
    blocks = list(existing_blocks) or [1] * old
    new_block = max(blocks) + 1 if len(set(blocks)) > 1 else max(blocks, default=1)
    points = coded_points(codings, [*existing, *pool])
    base = block_columns(blocks + [new_block] * len(pool))
    groups = tiers(codings, points)
    models = [np.hstack([base, model_matrix(codings, points, t)]) for t in accumulate(groups)]
    least = [old + _rank(model) - _rank(model[:old]) for model in models]
    if runs is None:
        runs = _usual_size(
            models[2 if groups[1] else -1], old, int(old and new_block not in blocks)
        )
    if runs > max(MOST_RUNS, old):
        raise UserError(f"An optimal design has at most {MOST_RUNS} runs, not {runs}.")
    chosen: list[Setting] = []
    if runs > old or not old:
        if runs < least[0]:
            raise UserError(
                f"design.runs={runs} cannot estimate the main effects: they take {least[0]} runs, "
                f"and with curves and interactions {least[2]}."
            )
        needs = [*least[:3], least[3] + LEAST_SPARE]
        sure = max(m.shape[1] for m, need in zip(models, needs, strict=True) if need <= runs)
        matrix = models[-1]
        prior = np.where(np.arange(matrix.shape[1]) < sure, 1e-4, 1.0)
        known = np.diag(prior) + matrix[:old].T @ matrix[:old]
        chosen = [pool[position] for position in d_optimal(matrix[old:], runs - old, known)]
    return SurfaceDesign(
        kind="optimal",
        codings=tuple(codings),
        settings=(*existing, *chosen),
        blocks=(*blocks, *[new_block] * len(chosen)),
        reused=old,
    )


def _usual_size(model: np.ndarray, old: int, new_blocks: int) -> int:
    """`model` has a row for each of the `old` runs, and then for each candidate."""
    terms = _rank(model) - new_blocks
    lacking = terms - _rank(model[:old])
    if not lacking and old >= terms + SPARE_RUNS:
        return old
    added = RUNS_FOR_A_NEW_TERM * lacking if 2 * lacking < terms else lacking
    return max(old + added, terms + SPARE_RUNS) + new_blocks


def _rank(matrix: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(matrix, tol=1e-7)) if matrix.size else 0


def _values(each: Coding, steps: int | None) -> list[Level]:
    low, high = each.levels[0], each.levels[-1]
    if steps is None and each.whole and (high - low) // each.step < MOST_WHOLE_VALUES:
        return list(range(low, high + 1, each.step))
    if len(each.levels) > 2:
        return list(each.levels)
    return list(dict.fromkeys(each.real(code) for code in np.linspace(-1, 1, steps or 21)))
