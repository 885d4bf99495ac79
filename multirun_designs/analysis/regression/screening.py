"""Definitive screening designs, whose runs are too few for every second-order term.

Their mirrored runs part the response in two: one half holds the main effects alone, the other the
squares and interactions (Jones and Nachtsheim, 2017). What neither can explain is spare.

Second-order terms are chosen by best subsets, those of the active factors first. A choice proves
nothing, so its interval spans every rival model that the data do not reject: a term is a finding
only if all of them need it.
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from scipy import linalg, special

from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.regression.answers import Answers, Rule
from multirun_designs.analysis.regression.model import Model, Sample
from multirun_designs.analysis.regression.questions import questions, row_of
from multirun_designs.analysis.regression.screening_noise import (
    noise_of,
    null_limits,
    pooled_effects,
)
from multirun_designs.analysis.verdicts import LEADING_SHARE, Estimates, Tier
from multirun_designs.design.quadratic import model_matrix, tiers
from multirun_designs.design.terms import Term

ACTIVE_AT = 0.1
"""The p below which a factor's second-order terms are tried first."""
FITS_AT = 0.1
"""The p of lack of fit above which no more terms are added."""
MOST_SUBSETS = 40_000


@dataclass(frozen=True, eq=False)
class Halves:
    mains: list[Term]
    solver: np.ndarray
    """Times a response, the main effects' coefficients."""
    seconds: list[Term]
    even: np.ndarray
    """An orthonormal basis of what second-order terms add to the main effects."""
    columns: np.ndarray
    """Those terms in that basis."""
    spare: np.ndarray
    """An orthonormal basis of the rest."""


def halves_of(sample: Sample, terms: list[Term]) -> Halves | None:
    """None unless the runs keep main effects clear of second-order terms that they cannot fit."""
    mains, squares, among, others = tiers(sample.codings, sample.points)
    if sample.plots is not None or set(squares + among) <= set(terms):
        return None
    codes = [np.unique(column, return_inverse=True) for column in sample.points.T]
    limits = [3 if each.numeric else 2 for each in sample.codings]
    if any(len(values) > limit for (values, _), limit in zip(codes, limits, strict=True)):
        return None
    # A rounded centre, such as 3 between 2 and 4, counts as the centre that it stands for.
    nominal = np.column_stack(
        [
            2 * ranks / max(1, len(values) - 1) - 1 if each.numeric else ranks
            for each, (values, ranks) in zip(sample.codings, codes, strict=True)
        ]
    )
    seconds = squares + among + others
    first = model_matrix(sample.codings, nominal, mains)
    second = model_matrix(sample.codings, nominal, seconds)[:, 1:]
    base = np.hstack([first[:, :1], sample.base])
    clear = _beside(first[:, 1:], np.hstack([base, second]))
    columns = _beside(second, np.hstack([base, first]))
    distinct = np.unique(columns[:, : len(squares)].round(6), axis=1).shape[1] == len(squares)
    if np.linalg.matrix_rank(clear, tol=1e-6) < len(mains) or not distinct:
        return None
    even = linalg.orth(columns, 1e-9)
    spare = linalg.null_space(np.hstack([base, first, second]).T, 1e-9)
    return Halves(mains, np.linalg.pinv(clear), seconds, even, even.T @ columns, spare)


def screened(sample: Sample, halves: Halves, rule: Rule) -> tuple[Model, Answers, list[Row]]:
    """The chosen model, the main effects for comparing groups, and every estimate judged."""
    y, count, spare = sample.y - sample.y.mean(), len(halves.mains), halves.spare.shape[1]
    spreads = 2 * np.linalg.norm(halves.solver, axis=1)
    effects = 2 * halves.solver @ y
    effects[np.abs(effects) <= sample.tiny] = 0
    squares = (effects / spreads) ** 2
    spare_ss = float(np.sum((y @ halves.spare) ** 2))
    pooled = pooled_effects(count, spare)
    noise = float(noise_of(squares, spare_ss, spare))
    reference, of_even = null_limits(count, spare, halves.even.shape[1])

    active = squares > max(reference.limit(ACTIVE_AT) ** 2 * noise, sample.tiny**2)
    df = max(1, spare + int((~active).sum()))
    quiet = max((spare_ss + squares[~active].sum()) / df, sample.tiny**2)
    factors = {term[0] for term, on in zip(halves.mains, active, strict=True) if on}
    pools = _pools(halves, factors)
    chosen = _selected(halves, y @ halves.even, pools, quiet, df)
    model = Model(sample, halves.mains + [halves.seconds[position] for position in chosen])

    asked = questions(model)
    rows = [row_of(sample, question) for question in asked]
    data = _from_sentences(sample, halves)
    measured = spare_ss > sample.tiny**2 and spare > 0
    mains = Answers(
        rows=rows[:count],
        values=effects,
        variance=(spare_ss / spare + np.nan_to_num(data) if measured else np.nan) * spreads**2,
        df=np.full(count, spare if measured else np.nan),
        data_variance=data * spreads**2,
        source=np.zeros(count),
        method="residual",
    )
    scale = np.array([question.vector[0] for question in asked[count:]])
    values = scale * model.coefficients[1 + count : 1 + len(model.terms)]
    unknown = np.full(len(chosen), np.nan)
    seconds = Estimates(rows[count:], values, unknown, unknown, unknown, "none").judged(*rule)
    if noise <= sample.tiny**2:
        return model, mains, mains.judged(rule) + seconds

    noise += np.nan_to_num(data)
    tier, dfs = Tier(np.full(count, True), reference), np.full(count, float(spare + pooled))
    first = Estimates(
        mains.rows, effects, noise**0.5 * spreads, dfs, mains.data_variance, "residual", [tier]
    )
    bound = np.quantile(of_even, 1 - rule.part(1 - LEADING_SHARE).level) * noise
    ends = scale * _ranges(halves, y @ halves.even, pools, chosen, bound)
    for row, (low, high) in zip(seconds, ends.T.tolist(), strict=True):
        low, high = np.minimum(low, row["effect"]), np.maximum(high, row["effect"])
        row |= {"sim_low": low, "sim_high": high, "method": "residual"}
        if low > 0 or high < 0:
            row |= {"verdict": "finding", "direction": "higher" if low > 0 else "lower"}
    return model, mains, first.judged(*rule.part(LEADING_SHARE)) + seconds


def _from_sentences(sample: Sample, halves: Halves) -> float:
    """What the evaluation data add to one run's variance, at most, in any main effect."""
    if sample.draws is None:
        return np.nan
    unit = halves.solver / np.linalg.norm(halves.solver, axis=1, keepdims=True)
    again = np.mean((halves.spare.T @ sample.draws) ** 2) if halves.spare.size else 0
    return max(0.0, float(((unit @ sample.draws) ** 2).mean(axis=1).max() - again))


def _beside(columns: np.ndarray, others: np.ndarray) -> np.ndarray:
    basis = linalg.orth(others, 1e-9)
    return np.asarray(columns - basis @ (basis.T @ columns))


def _fits(
    columns: np.ndarray, y: np.ndarray, subsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The subsets of full rank, with their coefficients, their variances, and what is left."""
    grams = (columns.T @ columns)[subsets[:, :, None], subsets[:, None, :]]
    full = np.linalg.det(grams) > 1e-8 * np.einsum("sii->si", grams).prod(axis=1)
    subsets, inverses = subsets[full], np.linalg.inv(grams[full])
    sums = (y @ columns)[subsets]
    coefficients = np.einsum("sij,sj->si", inverses, sums)
    left = np.maximum(y @ y - (coefficients * sums).sum(axis=1), 0)
    return subsets, coefficients, np.einsum("sii->si", inverses), left


def _pools(halves: Halves, active: set[int]) -> list[list[int]]:
    """Terms of the active factors; then any square, and pairs with one of them; then all."""
    rules = (
        active.issuperset,
        lambda term: len(set(term)) == 1 or not active.isdisjoint(term),
        lambda term: True,
    )
    return [[at for at, term in enumerate(halves.seconds) if allows(term)] for allows in rules]


def _subsets(pool: list[int], size: int) -> np.ndarray:
    """None of them, if there are too many to try."""
    few = comb(len(pool), size) <= MOST_SUBSETS
    return np.array(list(combinations(pool, size)) if few else [], dtype=int).reshape(-1, size)


def _selected(
    halves: Halves, y: np.ndarray, pools: list[list[int]], noise: float, df: int
) -> list[int]:
    """The smallest model without lack of fit, where each wider pool counts as one term more. If
    none fits, the closest."""
    room = len(y)

    def chance(left: float, size: int) -> float:
        exact = left <= 1e-12 * (y @ y)
        return 1.0 if exact else special.fdtrc(room - size, df, left / (room - size) / noise)

    # The design estimates all six terms of three factors; beyond that, half of the room is safe.
    most = [room - 1 if len(pool) <= 6 else room // 2 for pool in pools]
    tries = [(size, wide) for wide in range(len(pools)) for size in range(1, most[wide] + 1)]
    highest, best = chance(float(y @ y), 0), []
    for size, wide in sorted(tries, key=lambda each: (sum(each), each[1])):
        if highest > FITS_AT:
            break
        subsets, _, _, left = _fits(halves.columns, y, _subsets(pools[wide], size))
        if len(left) and (p := chance(left.min(), size)) > highest:
            highest, best = p, subsets[np.argmax(left <= left.min() + 1e-9 * (y @ y))].tolist()
    return best


def _ranges(
    halves: Halves, y: np.ndarray, pools: list[list[int]], chosen: list[int], bound: float
) -> np.ndarray:
    """The least and the greatest coefficient of each chosen term, over the rival models that leave
    no more than `bound`; NaN if there is none. Rivals are all models as small as the chosen one,
    and those from its pool that take up to half of the room."""
    own = next(pool for pool in pools if set(chosen) <= set(pool))
    low, high = np.full((2, len(halves.seconds)), [[np.inf], [-np.inf]])
    for size in range(1, max(len(chosen), len(y) // 2) + 1) if chosen else ():
        rivals = [_subsets(own, size), _subsets(pools[-1] if size <= len(chosen) else [], size)]
        subsets, coefficients, variances, left = _fits(halves.columns, y, np.vstack(rivals))
        kept = left <= bound
        reach = np.sqrt((bound - left[kept, None]) * variances[kept])
        np.minimum.at(low, subsets[kept], coefficients[kept] - reach)
        np.maximum.at(high, subsets[kept], coefficients[kept] + reach)
        absent = np.bincount(subsets[kept].ravel(), minlength=len(low)) < kept.sum()
        low[absent], high[absent] = np.minimum(low[absent], 0), np.maximum(high[absent], 0)
    return np.where(np.isfinite(low), [low, high], np.nan)[:, chosen]
