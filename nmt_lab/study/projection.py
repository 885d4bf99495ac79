"""From trials of the smallest and the largest configuration to the cost of all runs.

Parameters, updates and tokens are exact for each run. The time that a token takes is read off
the straight line between the two trials, at the number of weights that it passes.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

WEIGHT_BYTES = 4
OTHER_BYTES = 500_000
"""A run's tokenizers, translations, logs and share of the report, roughly."""
CHECKPOINTS_AT_ONCE = 3
"""Two are kept while a third is written."""


@dataclass(frozen=True, kw_only=True)
class Size:
    params: int
    steps: int
    tokens: float
    """Trained on, over the whole run."""
    sentences: int
    """Translated, over all validations and the test."""
    keeps_branch: bool = False
    """Whether it keeps the checkpoint from which a longer run goes on."""


@dataclass(frozen=True, kw_only=True)
class Measured:
    hardware: str
    start_seconds: float
    update_seconds: float
    token_seconds: float
    sentence_seconds: float
    memory: int
    """The peak of one rank in bytes, as is `gpu_memory`."""
    gpu_memory: int | None
    state_bytes: float
    """The optimiser's, for each parameter."""


@dataclass(frozen=True, kw_only=True)
class Cost:
    training_seconds: float
    scoring_seconds: float
    kept_bytes: int
    checkpoint_bytes: int
    """On top of that, while it runs."""

    @property
    def seconds(self) -> float:
        return self.training_seconds + self.scoring_seconds


def project(size: Size, place: float, small: Measured, large: Measured) -> Cost:
    """`place` is 0 for the smallest configuration and 1 for the largest."""

    def between(name: str) -> float:
        return float((1 - place) * getattr(small, name) + place * getattr(large, name))

    weights = 2 * WEIGHT_BYTES * size.params  # the last and the best
    checkpoint = weights + max(small.state_bytes, large.state_bytes) * size.params
    return Cost(
        training_seconds=between("start_seconds") + size.tokens * between("token_seconds"),
        scoring_seconds=size.sentences * between("sentence_seconds"),
        kept_bytes=weights + OTHER_BYTES + (round(checkpoint) if size.keeps_branch else 0),
        checkpoint_bytes=round(CHECKPOINTS_AT_ONCE * checkpoint),
    )


def elapsed(costs: Sequence[Cost], at_once: int) -> float:
    """Seconds from the first start to the last end, when each run takes the next free place."""
    ends = [0.0] * at_once
    for seconds in sorted((cost.seconds for cost in costs), reverse=True):
        heapq.heapreplace(ends, ends[0] + seconds)
    return max(ends)


def peak_bytes(costs: Sequence[Cost], at_once: int) -> int:
    busiest = heapq.nlargest(at_once, (cost.checkpoint_bytes for cost in costs))
    return sum(cost.kept_bytes for cost in costs) + sum(busiest)
