"""The noise of runs without replicates, from their interactions.

Lenth's method needs most effects to be zero, and a good study has chosen factors that matter. So
the main effects stay out of the estimate. Some interactions are real too: the estimate is the
smallest of the mean squares that leave out the 0, 1, 2 … largest, up to a third of them, each with
a handicap. It can only grow when an interaction does, so limits simulated on pure noise hold
whatever is real. An interaction is judged against the others alone.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from multirun_designs.analysis.simulated import (
    Simulated,
    correlation_key,
    null_effects,
    with_independent,
)

HANDICAP = 2.0
"""A mean square that leaves out a share s of the interactions counts 1 + this × s times."""


def trimmed_variance(
    squares: np.ndarray, residual_ss: np.ndarray | float, residual_df: int, *, trim: bool = True
) -> np.ndarray:
    """Of each row of sorted squared interactions, and of a residual that is never left out."""
    count = squares.shape[1]
    total = count + residual_df
    left_out = np.arange(1 + max(0, min(count, total // 3, total - 3)) if trim else 1)
    typical = special.ndtri(0.5 + (np.arange(count) + 0.5) / count / 2) ** 2
    expected = np.cumsum([residual_df, *typical * count / typical.sum()])[count - left_out]
    weights = (1 + HANDICAP * left_out / total) / expected
    kept = squares[:, : count - left_out[-1]].sum(axis=1) + residual_ss
    least = kept * weights[-1]
    for step in left_out[-2::-1]:
        kept = kept + squares[:, count - step - 1]
        least = np.minimum(least, kept * weights[step])
    return least


@dataclass(frozen=True, eq=False)
class Interactions:
    """All that follows from the design: the estimate's scale and the limits that go with it."""

    null: np.ndarray
    pool: np.ndarray
    """Which effects are interactions."""
    residual_df: int
    _leading: dict[int, Simulated] = field(default_factory=dict)

    def noise(self, effects: np.ndarray, residual_ss: float, *, trim: bool) -> float:
        """One run's deviation, from effects that each have its variance."""
        squares = np.sort(effects[self.pool] ** 2)[None]
        variance = trimmed_variance(squares, residual_ss, self.residual_df, trim=trim)
        return float(np.sqrt(variance[0] / self._bias))

    def noise_of_others(self, effects: np.ndarray, residual_ss: float) -> np.ndarray:
        """For each interaction, the same without it."""
        squares = effects[self.pool] ** 2
        order, count = np.argsort(squares), len(squares)
        others = np.broadcast_to(squares[order], (count, count))[~np.eye(count, dtype=bool)]
        variance = trimmed_variance(others.reshape(count, -1), residual_ss, self.residual_df)
        return np.sqrt(variance / self._bias)[np.argsort(order)]

    @cached_property
    def df(self) -> float:
        """Of the mean square that varies as much as this estimate."""
        return round(float(2 * self._bias**2 / self._variances.var()), 1)

    def leading(self, contrasts: int = 0) -> Simulated:
        """For the effects outside the pool, and then the named contrasts."""
        if contrasts not in self._leading:
            sizes = np.abs(with_independent(self.null[:, ~self.pool], contrasts).T)
            steps = np.sort(np.maximum.accumulate(sizes) / self._deviations)
            self._leading[contrasts] = Simulated(steps[0], list(steps[::-1]))
        return self._leading[contrasts]

    @cached_property
    def own(self) -> Simulated:
        """For the interactions."""
        squares = self.null[:, self.pool] ** 2
        pairs = (
            (squares[:, 0], np.sort(squares[:, 1:])),
            (self._squares[:, -1], self._squares[:, :-1]),
        )
        one, largest = (
            np.sort(np.sqrt(square * self._bias / self._variance(others)))
            for square, others in pairs
        )
        return Simulated(one, [largest])

    def chance_beyond(self, limit: float, shift: float) -> float:
        """How often a main effect of `shift` standard errors passes `limit`."""
        return float(special.ndtr(shift - limit * self._deviations[:20_000]).mean())

    def _variance(self, squares: np.ndarray) -> np.ndarray:
        return trimmed_variance(squares, self._residual_ss, self.residual_df)

    @cached_property
    def _residual_ss(self) -> np.ndarray:
        return np.random.default_rng(1908).gamma(self.residual_df / 2, 2, len(self.null))

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.sort(self.null[:, self.pool] ** 2)

    @cached_property
    def _variances(self) -> np.ndarray:
        return self._variance(self._squares)

    @cached_property
    def _bias(self) -> float:
        return float(self._variances.mean())

    @cached_property
    def _deviations(self) -> np.ndarray:
        return np.sqrt(self._variances / self._bias).astype(np.float32)


def interactions_for(covariance: np.ndarray, pool: np.ndarray, residual_df: int) -> Interactions:
    return _interactions(correlation_key(covariance), pool.tobytes(), residual_df)


@lru_cache(maxsize=6)
def _interactions(key: bytes, pool: bytes, residual_df: int) -> Interactions:
    return Interactions(null_effects(key), np.frombuffer(pool, dtype=bool), residual_df)
