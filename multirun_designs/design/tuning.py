"""Which trials find each point's best value of one setting, such as its learning rate.

Values lie on a ladder whose rung 0 is the config's own value. A point is settled when its best
rung lies between two worse ones, which takes three trials or more. The first few points show how
sharply the score bends and where its peak is. The others then begin with the two rungs around
the peak that their neighbours predict, and if those score about alike, the rung between them is
the best. Every step follows from the trials so far, so a search resumes without any other state.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from multirun_designs.spec import Level

Scores = Mapping[int, float]
"""A point's trials by rung. More is better, and a trial that failed has `FAILED`."""
FAILED = -math.inf
PILOTS = 3
"""Points that are searched on their own. Each one that is settled lets as many more begin."""
MOST_TRIALS = 12
RUNGS_IN_A_RANGE = 8
FARTHEST = 40
RESCUE = (0, -3, 3, -7, -12)
"""Where to look while every trial of a point has failed. Most rates fail by being too high."""
RIDGE = 0.5


@dataclass(frozen=True, kw_only=True)
class Ladder:
    """A factor of 2 a rung, or less in a narrow range; equal steps where 0 is a possible value."""

    start: float
    low: float = -math.inf
    high: float = math.inf

    @property
    def log(self) -> bool:
        return self.low > 0 or (self.start > 0 and self.low == -math.inf)

    @property
    def whole(self) -> bool:
        return all(type(n) is int or math.isinf(n) for n in (self.start, self.low, self.high))

    @property
    def step(self) -> float:
        """Between rungs: a factor on a log scale, else a difference."""
        bounded = math.isfinite(self.high)
        if self.log:
            return min(2, (self.high / self.low) ** (1 / RUNGS_IN_A_RANGE)) if bounded else 2
        if bounded:
            return (self.high - self.low) / RUNGS_IN_A_RANGE
        return abs(self.start) / 2 or (1 if self.whole else 0.1)

    def values(self) -> dict[int, float]:
        """By rung, all different. The last on either side is the end of the range, if any."""
        found = {0: self.start}
        for sign in (-1, 1):
            rung = 0
            for steps in range(1, FARTHEST + 1):
                if (value := self._rounded(self._at(sign * steps))) != found[rung]:
                    rung += sign
                    found[rung] = value
        return found

    def value(self, place: float) -> float:
        """At a rung, or midway between two."""
        values = self.values()
        below, above = values[math.floor(place)], values[math.ceil(place)]
        if below == above:
            return below
        return self._rounded(math.sqrt(below * above) if self.log else (below + above) / 2)

    def _at(self, steps: int) -> float:
        return self.start * self.step**steps if self.log else self.start + self.step * steps

    def _rounded(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        if self.whole:
            return max(round(value), 1) if self.log else round(value)
        gap = value * (self.step - 1) if self.log else self.step
        digits = 2 - math.floor(math.log10(gap))
        return float(min(max(round(value, digits), self.low), self.high))


@dataclass(frozen=True, kw_only=True)
class Search:
    setting: tuple[Level, ...]
    """Its point's level of each factor and group."""
    scores: Scores
    rungs: range
    """Those that its ladder has."""
    fixed: bool = False
    """Its value was chosen earlier, and stays."""


@dataclass(frozen=True)
class Move:
    """Rungs to try, or the place that is best. Neither, if the point waits or nothing worked."""

    tries: tuple[int, ...] = ()
    best: float | None = None


def next_moves(searches: Sequence[Search]) -> list[Move]:
    """When none has `tries`, the tuning is over."""
    curvature = _shared_curvature(searches)
    moves = [_move(each, curvature) if each.scores else Move() for each in searches]
    peaks = {i: move.best for i, move in enumerate(moves) if move.best is not None}
    moves = [Move(best=m.best) if s.fixed else m for s, m in zip(searches, moves, strict=True)]
    begun = [index for index, each in enumerate(searches) if each.scores]
    waiting = [index for index, each in enumerate(searches) if not (each.scores or each.fixed)]
    ended = sum(not moves[index].tries for index in begun)
    features = _features([each.setting for each in searches])
    expected = _expected(features, peaks)
    for _ in range(min(len(waiting), PILOTS * max(1, ended) - len(begun))):
        index = max(waiting, key=lambda i: _distance(features, i, begun))
        waiting.remove(index)
        begun.append(index)
        moves[index] = Move(_opening(searches[index].rungs, round(expected[index]), curvature))
    return moves


def _opening(rungs: range, peak: int, curvature: float | None) -> tuple[int, ...]:
    peak = min(max(peak, rungs[0]), rungs[-1])
    around = tuple(rung for rung in (peak - 1, peak + 1) if rung in rungs)
    return around if curvature and len(around) == 2 else (*around, peak)


def _move(search: Search, curvature: float | None) -> Move:
    scores = search.scores
    if max(scores.values()) == FAILED:
        return Move(tuple(r for r in RESCUE if r in search.rungs and r not in scores)[:1])
    top = _top(scores)
    best = _between_two(scores, top, curvature)
    if best is None:
        tries = _open_rungs(search, top, curvature)
        if tries and len(scores) < MOST_TRIALS:
            return Move(tries)
        best = top + _offset(scores, top)
    # A trial at the config's own value shows what tuning changed.
    return Move((0,)) if best and 0 not in scores else Move(best=best)


def _top(scores: Scores) -> int:
    return max(scores, key=lambda rung: (scores[rung], -abs(rung), -rung))


def _between_two(scores: Scores, top: int, curvature: float | None) -> float | None:
    """Under a parabola, rungs that differ by twice its curvature put the peak half a rung off."""
    for sign in (-1, 1):
        if curvature and top + sign not in scores:
            drop = scores[top] - scores.get(top + 2 * sign, FAILED)
            if drop <= 2 * curvature:
                return top + sign
    return None


def _open_rungs(search: Search, top: int, curvature: float | None) -> tuple[int, ...]:
    """The next trial: beyond the best if it lies at an edge, or else in a gap beside it."""
    scores, widen, fill = search.scores, [], []
    for sign in (-1, 1):
        gaps = sorted(gap for rung in scores if (gap := sign * (rung - top)) > 0)
        level = len(gaps) == 1 and scores[top + sign * gaps[0]] == scores[top]
        if not gaps or level:
            stride = 1 if len(scores) < 4 else 2 if len(scores) < 6 else 4
            rung = top + sign * (sum(gaps) + stride)
            widen.append(min(max(rung, search.rungs[0]), search.rungs[-1]))
        elif gaps[0] > 1:
            fill.append((scores[top] - scores[top + sign * gaps[0]], top + sign * (gaps[0] // 2)))
    widen = [rung for rung in widen if rung not in scores]
    inside = fill and curvature and min(fill)[0] <= 4 * curvature
    return (min(fill)[1],) if fill and (inside or not widen) else tuple(widen[:1])


def _bend(scores: Scores, top: int) -> float | None:
    """What a step of one rung from the peak costs, by the parabola through three trials."""
    bend = scores[top] - (scores.get(top - 1, FAILED) + scores.get(top + 1, FAILED)) / 2
    return bend if 0 < bend < math.inf else None


def _offset(scores: Scores, top: int) -> float:
    """From the best rung to that parabola's peak, to the nearest half."""
    bend = _bend(scores, top)
    return round((scores[top + 1] - scores[top - 1]) / (2 * bend)) / 2 if bend else 0


def _shared_curvature(searches: Sequence[Search]) -> float | None:
    """One of the lowest, since a flat curve is the one that two trials can misjudge."""
    bends = (_bend(each.scores, _top(each.scores)) for each in searches if each.scores)
    known = sorted(filter(None, bends))
    return known[len(known) // 4] if len(known) >= PILOTS else None


def _features(settings: Sequence[tuple[Level, ...]]) -> np.ndarray:
    """(points, levels): 1 where a point has that level of its factor."""
    levels = dict.fromkeys(pair for setting in settings for pair in enumerate(setting))
    return np.array([[s[column] == level for column, level in levels] for s in settings], float)


def _distance(features: np.ndarray, index: int, others: Sequence[int]) -> float:
    return float(np.abs(features[others] - features[index]).sum(axis=1).min(initial=np.inf))


def _expected(features: np.ndarray, peaks: Mapping[int, float]) -> np.ndarray:
    """Each point's peak, by ridge regression on the factors' main effects."""
    if not peaks:
        return np.zeros(len(features))
    known, places = list(peaks), np.array(list(peaks.values()))
    centred = features - features[known].mean(axis=0)
    similar = centred @ centred[known].T
    weights = np.linalg.solve(similar[known] + RIDGE * np.eye(len(known)), places - places.mean())
    return np.asarray(places.mean() + similar @ weights)
