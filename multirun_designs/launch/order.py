"""The order of runs: seeded and random within each block, with a short tail.

A random order keeps drift in the machine from posing as an effect on time. A long run that
starts last leaves the other slots idle, so the few cheapest runs are held back for the end.
"""

import random
from collections.abc import Sequence

TAIL_ROUNDS = 2


def shuffled(blocks: Sequence[int], seed: int) -> list[int]:
    order = list(range(len(blocks)))
    random.Random(seed).shuffle(order)
    return sorted(order, key=blocks.__getitem__)


def with_short_tail(
    order: list[int], blocks: Sequence[int], costs: Sequence[float], slots: int
) -> list[int]:
    if slots < 2 or len(order) <= slots:
        return order
    last_block = [index for index in order if blocks[index] == blocks[order[-1]]]
    longest_first = sorted(last_block, key=lambda index: -costs[index])
    tail = longest_first[-TAIL_ROUNDS * slots :]
    return [index for index in order if index not in tail] + tail
