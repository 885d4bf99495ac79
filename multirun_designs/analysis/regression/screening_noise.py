"""The noise of a definitive screening design, with limits by simulation.

It comes from the spare degrees of freedom and, where those are few, from the smallest main effects
too. Real effects can only raise that estimate, so limits for pure noise hold whatever is real.
"""

from functools import lru_cache

import numpy as np

from multirun_designs.analysis.simulated import Simulated

LEAST_FOR_NOISE = 4
MOST_INFLATION = 2
"""Of the noise's variance by the smallest main effects, which may all be real."""
DRAWS = 40_000


def pooled_effects(count: int, spare: int) -> int:
    return min(max(0, LEAST_FOR_NOISE - spare), count // 2)


def noise_of(squares: np.ndarray, ss: np.ndarray | float, spare: int) -> np.ndarray:
    """One run's variance, from the squared standardised main effects and the spare `ss`."""
    pooled = pooled_effects(squares.shape[-1], spare)
    both = (ss + np.sort(squares)[..., :pooled].sum(axis=-1)) / max(1, spare + pooled)
    return np.asarray(np.minimum(both, MOST_INFLATION * ss / spare) if spare > 1 else both)


@lru_cache(maxsize=32)
def null_limits(count: int, spare: int, even: int = 1) -> tuple[Simulated, np.ndarray]:
    """For the main effects; and draws of the other half's sum of squares over the noise."""
    random = np.random.default_rng(0)
    squares = random.standard_normal((DRAWS, count)) ** 2
    noise = noise_of(squares, random.gamma(spare / 2, 2, DRAWS), spare)
    ratios = np.sqrt(squares / noise[:, None])
    reference = Simulated(np.sort(ratios[:, 0]), [np.sort(ratios.max(axis=1))])
    return reference, random.chisquare(even, DRAWS) / noise
