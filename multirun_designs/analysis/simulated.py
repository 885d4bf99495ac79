"""Limits for a ratio whose distribution has no formula, from a seeded simulation.

The effects are drawn with their real correlation, which keeps the limits right when missing runs
have cost the design its orthogonality.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

SIMULATED_EFFECTS = 2_400_000
LEAST_DRAWS = 4_000


@dataclass(frozen=True, eq=False)
class Simulated:
    """Sorted draws of an estimate's error over its standard error, in absolute value."""

    one: np.ndarray
    largest: Sequence[np.ndarray]
    """Of all the estimates, of all but one, and so on; the last serves for any further step."""

    def p(self, t: np.ndarray) -> np.ndarray:
        return _tail(self.one, t)

    def p_stepwise(self, t: np.ndarray) -> np.ndarray:
        order, p = np.argsort(-t), np.empty(len(t))
        last = len(self.largest) - 1
        steps = [_tail(self.largest[step], t[at]) for step, at in enumerate(order[:last])]
        p[order] = np.maximum.accumulate([*steps, *_tail(self.largest[last], t[order[last:]])])
        return p

    def limit(self, level: float) -> float:
        return _limit(self.one, level)

    def largest_limit(self, level: float, found: int = 0) -> float:
        return _limit(self.largest[min(found, len(self.largest) - 1)], level)


def correlation_key(covariance: np.ndarray) -> bytes:
    deviations = np.sqrt(np.diag(covariance))
    return (np.round(covariance / np.outer(deviations, deviations), 6) + 0.0).tobytes()


@lru_cache(maxsize=4)
def null_effects(key: bytes) -> np.ndarray:
    """(draws, effects) of pure noise, each of unit variance."""
    count = round((len(key) / 8) ** 0.5)
    draws = max(LEAST_DRAWS, SIMULATED_EFFECTS // max(count, 12))
    noise = np.random.default_rng(1989).standard_normal((draws, count), dtype=np.float32)
    correlation = np.frombuffer(key).reshape(count, count)
    if np.triu(correlation, 1).any():
        root = np.linalg.cholesky(correlation + 1e-6 * count * np.eye(count))
        noise = noise @ root.T.astype(np.float32)
    return noise


def with_independent(effects: np.ndarray, count: int) -> np.ndarray:
    """A column more for each named contrast. To ignore its correlations is cautious."""
    more = np.random.default_rng(1967).standard_normal((len(effects), count), dtype=np.float32)
    return np.hstack([effects, more])


def _tail(simulated: np.ndarray, t: np.ndarray) -> np.ndarray:
    smaller = np.searchsorted(simulated, t.astype(simulated.dtype))
    return (len(simulated) - smaller + 1) / (len(simulated) + 1)


def _limit(simulated: np.ndarray, level: float) -> float:
    beyond = int(level * (len(simulated) + 1))
    return float(simulated[-beyond]) if beyond else np.inf
