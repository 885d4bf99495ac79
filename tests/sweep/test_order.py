"""The last runs start so that all slots end together."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from multirun_designs.launch import pool
from multirun_designs.launch.slots import Needs


def played(monkeypatch, costs, slots, blocks=None):
    """The order of starts and the time of the end, if a run takes ten seconds for each cost."""
    tasks = [
        pool.Task(None, Path(), Needs(), cost=cost, block=block)
        for cost, block in zip(costs, blocks or [1] * len(costs), strict=True)
    ]
    queue, ends, order, now = pool.Queue(tasks, slots), {}, [], 0
    monkeypatch.setattr(pool, "time", SimpleNamespace(monotonic=lambda: now))
    while queue.waiting or ends:
        while queue.waiting and len(ends) < slots:
            order.append(index := queue.next())
            queue.start(index)
            ends[index] = now + 10 * costs[index]
        now = ends.pop(index := min(ends, key=ends.get))
        queue.end(index, True)
    return order, now


def test_the_slots_end_together_where_the_longest_first_would_not(monkeypatch):
    costs = [4, 5, 2, 1, 3, 3, 2, 2, 2]
    order, end = played(monkeypatch, costs, slots=2)
    assert order[:3] == [0, 1, 2] and end == 10 * sum(costs) / 2


@pytest.mark.parametrize(("costs", "slots"), [([1] * 7, 3), ([1, 3, 2], 1)])
def test_equal_runs_and_a_single_slot_keep_their_order(monkeypatch, costs, slots):
    assert played(monkeypatch, costs, slots)[0] == list(range(len(costs)))


def test_no_run_starts_before_one_of_an_earlier_block(monkeypatch):
    assert played(monkeypatch, [1, 2, 8, 9], 2, blocks=[1, 1, 2, 2])[0] == [0, 1, 3, 2]
