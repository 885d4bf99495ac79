"""Student's t for one effect, and for the largest of several that share an error estimate.

The largest follows the studentised maximum modulus, which scipy lacks; it is one integral over
the error estimate. It is exact for independent effects and cautious for correlated ones (Šidák,
1967). With few degrees of freedom it is much tighter than Bonferroni's bound.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special


@dataclass(frozen=True, eq=False)
class Student:
    df: np.ndarray
    """Of each effect."""

    def p(self, t: np.ndarray) -> np.ndarray:
        return 2 * special.stdtr(self.df, -t)

    def p_largest(self, t: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
        """Of each t as the largest of all, or of as many as `counts` says."""
        counts = np.full(len(t), len(t)) if counts is None else counts
        rounded, result = _rounded(self.df), np.empty(len(t))
        for df in set(rounded):
            same = np.equal(rounded, df)
            result[same] = _tail(t[same], counts[same, None], df)
        return result

    def p_stepwise(self, t: np.ndarray) -> np.ndarray:
        order = np.argsort(self.p(t))
        p = self.p_largest(t, len(t) - np.argsort(order))
        return np.maximum.accumulate(p[order])[np.argsort(order)]

    def limit(self, level: float) -> np.ndarray:
        return special.stdtrit(self.df, 1 - level / 2)

    def largest_limit(self, level: float, found: int = 0) -> np.ndarray:
        count = max(1, len(self.df) - found)
        return np.array([largest_limit(level, count, df) for df in _rounded(self.df)])


@lru_cache(maxsize=4096)
def largest_limit(level: float, count: int, df: float) -> float:
    """The |t| that the largest of `count` passes with probability `level`."""
    one, bonferroni = -special.stdtrit(df, [level / 2, level / 2 / count])
    low, high = 0.99 * one, 1.01 * bonferroni
    for _ in range(3):
        grid = np.geomspace(low, high, 12)
        tails = _tail(grid, count, df)
        above = int((tails > level).sum())
        low, high = grid[above - 1], grid[above]
    return float(np.interp(-np.log(level), -np.log(tails), grid))


def chance_beyond(limit: float, shift: float, df: float) -> float:
    """How often |t| passes `limit` when the true effect is `shift` standard errors."""
    ratios, weights = _error_ratios(df)
    return float(weights @ special.ndtr([[shift], [-shift]] - limit * ratios).sum(axis=0))


def _rounded(df: np.ndarray) -> list[float]:
    """Down to two digits, so that Welch's degrees of freedom share the cached integrals."""
    steps = 10.0 ** np.floor(np.log10(df + 1e-6) - 1)
    return (np.floor(df / steps + 1e-6) * steps).round(6).tolist()


def _tail(t: np.ndarray, count: np.ndarray | int, df: float) -> np.ndarray:
    ratios, weights = _error_ratios(df)
    one = np.minimum(2 * special.ndtr(-t[:, None] * ratios), 1 - 1e-16)
    return -np.expm1(count * np.log1p(-one)) @ weights


@lru_cache(maxsize=4096)
def _error_ratios(df: float) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights for the estimated deviation over the true one, even in its logarithm."""
    nodes = 400 if df < 4 else 120
    logs = np.linspace(-25 / df - 6 / df**0.5, np.log1p(60 / df + 12 / df**0.5) / 2, nodes)
    weights = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), weights / weights.sum()
