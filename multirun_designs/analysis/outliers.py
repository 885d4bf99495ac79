"""The few runs, if any, that explain most of what a model leaves.

Two collapsed runs hide each other from a search for one at a time, so sets are searched: all of
them while they are few. The p-value is that of the F test for the set, times the number of sets.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np
from scipy import special

MOST_SUSPECTS = 32
MOST_OUTLIERS = 8
MOST_SETS = 600


@dataclass(frozen=True)
class Outliers:
    p: float = 1.0
    positions: tuple[int, ...] = ()
    shifts: tuple[float, ...] = ()
    """Of each run from what the others predict for it."""


def outlying(basis: np.ndarray, y: np.ndarray, far: np.ndarray, corners: int = 0) -> Outliers:
    """`basis` is the model's, orthonormal. Where sets fit alike, as do the two seeds of a
    setting, the one with the most of `far` is taken. A set has at most a fifth of the
    `corners`, since a quarter of them can be one cell of two real factors."""
    runs, df = len(y), len(y) - basis.shape[1]
    left = y - basis @ (basis.T @ y)
    ss, room = left @ left, 1 - (basis**2).sum(axis=1)
    if ss <= 1e-20 * (y @ y):
        return Outliers()
    tie_break = 1e-7 * ss * far**2 / (far @ far)
    alone = np.where(room > 1e-9, left**2 / np.maximum(room, 1e-9) + tie_break, 0)
    suspects = np.argsort(-alone)[:MOST_SUSPECTS]
    gram = (1 + 1e-10) * np.eye(len(suspects)) - basis[suspects] @ basis[suspects].T
    left, tie_break = left[suspects], tie_break[suspects]
    best, chosen = Outliers(), np.empty(0, dtype=int)
    for size in range(1, 1 + min(max(2, (corners or runs) // 5), df - 3, MOST_OUTLIERS)):
        if comb(len(suspects), size) <= MOST_SETS:
            sets = _every_set(len(suspects), size)
        else:
            others = np.delete(np.arange(len(suspects)), chosen)
            sets = np.column_stack([np.tile(chosen, (len(others), 1)), others])
        shifts = np.linalg.solve(gram[sets[:, :, None], sets[:, None]], left[sets, None])[..., 0]
        explained = (shifts * left[sets]).sum(axis=1)
        top = np.argmax(explained + tie_break[sets].sum(axis=1))
        chosen, share = sets[top], np.clip(1 - explained[top] / ss, 1e-8, 1)
        p = comb(runs, size) * float(special.betainc((df - size) / 2, size / 2, share))
        if p < best.p:
            best = Outliers(p, tuple(suspects[chosen].tolist()), tuple(shifts[top].tolist()))
    return best


def p_of_terms(basis: np.ndarray, columns: np.ndarray, y: np.ndarray) -> float:
    """The same p-value for the rival account: that a few of `columns` are real."""
    df, count = len(y) - basis.shape[1], columns.shape[1]
    left, columns = y - basis @ (basis.T @ y), columns - basis @ (basis.T @ columns)
    sizes = np.arange(1, 1 + min(max(2, df // 3), count, df - 3, 2 * MOST_OUTLIERS))
    largest = np.argsort(-np.abs(np.linalg.lstsq(columns, left, rcond=None)[0]))[: len(sizes)]
    explained = np.cumsum((left @ np.linalg.qr(columns[:, largest])[0]) ** 2)
    share = np.clip(1 - explained / (left @ left), 1e-8, 1)
    p = special.binom(count, sizes) * special.betainc((df - sizes) / 2, sizes / 2, share)
    return float(p.min(initial=1))


@lru_cache(maxsize=16)
def _every_set(count: int, size: int) -> np.ndarray:
    return np.array(list(combinations(range(count), size)))
