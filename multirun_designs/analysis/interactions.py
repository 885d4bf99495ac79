"""The noise of runs without replicates, from their interactions.

Lenth's method needs most effects to be zero, and a good study has chosen factors that matter. So
the main effects stay out of the estimate. Some interactions are real too: the estimate is the
smallest of the mean squares that leave out the 0, 1, 2 … largest, up to a third of them, each with
a handicap. It can only grow when an interaction does, so limits simulated on pure noise hold
whatever is real. An interaction is judged against the others alone.

Real interactions are mostly those between large main effects (effect heredity). So where three
main effects stand out, the mean square without the interactions among them competes too. It needs
no handicap, since they were not picked by their own size, and it has limits of its own.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from multirun_designs.analysis.layout import Row, interactions_among
from multirun_designs.analysis.simulated import (
    Simulated,
    correlation_key,
    null_effects,
    with_independent,
)

HANDICAP = 2.0
"""A mean square that leaves out a share s of the interactions counts 1 + this × s times."""
PARENTS = 3
LEAST_DF_WITHOUT_RELATED = 5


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
    related: int = 0
    """How many of them, the first, may be left out for their main effects' sake."""
    _leading: dict[int, Simulated] = field(default_factory=dict)

    def noise(self, squares: np.ndarray, residual_ss: float, *, trim: bool = True) -> float:
        """One run's deviation, from squared interactions that each have its variance."""
        return float(np.sqrt(self._variance(squares[None], residual_ss, trim=trim)[0] / self._bias))

    def noise_of_others(self, squares: np.ndarray, residual_ss: float) -> np.ndarray:
        """For each interaction, the same without it."""
        count = len(squares)
        others = np.broadcast_to(squares, (count, count))[~np.eye(count, dtype=bool)]
        return np.sqrt(self._variance(others.reshape(count, -1), residual_ss) / self._bias)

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
        one, largest = (
            np.sort(np.sqrt(z[:, 0] * self._bias / self._variance(z[:, 1:], self._residual_ss)))
            for z in (squares, np.sort(squares)[:, ::-1])
        )
        return Simulated(one, [largest])

    def chance_beyond(self, limit: float, shift: float) -> float:
        """How often a main effect of `shift` standard errors passes `limit`."""
        return float(special.ndtr(shift - limit * self._deviations[:20_000]).mean())

    def _variance(
        self, squares: np.ndarray, residual_ss: np.ndarray | float, *, trim: bool = True
    ) -> np.ndarray:
        trimmed = trimmed_variance(np.sort(squares), residual_ss, self.residual_df, trim=trim)
        if not self.related:
            return trimmed
        kept = squares[:, self.related :]
        unrelated = (kept.sum(axis=1) + residual_ss) / (kept.shape[1] + self.residual_df)
        return np.minimum(trimmed, unrelated)

    @cached_property
    def _residual_ss(self) -> np.ndarray:
        return np.random.default_rng(1908).gamma(self.residual_df / 2, 2, len(self.null))

    @cached_property
    def _variances(self) -> np.ndarray:
        return self._variance(self.null[:, self.pool] ** 2, self._residual_ss)

    @cached_property
    def _bias(self) -> float:
        return float(self._variances.mean())

    @cached_property
    def _deviations(self) -> np.ndarray:
        return np.sqrt(self._variances / self._bias).astype(np.float32)


def interaction_noise(
    terms: list[Row],
    covariance: np.ndarray,
    effects: np.ndarray,
    residual: tuple[float, int],
    *,
    trim: bool,
) -> tuple[float, Interactions]:
    """One run's deviation and its limits, from `effects` that each have its variance, and from
    a `residual` sum of squares with its degrees of freedom."""
    pool, (ss, df) = interactions_among(terms), residual
    source = interactions_for(covariance, pool, df)
    deviation = source.noise(effects[pool] ** 2, ss, trim=trim)
    related = related_chains(terms, effects, special.stdtrit(source.df, 0.975) * deviation)
    if trim and related.any() and (pool & ~related).sum() + df >= LEAST_DF_WITHOUT_RELATED:
        source = interactions_for(covariance, pool, df, int(related.sum()))
        deviation = source.noise(np.append(effects[related], effects[pool & ~related]) ** 2, ss)
    return deviation, source


def related_chains(terms: list[Row], effects: np.ndarray, limit: float = 0) -> np.ndarray:
    """The chains with an interaction among the largest main effects, if all pass the limit."""
    sizes = np.abs(effects)
    mains = [i for i in np.argsort(-sizes) if terms[i]["order"] == 1 and sizes[i] > limit]
    parents = {terms[i]["term"] for i in mains[:PARENTS]} if len(mains) >= PARENTS else set()
    return np.array(
        [term["order"] == 2 and any(map(parents.issuperset, term["pairs"])) for term in terms]
    )


def interactions_for(
    covariance: np.ndarray, pool: np.ndarray, residual_df: int, related: int = 0
) -> Interactions:
    return _interactions(correlation_key(covariance), pool.tobytes(), residual_df, related)


@lru_cache(maxsize=8)
def _interactions(key: bytes, pool: bytes, residual_df: int, related: int) -> Interactions:
    return Interactions(null_effects(key), np.frombuffer(pool, dtype=bool), residual_df, related)
