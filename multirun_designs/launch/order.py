"""The order of runs: seeded and random within each block, with a short tail.

A random order keeps drift in the machine from posing as an effect on time. A long run that
starts last leaves the other slots idle, so the few cheapest runs are held back for the end, and
the last few start in whichever order should let all slots end together.
"""

import heapq
import random
from collections.abc import Sequence

TAIL_ROUNDS = 2
BALANCED_ROUNDS = 3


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


def best_next(waiting: Sequence[float], left: Sequence[float], slots: int) -> int:
    """The place in `waiting` of the run to start, given the costs `left` of those under way.

    Each is tried, with the others following longest first, and the earliest end wins.
    """
    if slots < 2 or len(waiting) > BALANCED_ROUNDS * slots:
        return 0
    longest_first = sorted(range(len(waiting)), key=lambda place: -waiting[place])

    def end(first: int) -> float:
        loads = sorted([waiting[first], *left, *[0.0] * (slots - 1 - len(left))])
        for place in longest_first:
            if place != first:
                heapq.heapreplace(loads, loads[0] + waiting[place])
        return max(loads)

    return min(longest_first, key=end)
