"""Lenth's pseudo standard error: for designs with few interactions, and for comparison.

Limits calibrated on pure noise cover a real effect only 93% of the time, because a small estimate
also shrinks the PSE. So pointwise intervals are calibrated where that hurts most: on an effect of
two standard errors.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from multirun_designs.analysis.simulated import (
    Simulated,
    correlation_key,
    null_effects,
    with_independent,
)

HARDEST_TO_COVER = 2.0


def pseudo_error(effects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`s0` and the PSE of each row of (rows, effects)."""
    sizes = np.sort(np.abs(effects), axis=1)
    rows = np.arange(len(sizes))

    def scaled_median(count: np.ndarray | int) -> np.ndarray:
        return 0.75 * (sizes[rows, (count - 1) // 2] + sizes[rows, count // 2])

    s0 = scaled_median(sizes.shape[1])
    below = (sizes < 2.5 * (1 - 1e-9) * s0[:, None]).sum(axis=1)
    return s0, scaled_median(np.maximum(below, 1))


def t_limits(count: int, alpha: float) -> tuple[float, float]:
    """Lenth's own multipliers, pointwise and simultaneous, which Minitab draws."""
    one, every = special.stdtrit(count / 3, [1 - alpha / 2, (1 + (1 - alpha) ** (1 / count)) / 2])
    return float(one), float(every)


@dataclass(frozen=True, eq=False)
class Lenth:
    """The distribution of effect over PSE. The first `pooled` effects make up the PSE."""

    null: np.ndarray
    pooled: int

    @property
    def df(self) -> float:
        return self.pooled / 3

    def noise(self, effects: np.ndarray, *, trim: bool = True) -> float:
        """One run's deviation, from effects that each have its variance."""
        pse = self._pse(effects[None])[0]
        return float(pse if trim else max(pse, np.sqrt(np.mean(effects[: self.pooled] ** 2))))

    @cached_property
    def published(self) -> Simulated:
        """Calibrated on pure noise throughout, as in the published tables."""
        ratios = np.abs(self.null) / self._pse(self.null)[:, None]
        one = np.sort(ratios[:, : min(4, self.pooled)], axis=None)
        return Simulated(one, [np.sort(ratios.max(axis=1))])

    @cached_property
    def reference(self) -> Simulated:
        rows = np.arange(len(self.null))
        chosen = rows, rows % self.pooled
        effects = self.null.copy()
        effects[chosen] += HARDEST_TO_COVER
        one = np.sort(np.abs(self.null[chosen]) / self._pse(effects))
        return Simulated(one, self.published.largest)

    def chance_beyond(self, limit: float, shift: float, position: int) -> float:
        """How often an effect of `shift` standard errors passes `limit`, if all others are zero."""
        effects = self.null[:20_000].copy()
        effects[:, position] += shift
        return float(np.mean(np.abs(effects[:, position]) > limit * self._pse(effects)))

    def _pse(self, effects: np.ndarray) -> np.ndarray:
        return pseudo_error(effects[:, : self.pooled])[1]


def lenth_for(covariance: np.ndarray, pooled: int, contrasts: int = 0) -> Lenth:
    return _lenth(correlation_key(covariance), pooled, contrasts)


@lru_cache(maxsize=12)
def _lenth(key: bytes, pooled: int, contrasts: int) -> Lenth:
    return Lenth(with_independent(null_effects(key), contrasts), pooled)
